/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The children of MPI_Comm_spawn get the launcher's environment, which lacks
 * what fi_settle run has set. So each is started through env(1).
 */
#include <stdio.h>
#include <unistd.h>

#include "preload/preload.h"

#define ENV "/usr/bin/env"

typedef int spawn_call(const char *command, char **argv, int count,
		       uintptr_t info, int root, uintptr_t comm, void *children,
		       int *errors);
typedef int spawn_multiple_call(int count, char **commands, char ***argvs,
				const int *counts, const void *infos, int root,
				uintptr_t comm, void *children, int *errors);

static bool is_inherited(const char *variable)
{
	static const char *const prefixes[] = {
		"FI_",
		"LD_PRELOAD=",
		"ASAN_OPTIONS=",
		"MPIR_CVAR_CH4_NETMOD=",
		"MPIR_CVAR_NOLOCAL=",
		"OMPI_MCA_pml=",
		"OMPI_MCA_mtl",
		"OMPI_MCA_mpi_add_procs_cutoff=",
	};

	for (size_t i = 0; i < settle_count_of(prefixes); i++) {
		if (!strncmp(variable, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

/* As launchers do: along PATH, and then here. NULL leaves the search to them.
 */
static char *find(const char *command)
{
	const char *path = strchr(command, '/') ? NULL : getenv("PATH");
	char *found = NULL;

	if (!strcmp(command, ENV) || strchr(command, '='))
		return NULL;
	for (; path && *path; path += strspn(path, ":")) {
		int length = (int)strcspn(path, ":");

		if (asprintf(&found, "%.*s/%s", length, path, command) < 0)
			return NULL;
		if (!access(found, X_OK))
			return found;
		free(found);
		path += length;
	}
	if (access(command, X_OK) ||
	    asprintf(&found, "%s%s", strchr(command, '/') ? "" : "./",
		     command) < 0)
		return NULL;
	return found;
}

static size_t length_of(char **list)
{
	size_t length = 0;

	while (list && list[length])
		length++;
	return length;
}

/* env's arguments, or NULL. The first of the array is the program's path. */
static char **wrap(const char *command, char **argv)
{
	char *program = find(command);
	char **words = program ?
			       calloc(length_of(environ) + length_of(argv) + 3,
				      sizeof(*words)) :
			       NULL;
	size_t count = 0;

	if (!words) {
		free(program);
		return NULL;
	}
	words[count++] = program;
	for (char **variable = environ; *variable; variable++) {
		if (is_inherited(*variable))
			words[count++] = *variable;
	}
	words[count++] = program;
	while (argv && *argv)
		words[count++] = *argv++;
	return words;
}

static void release(char **words)
{
	if (words)
		free(words[0]);
	free(words);
}

/* The other ranks' commands mean nothing, and may lead anywhere. */
static bool is_root(uintptr_t comm, int root)
{
	int (*comm_rank)(uintptr_t, int *) = settle_next("PMPI_Comm_rank");
	int rank;

	return !comm_rank(comm, &rank) && rank == root;
}

static int spawn(spawn_call *next, const char *command, char **argv, int count,
		 uintptr_t info, int root, uintptr_t comm, void *children,
		 int *errors)
{
	char **words =
		is_root(comm, root) && command ? wrap(command, argv) : NULL;
	int result = next(words ? ENV : command, words ? words + 1 : argv,
			  count, info, root, comm, children, errors);

	release(words);
	return result;
}

static int spawn_multiple(spawn_multiple_call *next, int count, char **commands,
			  char ***argvs, const int *counts, const void *infos,
			  int root, uintptr_t comm, void *children, int *errors)
{
	static char *no_arguments[] = { NULL };
	size_t size = count > 0 && commands && is_root(comm, root) ?
			      (size_t)count :
			      0;
	char ***lists = size ? calloc(2 * size, sizeof(*lists)) : NULL;
	char **names = lists ? calloc(size, sizeof(*names)) : NULL;
	int result;

	for (size_t i = 0; names && i < size; i++) {
		char **argv = argvs ? argvs[i] : no_arguments;
		char **words = lists[size + i] = wrap(commands[i], argv);

		names[i] = words ? ENV : commands[i];
		lists[i] = words ? words + 1 : argv;
	}
	result = next(count, names ? names : commands, names ? lists : argvs,
		      counts, infos, root, comm, children, errors);
	for (size_t i = 0; names && i < size; i++)
		release(lists[size + i]);
	free(names);
	free(lists);
	return result;
}

SETTLE_INTERPOSE(Comm_spawn, spawn,
		 (const char *command, char **argv, int count, uintptr_t info,
		  int root, uintptr_t comm, void *children, int *errors),
		 command, argv, count, info, root, comm, children, errors)
SETTLE_INTERPOSE(Comm_spawn_multiple, spawn_multiple,
		 (int count, char **commands, char ***argvs, const int *counts,
		  const void *infos, int root, uintptr_t comm, void *children,
		  int *errors),
		 count, commands, argvs, counts, infos, root, comm, children,
		 errors)
