/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An ordinary MPI program that checks its data; .ci/consumers/mpi runs it.
 */
#ifndef MPI_CASES_H
#define MPI_CASES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define WORLD MPI_COMM_WORLD

/* One size for each of ofi_rxm's protocols. */
enum {
	EAGER = 1000,
	SEGMENTED = 60000,
	RENDEZVOUS = 1 << 20
};

/* The ranks form a ring. */
extern int rank, ranks, left, right;

void check(bool holds, const char *text, const char *file, int line);
void watch(unsigned int seconds);
void nap(long milliseconds);
char *blank(int size);
char *pattern(int size, int seed);
void check_and_free(char *buffer, int size, int seed);
void check_status(const MPI_Status *status, int source, int tag, int size);
void exchange(int size, int tag);

/* messages.c */
void cancel_receive(MPI_Request *request);
void eager(void);
void segmented(void);
void rendezvous(void);
void ssend(void);
void any_source(void);
void probe(void);
void matched_probe(void);
void matched_probe_segmented(void);
void truncated(void);
void cancel(void);
void many_requests(void);
void threads(void);

/* groups.c */
void collectives(void);
void one_sided(void);

/* endings.c */
void cancel_after_finalize(void);
void receive_after_finalize(void);
void killed_receiver(void);

#endif
