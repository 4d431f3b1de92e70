/* SPDX-License-Identifier: BSD-2-Clause */
/* Point-to-point cases. */
#include "cases.h"

#include <pthread.h>

enum {
	TAG = 1,
	OUTSTANDING = 10000,
	THREADS = 3,
	THREAD_ROUNDS = 4
};

static const int sizes[] = { EAGER, SEGMENTED, RENDEZVOUS };

void eager(void)
{
	exchange(0, TAG);
	for (int size = 1; size <= 16384; size *= 4)
		exchange(size, TAG);
}

void segmented(void)
{
	exchange(16385, TAG);
	exchange(SEGMENTED, TAG);
	exchange(131072, TAG);
}

void rendezvous(void)
{
	exchange(131073, TAG);
	exchange(RENDEZVOUS, TAG);
}

static void ssend_of(int size)
{
	char *out = pattern(size, rank), *in = blank(size);
	MPI_Request request;
	int done;

	MPI_Issend(out, size, MPI_BYTE, right, TAG, WORLD, &request);
	MPI_Test(&request, &done, MPI_STATUS_IGNORE);
	CHECK(!done);
	MPI_Barrier(WORLD);
	MPI_Recv(in, size, MPI_BYTE, left, TAG, WORLD, MPI_STATUS_IGNORE);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	check_and_free(in, size, left);

	in = blank(size);
	MPI_Irecv(in, size, MPI_BYTE, left, TAG, WORLD, &request);
	MPI_Ssend(out, size, MPI_BYTE, right, TAG, WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	check_and_free(in, size, left);
	free(out);
	MPI_Barrier(WORLD);
}

void ssend(void)
{
	for (int i = 0; i < COUNT_OF(sizes); i++)
		ssend_of(sizes[i]);
}

static void receive_from_all(int size)
{
	char *seen = blank(ranks);
	MPI_Status status;

	for (int i = 1; i < ranks; i++) {
		char *in = blank(size);

		MPI_Recv(in, size, MPI_BYTE, MPI_ANY_SOURCE, TAG, WORLD,
			 &status);
		CHECK(status.MPI_SOURCE > 0 && status.MPI_SOURCE < ranks);
		CHECK(seen[status.MPI_SOURCE]++ == 0);
		check_and_free(in, size, status.MPI_SOURCE);
	}
	free(seen);
}

void any_source(void)
{
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		char *out = pattern(sizes[i], rank);

		if (rank == 0)
			receive_from_all(sizes[i]);
		else
			MPI_Send(out, sizes[i], MPI_BYTE, 0, TAG, WORLD);
		free(out);
		MPI_Barrier(WORLD);
	}
}

static void probe_and_receive(int size, bool matched)
{
	char *out = pattern(size, rank), *in = blank(size);
	MPI_Request request;
	MPI_Message message;
	MPI_Status status;
	int found;

	MPI_Iprobe(left, TAG + 1, WORLD, &found, &status);
	CHECK(!found);
	MPI_Isend(out, size, MPI_BYTE, right, TAG, WORLD, &request);
	if (matched) {
		MPI_Mprobe(left, TAG, WORLD, &message, &status);
		MPI_Mrecv(in, size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
	} else {
		MPI_Probe(left, TAG, WORLD, &status);
		MPI_Recv(in, size, MPI_BYTE, left, TAG, WORLD,
			 MPI_STATUS_IGNORE);
	}
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	check_status(&status, left, TAG, size);
	check_and_free(in, size, left);
	free(out);
}

void probe(void)
{
	for (int i = 0; i < COUNT_OF(sizes); i++)
		probe_and_receive(sizes[i], false);
}

void matched_probe(void)
{
	probe_and_receive(EAGER, true);
	probe_and_receive(RENDEZVOUS, true);
}

/*
 * Apart from the other sizes, because stock libfabric 1.17 fails it on verbs.
 */
void matched_probe_segmented(void)
{
	probe_and_receive(SEGMENTED, true);
}

void truncated(void)
{
	const int lengths[] = { 8, SEGMENTED, RENDEZVOUS };

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	for (int i = 0; i < COUNT_OF(lengths); i++) {
		char *out = pattern(lengths[i], rank), *in = blank(lengths[i]);
		MPI_Request request;
		int class;

		MPI_Isend(out, lengths[i], MPI_BYTE, right, TAG, WORLD,
			  &request);
		MPI_Error_class(MPI_Recv(in, lengths[i] / 2, MPI_BYTE, left,
					 TAG, WORLD, MPI_STATUS_IGNORE),
				&class);
		CHECK(class == MPI_ERR_TRUNCATE);
		CHECK(!in[lengths[i] / 2]);
		CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
		check_and_free(in, lengths[i] / 2, left);
		free(out);
	}
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
	exchange(EAGER, TAG);
}

void cancel_receive(MPI_Request *request)
{
	MPI_Status status;
	int cancelled;

	MPI_Cancel(request);
	MPI_Wait(request, &status);
	MPI_Test_cancelled(&status, &cancelled);
	CHECK(cancelled);
}

void cancel(void)
{
	const int sources[] = { left, MPI_ANY_SOURCE };
	MPI_Request request;
	char in[EAGER];

	for (int i = 0; i < COUNT_OF(sources); i++) {
		MPI_Irecv(in, EAGER, MPI_BYTE, sources[i], TAG, WORLD,
			  &request);
		cancel_receive(&request);
	}
	MPI_Barrier(WORLD);
	/* A receive that was still posted would take this message. */
	exchange(EAGER, TAG);
}

/* Rank 0 posts every receive before the other ranks send. */
void many_requests(void)
{
	static MPI_Request requests[OUTSTANDING];
	static MPI_Status statuses[OUTSTANDING];
	static int values[OUTSTANDING];
	int count = 0;

	for (int i = 0; rank == 0 && i < OUTSTANDING; i++)
		MPI_Irecv(&values[i], 1, MPI_INT, 1 + i % (ranks - 1), TAG,
			  WORLD, &requests[count++]);
	MPI_Barrier(WORLD);
	for (int i = rank - 1; rank > 0 && i < OUTSTANDING; i += ranks - 1) {
		values[i] = i + 1;
		MPI_Isend(&values[i], 1, MPI_INT, 0, TAG, WORLD,
			  &requests[count++]);
	}
	MPI_Waitall(count, requests, statuses);
	for (int i = 0; rank == 0 && i < OUTSTANDING; i++)
		CHECK(values[i] == i + 1);
}

static void *exchange_rounds(void *tag)
{
	for (int round = 0; round < THREAD_ROUNDS; round++) {
		exchange(EAGER, *(int *)tag);
		exchange(SEGMENTED, *(int *)tag);
	}
	exchange(RENDEZVOUS / 4, *(int *)tag);
	return NULL;
}

void threads(void)
{
	pthread_t workers[THREADS];
	int tags[THREADS], level;

	MPI_Query_thread(&level);
	CHECK(level == MPI_THREAD_MULTIPLE);
	for (int i = 0; i < THREADS; i++) {
		tags[i] = TAG + i;
		CHECK(!pthread_create(&workers[i], NULL, exchange_rounds,
				      &tags[i]));
	}
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(workers[i], NULL));
}
