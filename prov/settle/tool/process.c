/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/tool.h"
#include "base/parse.h"
#include "snapshot/identity.h"

bool parse_pid(const char *text, int *pid)
{
	*pid = (int)settle_parse_number(text);
	if (*pid <= 0)
		usage_error("\"%s\" is not a process id or a known option",
			    text);
	return *pid > 0;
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
		error = identity_has_hook(directory) ? unused_layer : no_layer;
	else if (fd < 0)
		error = strerror(-fd);
	else if (!snapshot_read(&process->snapshot, fd, settle_now()))
		error = process->snapshot.error;
	if (fd >= 0)
		close(fd);
	/* Most of a host's processes are of no interest. */
	if (error == no_layer || error == not_yours)
		return faccessat(directory, "exe", F_OK, 0) && errno == ENOENT ?
			       no_process :
			       error;
	return identity_read(process, directory) ? error : no_process;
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
			error == unused_layer && process.library;
		if (asked_for || error == process.snapshot.error)
			complain("process %d: %s", pid, error);
		snapshot_free(&process.snapshot);
		return false;
	}
	*APPEND(processes->all, processes->count) = process;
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
		long pid = settle_parse_number(entry->d_name);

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
