/* SPDX-License-Identifier: BSD-2-Clause */
/* Collective and one-sided cases. */
#include "cases.h"

static void broadcast(int size)
{
	char *buffer = rank == 0 ? pattern(size, 0) : blank(size);

	MPI_Bcast(buffer, size, MPI_BYTE, 0, WORLD);
	check_and_free(buffer, size, 0);
}

static void all_to_all(int count)
{
	int *out = calloc(ranks, count * sizeof(int));
	int *in = calloc(ranks, count * sizeof(int));

	CHECK(out && in);
	for (int i = 0; i < ranks * count; i++)
		out[i] = i * ranks + rank;
	MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, WORLD);
	for (int i = 0; i < ranks * count; i++)
		CHECK(in[i] == (rank * count + i % count) * ranks + i / count);
	free(out);
	free(in);
}

void collectives(void)
{
	int sum;

	broadcast(EAGER);
	broadcast(RENDEZVOUS);
	all_to_all(1);
	all_to_all(SEGMENTED / sizeof(int));
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	CHECK(sum == ranks * (ranks - 1) / 2);
}

static void put_and_get(int size)
{
	char *out = pattern(size, rank), *exposed = blank(size),
	     *in = blank(size);
	MPI_Win window;

	MPI_Win_create(exposed, size, 1, MPI_INFO_NULL, WORLD, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, size, MPI_BYTE, right, 0, size, MPI_BYTE, window);
	MPI_Win_fence(0, window);
	MPI_Get(in, size, MPI_BYTE, right, 0, size, MPI_BYTE, window);
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);
	check_and_free(exposed, size, left);
	check_and_free(in, size, rank);
	free(out);
}

static void count_under_lock(void)
{
	int counter = 0, one = 1, ticket, sum;
	MPI_Win window;

	MPI_Win_create(&counter, sizeof(counter), 1, MPI_INFO_NULL, WORLD,
		       &window);
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
	MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 0, MPI_SUM, window);
	MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
	MPI_Win_unlock(0, window);
	MPI_Allreduce(&ticket, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	MPI_Win_free(&window);
	CHECK(sum == ranks * (ranks - 1));
	CHECK(counter == (rank == 0 ? 2 * ranks : 0));
}

void one_sided(void)
{
	put_and_get(8);
	put_and_get(RENDEZVOUS / 4);
	count_under_lock();
}
