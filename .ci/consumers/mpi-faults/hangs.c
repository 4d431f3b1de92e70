/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: hangs FAULT
 *
 * A program for four or more ranks, which prints "ready" and then hangs. The
 * ranks that have no part in the fault go on to a reduction or to MPI_Finalize.
 */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LARGE (8 << 20)

static int rank, ranks;
static char buffer[LARGE];
static MPI_Comm other;

static void send_to(int peer, int size, int tag, MPI_Comm comm)
{
	MPI_Send(buffer, size, MPI_BYTE, peer, tag, comm);
}

static void receive_from(int peer, int size, int tag)
{
	MPI_Recv(buffer, size, MPI_BYTE, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

static void reduce(void)
{
	int sum;

	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
}

/* Rank 0 sends tag 7 to rank 1, which waits for that source and tag. */
static void mismatch(int size, MPI_Comm comm, int source, int tag)
{
	if (rank == 0)
		send_to(1, size, 7, comm);
	if (rank == 1)
		receive_from(source, size, tag);
}

static void wrong_tag(void)
{
	mismatch(4, WORLD, 0, 8);
}

static void wrong_tag_large(void)
{
	mismatch(LARGE, WORLD, 0, 8);
}

static void wrong_tag_any_source(void)
{
	mismatch(4, WORLD, MPI_ANY_SOURCE, 8);
}

static void wrong_communicator(void)
{
	mismatch(4, other, 0, 7);
}

static void wrong_source(void)
{
	mismatch(4, WORLD, 2, 7);
}

static void facing_sends(void)
{
	if (rank == 1 || rank == 2)
		send_to(3 - rank, LARGE, 7, WORLD);
}

static void facing_ssends(void)
{
	if (rank == 1 || rank == 2)
		MPI_Ssend(buffer, 4, MPI_BYTE, 3 - rank, 7, WORLD);
}

static void ring_of_receives(void)
{
	receive_from((rank + 1) % ranks, 4, 7);
}

static void stopped(void)
{
	if (rank == 2)
		raise(SIGSTOP);
}

static void asleep(void)
{
	while (rank == 2)
		pause();
}

/* The others' messages come early, and are no mismatch. */
static void computing(void)
{
	for (volatile bool busy = rank == 2; busy;)
		continue;
	for (int peer = 1; rank == 0 && peer < ranks; peer++)
		receive_from(peer, 4, 7);
	if (rank)
		send_to(0, 4, 7, WORLD);
}

/* A receive that names the rank would fail, and not hang. */
static void leave(bool orderly)
{
	if (rank != 2)
		receive_from(MPI_ANY_SOURCE, 4, 7);
	usleep(500000);
	if (!orderly)
		raise(SIGKILL);
	exit(0);
}

static void died(void)
{
	leave(false);
}

static void exited(void)
{
	leave(true);
}

static void healthy(void)
{
	for (;; usleep(20000))
		reduce();
}

static const struct fault {
	const char *name;
	void (*stage)(void);
	bool finalizes;
} faults[] = {
	{ "tag", wrong_tag, false },
	{ "tag-finalize", wrong_tag, true },
	{ "tag-large", wrong_tag_large, false },
	{ "tag-any-source", wrong_tag_any_source, false },
	{ "communicator", wrong_communicator, false },
	{ "source", wrong_source, false },
	{ "sends", facing_sends, false },
	{ "ssends", facing_ssends, false },
	{ "ring", ring_of_receives, false },
	{ "stopped", stopped, false },
	{ "asleep", asleep, false },
	{ "computing", computing, false },
	{ "died", died, false },
	{ "exited", exited, false },
	{ "healthy", healthy, false },
};

int main(int argc, char **argv)
{
	const struct fault *fault = NULL;

	for (size_t i = 0; argc == 2 && i < sizeof(faults) / sizeof(*faults);
	     i++) {
		if (!strcmp(argv[1], faults[i].name))
			fault = &faults[i];
	}
	if (!fault)
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &ranks);
	MPI_Comm_dup(WORLD, &other);
	reduce();
	if (rank == 0)
		dprintf(STDOUT_FILENO, "ready %d\n", getpid());
	fault->stage();
	if (!fault->finalizes)
		reduce();
	return MPI_Finalize();
}
