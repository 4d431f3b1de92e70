/* SPDX-License-Identifier: BSD-2-Clause */
#include "snapshot/identity.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/parse.h"

struct contents {
	char *bytes;
	size_t size;
};

/* All of it, with a zero behind; or nothing. */
static struct contents read_file(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	struct contents text = { 0 };
	FILE *copy = fd < 0 ? NULL : open_memstream(&text.bytes, &text.size);
	char block[4096];
	ssize_t size;

	while (copy && (size = read(fd, block, sizeof(block))) > 0)
		fwrite(block, 1, (size_t)size, copy);
	if (copy)
		fclose(copy);
	if (fd >= 0)
		close(fd);
	return text;
}

static const char *variable(const struct contents *environment,
			    const char *name)
{
	size_t length = strlen(name);

	for (size_t at = 0; environment->bytes && at < environment->size;
	     at += strlen(environment->bytes + at) + 1) {
		const char *entry = environment->bytes + at;

		if (!strncmp(entry, name, length) && entry[length] == '=')
			return entry + length + 1;
	}
	return NULL;
}

#define FIRST_OF(environment, ...) \
	first_of(environment, (const char *const[]){ __VA_ARGS__, NULL })

static const char *first_of(const struct contents *environment,
			    const char *const *names)
{
	while (*names && !variable(environment, *names))
		names++;
	return *names ? variable(environment, *names) : "";
}

/* The name may hold anything, brackets included. */
static bool parse_stat(struct process *process, const char *line)
{
	const char *first = line ? strchr(line, '(') : NULL;
	const char *last = first ? strrchr(first, ')') : NULL;

	if (!last || !last[1])
		return false;
	snprintf(process->name, sizeof(process->name), "%.*s",
		 (int)(last - first - 1), first + 1);
	process->state = last[2] == 'R' ? RUNNING : SLEEPING;
	if (last[2] == 'T' || last[2] == 't')
		process->state = STOPPED;
	return last[2] != 'Z' && last[2] != 'X';
}

/* By the library's version, which each keeps for binary compatibility. */
static enum library library_of(int directory)
{
	struct contents maps = read_file(directory, "maps");
	const char *files = maps.bytes ? maps.bytes : "";
	enum library library = NO_MPI;

	if (strstr(files, "/libmpi.so.40"))
		library = OPEN_MPI;
	else if (strstr(files, "/libmpi.so.12") ||
		 strstr(files, "/libmpich.so"))
		library = MPICH;
	free(maps.bytes);
	return library;
}

static void read_job(struct process *process,
		     const struct contents *environment)
{
	const char *space = FIRST_OF(environment, "PMIX_NAMESPACE");
	const char *step = FIRST_OF(environment, "SLURM_STEP_ID");
	bool no_local = false;

	if (*space)
		snprintf(process->job, sizeof(process->job), "%s", space);
	else if (*step)
		snprintf(process->job, sizeof(process->job),
			 "slurm %.32s.%.32s",
			 FIRST_OF(environment, "SLURM_JOB_ID"), step);
	settle_parse_switch(FIRST_OF(environment, SETTLE_NOLOCAL_VARIABLES),
			    &no_local);
	process->shares_memory =
		process->library == MPICH && !no_local &&
		strcmp(FIRST_OF(environment, "MPI_LOCALNRANKS"), "1") != 0;
}

bool identity_read(struct process *process, int directory)
{
	struct contents environment = read_file(directory, "environ");
	struct contents stat = read_file(directory, "stat");
	bool lives = parse_stat(process, stat.bytes);

	gethostname(process->host, sizeof(process->host) - 1);
	process->rank = settle_parse_number(
		FIRST_OF(&environment, SETTLE_RANK_VARIABLES));
	if (process->rank >= 0) {
		process->library = library_of(directory);
		read_job(process, &environment);
	}
	free(stat.bytes);
	free(environment.bytes);
	return lives;
}

bool identity_has_hook(int directory)
{
	struct contents environment = read_file(directory, "environ");
	bool found = strstr(FIRST_OF(&environment, "FI_HOOK"), "settle");

	free(environment.bytes);
	return found;
}
