/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Takes turns (see turn.h) between two MPI ranks on one host. With the argument
 * "overlap", the sender computes between its sends and their wait, and the
 * answer is the time until the receiver has them.
 */
#include <mpi.h>
#include <unistd.h>

#include "turn.h"

#define NAP_US 2000
#define COMPUTE_NS 1000000

static char out[BENCH_MAX_SIZE], in[BENCH_MAX_SIZE];

static void initiate(const struct bench_turn *turn)
{
	MPI_Request requests[BENCH_MAX_WINDOW + 1];

	MPI_Irecv(in, bench_reply_size(turn), MPI_BYTE, 1, 0, MPI_COMM_WORLD,
		  &requests[turn->window]);
	for (int i = 0; i < turn->window; i++)
		MPI_Isend(out, turn->size, MPI_BYTE, 1, 0, MPI_COMM_WORLD,
			  &requests[i]);
	MPI_Waitall(turn->window + 1, requests, MPI_STATUSES_IGNORE);
}

static void respond(const struct bench_turn *turn)
{
	MPI_Request requests[BENCH_MAX_WINDOW];

	for (int i = 0; i < turn->window; i++)
		MPI_Irecv(in, turn->size, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
			  &requests[i]);
	MPI_Waitall(turn->window, requests, MPI_STATUSES_IGNORE);
	MPI_Send(out, bench_reply_size(turn), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static int64_t overlap(int rank, const struct bench_turn *turn)
{
	MPI_Request requests[BENCH_MAX_WINDOW];
	int64_t start, end;

	for (int i = 0; rank && i < turn->window; i++)
		MPI_Irecv(in, turn->size, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
			  &requests[i]);
	MPI_Barrier(MPI_COMM_WORLD);
	start = bench_now(CLOCK_MONOTONIC);
	for (int i = 0; !rank && i < turn->window; i++)
		MPI_Isend(out, turn->size, MPI_BYTE, 1, 0, MPI_COMM_WORLD,
			  &requests[i]);
	while (!rank && bench_now(CLOCK_MONOTONIC) < start + COMPUTE_NS)
		continue;
	MPI_Waitall(turn->window, requests, MPI_STATUSES_IGNORE);
	end = bench_now(CLOCK_MONOTONIC);
	MPI_Bcast(&end, 1, MPI_INT64_T, 1, MPI_COMM_WORLD);
	return end - start;
}

/* Rank 1 naps here, or it would spin through the turns of the other ways. */
static bool share_turn(int rank, struct bench_turn *turn)
{
	MPI_Request request;
	int done;

	if (!rank && !bench_read_turn(turn))
		turn->iterations = 0;
	MPI_Ibcast(turn, sizeof(*turn), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
	while (!MPI_Test(&request, &done, MPI_STATUS_IGNORE) && !done)
		usleep(NAP_US);
	MPI_Barrier(MPI_COMM_WORLD);
	return turn->iterations;
}

int main(int argc, char **argv)
{
	struct bench_turn turn = { 0 };
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	bench_keep_apart(rank);
	while (share_turn(rank, &turn)) {
		int64_t start = bench_now(CLOCK_MONOTONIC), overlapped = 0;

		for (int i = 0; i < turn.iterations; i++) {
			if (argc > 1)
				overlapped += overlap(rank, &turn);
			else
				(rank ? respond : initiate)(&turn);
		}
		if (!rank)
			bench_answer(argc > 1 ? overlapped :
						bench_now(CLOCK_MONOTONIC) -
							start);
	}
	return MPI_Finalize();
}
