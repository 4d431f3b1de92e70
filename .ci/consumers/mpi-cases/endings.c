/* SPDX-License-Identifier: BSD-2-Clause */
/* Cases in which ranks leave while rank 0 carries on. Each ends its launch. */
#include "cases.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
	TAG = 20,
	UNUSED_TAG,
	LINGER_MS = 1500,
	POLL_MS = 10,
	BURST = 64,
};

/* Makes progress for long enough to notice that the other ranks have gone. */
static void linger(void)
{
	int found;

	for (int i = 0; i < LINGER_MS / POLL_MS; i++) {
		MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, WORLD, &found,
			   MPI_STATUS_IGNORE);
		nap(POLL_MS);
	}
}

void cancel_after_finalize(void)
{
	MPI_Request request;
	char in[EAGER];

	exchange(EAGER, TAG);
	if (rank != 0)
		return;
	MPI_Irecv(in, EAGER, MPI_BYTE, left, TAG, WORLD, &request);
	linger();
	cancel_receive(&request);
}

/* The sends are complete for MPI, so their rank is free to finalize. */
void receive_after_finalize(void)
{
	static MPI_Request requests[BURST];
	static MPI_Status statuses[BURST];
	char *out = pattern(EAGER, rank);

	exchange(EAGER, TAG);
	if (rank == 1) {
		for (int i = 0; i < BURST; i++)
			MPI_Isend(out, i % 2 ? EAGER : 8, MPI_BYTE, 0, TAG,
				  WORLD, &requests[i]);
		MPI_Waitall(BURST, requests, statuses);
	} else if (rank == 0) {
		nap(LINGER_MS);
		for (int i = 0; i < BURST; i++) {
			char *in = blank(EAGER);

			MPI_Recv(in, EAGER, MPI_BYTE, 1, TAG, WORLD,
				 MPI_STATUS_IGNORE);
			check_and_free(in, i % 2 ? EAGER : 8, 1);
		}
	}
	free(out);
}

/* Rank 1 dies once the send is announced. Nobody can finalize after that. */
void killed_receiver(void)
{
	const char *patience = getenv("HANG_SECONDS");
	char *out = pattern(RENDEZVOUS, rank);

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	exchange(EAGER, TAG);
	if (rank == 1) {
		MPI_Probe(0, TAG, WORLD, MPI_STATUS_IGNORE);
		raise(SIGKILL);
	}
	if (rank == 0) {
		puts("sending to the rank that dies");
		if (patience)
			watch(strtoul(patience, NULL, 10));
		CHECK(MPI_Send(out, RENDEZVOUS, MPI_BYTE, 1, TAG, WORLD) !=
		      MPI_SUCCESS);
		puts("ok killed_receiver");
	}
	_exit(0);
}
