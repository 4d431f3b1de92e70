/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"
#include "status/layout.h"
#include "tool/tool.h"

long parse_number(const char *text)
{
	char *end;
	long number =
		*text >= '0' && *text <= '9' ? strtol(text, &end, 10) : -1;

	return number < 0 || number > INT_MAX || *end ? -1 : number;
}

bool parse_pid(const char *text, int *pid)
{
	*pid = (int)parse_number(text);
	if (*pid <= 0)
		usage_error("\"%s\" is not a process id or a known option",
			    text);
	return *pid > 0;
}

static FILE *open_in(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (!file && fd >= 0)
		close(fd);
	return file;
}

static const char *state_name(char letter)
{
	switch (letter) {
	case 'R':
		return "running";
	case 'T':
	case 't':
		return "stopped";
	case 'Z':
	case 'X':
		return NULL;
	default:
		return "sleeping";
	}
}

/* False if it has ended. The name may hold anything, brackets included. */
static bool read_status(int directory, struct process *process)
{
	FILE *file = open_in(directory, "stat");
	char line[256] = "", *first, *last;

	if (!file)
		return false;
	line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
	fclose(file);
	first = strchr(line, '(');
	last = strrchr(line, ')');
	if (!first || !last || last < first || !last[1])
		return false;
	snprintf(process->name, sizeof(process->name), "%.*s",
		 (int)(last - first - 1), first + 1);
	process->state = state_name(last[2]);
	return process->state;
}

static bool had_run(int directory)
{
	FILE *file = open_in(directory, "environ");
	char *variable = NULL;
	bool found = false;
	size_t room = 0;

	while (file && !found && getdelim(&variable, &room, '\0', file) > 0)
		found = !strncmp(variable, "FI_HOOK=", 8) &&
			strstr(variable, "settle");
	free(variable);
	if (file)
		fclose(file);
	return found;
}

static long read_rank(int directory)
{
	static const char *const names[] = SETTLE_RANK_VARIABLES;
	size_t best = settle_count_of(names), room = 0;
	FILE *file = open_in(directory, "environ");
	char *variable = NULL;
	long rank = -1;

	while (file && getdelim(&variable, &room, '\0', file) > 0) {
		for (size_t i = 0; i < best; i++) {
			size_t len = strlen(names[i]);

			if (!strncmp(variable, names[i], len) &&
			    variable[len] == '=') {
				rank = parse_number(variable + len + 1);
				best = i;
			}
		}
	}
	free(variable);
	if (file)
		fclose(file);
	return rank;
}

/* The link can change under us, so look before opening what it leads to. */
static int open_if_regular(int fds, const char *name, int mode)
{
	int handle = openat(fds, name, O_PATH | O_CLOEXEC), fd = -ENOENT;
	struct stat status;
	char path[32];

	if (handle < 0)
		return -errno;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
		fd = open(path, mode | O_CLOEXEC);
		fd = fd < 0 ? -errno : fd;
	}
	close(handle);
	return fd;
}

/* Returns a descriptor, or a negative errno: -ENOENT if it has no such file. */
static int open_status(int directory, int mode)
{
	static const char wanted[] = "/memfd:" SETTLE_STATUS_FILE " (deleted)";
	int fds = openat(directory, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fds < 0 ? NULL : fdopendir(fds);
	const struct dirent *entry;
	char target[sizeof(wanted)];
	int fd = -ENOENT;

	if (!listing)
		return -errno;
	while (fd < 0 && (entry = readdir(listing))) {
		ssize_t length =
			readlinkat(fds, entry->d_name, target, sizeof(target));

		if (length < 0 && errno == EACCES)
			fd = -EACCES;
		else if (length == sizeof(wanted) - 1 &&
			 !memcmp(target, wanted, (size_t)length))
			fd = open_if_regular(fds, entry->d_name, mode);
	}
	closedir(listing);
	return fd;
}

static const char no_process[] = "there is no such process";
static const char not_yours[] = "only its own user, or root, may read it";
static const char unused_layer[] =
	"it has the hook, but no queue or endpoint of verbs or tcp (an MPI "
	"library needs run --mpi), or has closed the layer's descriptor, or "
	"has a file size limit";
static const char no_layer[] =
	"it does not use the layer (start it with fi_settle run), has opened "
	"no queue or endpoint yet, has closed the layer's descriptor, or has a "
	"file size limit";

static const char *read_in(int directory, struct process *process)
{
	int fd = open_status(directory, O_RDONLY);
	const char *error = NULL;

	if (fd == -EACCES || fd == -EPERM)
		error = not_yours;
	else if (fd == -ENOENT)
		error = had_run(directory) ? unused_layer : no_layer;
	else if (fd < 0)
		error = strerror(-fd);
	else if (!snapshot_read(&process->snapshot, fd, settle_now()))
		error = process->snapshot.error;
	if (fd >= 0)
		close(fd);
	process->rank = read_rank(directory);
	return read_status(directory, process) ? error : no_process;
}

/* The open directory stays with this process, even if its id is used again. */
static int open_directory(int pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int process_open_own(int pid)
{
	int directory = open_directory(pid), fd = -EACCES;
	struct stat status;

	if (directory < 0) {
		complain("process %d: %s", pid, no_process);
		return -1;
	}
	if (!fstat(directory, &status) && status.st_uid == geteuid())
		fd = open_status(directory, O_RDWR);
	close(directory);
	if (fd == -EACCES || fd == -EPERM)
		complain("process %d: only its own user may break its "
			 "connections, and only with the same release",
			 pid);
	else if (fd < 0)
		complain("process %d: %s", pid,
			 fd == -ENOENT ? no_layer : strerror(-fd));
	return fd;
}

static bool add(struct processes *processes, int pid, bool asked_for)
{
	struct process process = { .pid = pid };
	const char *error = no_process;
	int directory = open_directory(pid);

	if (directory >= 0) {
		error = read_in(directory, &process);
		close(directory);
	}
	if (error) {
		processes->unprotected_ranks +=
			error == unused_layer && process.rank >= 0;
		if (asked_for || error == process.snapshot.error)
			complain("process %d: %s", pid, error);
		snapshot_free(&process.snapshot);
		return false;
	}
	processes->all = must_resize(processes->all, processes->count + 1,
				     sizeof(process));
	processes->all[processes->count++] = process;
	return true;
}

bool processes_add(struct processes *processes, int pid)
{
	for (size_t i = 0; i < processes->count; i++) {
		if (processes->all[i].pid == pid)
			return true;
	}
	return add(processes, pid, true);
}

void processes_add_all(struct processes *processes)
{
	DIR *listing = opendir("/proc");
	const struct dirent *entry;

	if (!listing) {
		complain("cannot list /proc: %s", strerror(errno));
		return;
	}
	while ((entry = readdir(listing))) {
		long pid = parse_number(entry->d_name);

		if (pid > 0)
			add(processes, (int)pid, false);
	}
	closedir(listing);
}

void processes_free(struct processes *processes)
{
	for (size_t i = 0; i < processes->count; i++)
		snapshot_free(&processes->all[i].snapshot);
	free(processes->all);
}
