/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs the cases named as arguments. Rank 0 prints "ok CASE" after each. */
#include "cases.h"

#include <stdio.h>
#include <string.h>

enum {
	CASE_SECONDS = 90
};

static const struct mpi_case {
	const char *name;
	void (*run)(void);
	bool ends_launch;
} cases[] = {
	{ "eager", eager, false },
	{ "segmented", segmented, false },
	{ "rendezvous", rendezvous, false },
	{ "ssend", ssend, false },
	{ "any_source", any_source, false },
	{ "probe", probe, false },
	{ "matched_probe", matched_probe, false },
	{ "matched_probe_segmented", matched_probe_segmented, false },
	{ "truncated", truncated, false },
	{ "cancel", cancel, false },
	{ "many_requests", many_requests, false },
	{ "threads", threads, false },
	{ "collectives", collectives, false },
	{ "one_sided", one_sided, false },
	{ "cancel_after_finalize", cancel_after_finalize, true },
	{ "receive_after_finalize", receive_after_finalize, true },
	{ "killed_receiver", killed_receiver, true },
};

static const struct mpi_case *find_case(const char *name)
{
	for (int i = 0; i < COUNT_OF(cases); i++)
		if (!strcmp(cases[i].name, name))
			return &cases[i];
	fprintf(stderr, "no case \"%s\"\n", name);
	exit(2);
}

/* Open MPI's one-sided component refuses MPI_THREAD_MULTIPLE. */
static int thread_level(int argc, char **argv)
{
	int level = MPI_THREAD_SINGLE;

	for (int i = 1; i < argc; i++)
		if (find_case(argv[i])->run == threads)
			level = MPI_THREAD_MULTIPLE;
	return level;
}

int main(int argc, char **argv)
{
	static char line[BUFSIZ];
	int provided;

	MPI_Init_thread(&argc, &argv, thread_level(argc, argv), &provided);
	setvbuf(stdout, line, _IOLBF, BUFSIZ);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &ranks);
	CHECK(ranks > 1);
	left = (rank + ranks - 1) % ranks;
	right = (rank + 1) % ranks;

	for (int i = 1; i < argc; i++) {
		const struct mpi_case *current = find_case(argv[i]);

		CHECK(!current->ends_launch || i == argc - 1);
		watch(CASE_SECONDS);
		current->run();
		if (!current->ends_launch)
			MPI_Barrier(WORLD);
		if (rank == 0)
			printf("ok %s\n", current->name);
	}
	MPI_Finalize();
	return 0;
}
