/* SPDX-License-Identifier: BSD-2-Clause */
#include "cases.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int rank, ranks, left, right;

void check(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "rank %d: %s:%d: expected %s\n", rank, file, line,
		text);
	_exit(1);
}

void nap(long milliseconds)
{
	struct timespec time = { milliseconds / 1000,
				 milliseconds % 1000 * 1000000 };

	nanosleep(&time, NULL);
}

char *blank(int size)
{
	char *buffer = calloc(size + 1, 1);

	CHECK(buffer != NULL);
	return buffer;
}

/* The prime period shows up a segment that lands at the wrong offset. */
static char pattern_byte(int offset, int seed)
{
	return (char)(1 + (offset + 7 * seed) % 113);
}

char *pattern(int size, int seed)
{
	char *buffer = blank(size);

	for (int i = 0; i < size; i++)
		buffer[i] = pattern_byte(i, seed);
	return buffer;
}

void check_and_free(char *buffer, int size, int seed)
{
	int intact = 0;

	while (intact < size && buffer[intact] == pattern_byte(intact, seed))
		intact++;
	CHECK(intact == size);
	CHECK(buffer[size] == 0);
	free(buffer);
}

void check_status(const MPI_Status *status, int source, int tag, int size)
{
	int count;

	MPI_Get_count(status, MPI_BYTE, &count);
	CHECK(status->MPI_SOURCE == source);
	CHECK(status->MPI_TAG == tag);
	CHECK(count == size);
}

/* Passes one message to the right. */
void exchange(int size, int tag)
{
	char *out = pattern(size, rank + tag), *in = blank(size);
	MPI_Status status;

	MPI_Sendrecv(out, size, MPI_BYTE, right, tag, in, size, MPI_BYTE, left,
		     tag, WORLD, &status);
	check_status(&status, left, tag, size);
	check_and_free(in, size, left + tag);
	free(out);
}

static void report_hang(int signal_number)
{
	static const char text[] = "hung\n";

	(void)signal_number;
	_exit(write(STDERR_FILENO, text, sizeof(text) - 1) < 0 ? 2 : 1);
}

/* Ends this rank unless it is called again in time. */
void watch(unsigned int seconds)
{
	signal(SIGALRM, report_hang);
	alarm(seconds);
}
