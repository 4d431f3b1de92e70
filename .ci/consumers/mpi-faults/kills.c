/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: kills CALL SECONDS
 *
 * The last rank dies while others are in CALL. Each of those prints "error",
 * "success" or, after SECONDS, "hang". With the CALL "loop" it dies between two
 * reductions, and with "none" it lives.
 */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#endif

#define WORLD MPI_COMM_WORLD
/* More than sockets can buffer, or the most that Soft-RoCE carries. */
#define LARGEST (32 << 20)
#define LARGE (getenv("KILLS_ON_VERBS") ? 8 << 20 : LARGEST)

static int rank, ranks, victim, one = 1, sum;
static char buffer[LARGEST];
static MPI_Win window;

static int call_send(void)
{
	return MPI_Send(buffer, LARGE, MPI_BYTE, victim, 1, WORLD);
}

/* The victim has announced the message, and makes no more progress. */
static int call_half_received(void)
{
	return MPI_Recv(buffer, LARGE, MPI_BYTE, victim, 1, WORLD,
			MPI_STATUS_IGNORE);
}

static int call_recv(void)
{
	return MPI_Recv(&sum, 1, MPI_INT, victim, 1, WORLD, MPI_STATUS_IGNORE);
}

static int call_ssend(void)
{
	return MPI_Ssend(&one, 1, MPI_INT, victim, 1, WORLD);
}

static int call_probe(void)
{
	return MPI_Probe(victim, 1, WORLD, MPI_STATUS_IGNORE);
}

/* An adapter serves some of these without the victim's help. */
static int call_fetch_and_op(void)
{
	int ret = MPI_SUCCESS;

	while (ret == MPI_SUCCESS) {
		ret = MPI_Fetch_and_op(&one, &sum, MPI_INT, victim, 0, MPI_SUM,
				       window);
		if (ret == MPI_SUCCESS)
			ret = MPI_Win_flush(victim, window);
	}
	return ret;
}

static int call_allreduce(void)
{
	return MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
}

static int call_barrier(void)
{
	return MPI_Barrier(WORLD);
}

static int call_comm_dup(void)
{
	MPI_Comm copy;

	return MPI_Comm_dup(WORLD, &copy);
}

static int call_loop(void)
{
	int ret = MPI_SUCCESS;

	for (int i = 0; ret == MPI_SUCCESS; i++) {
		if (rank == victim && i == 1000)
			raise(SIGKILL);
		ret = call_allreduce();
	}
	return ret;
}

static const struct call {
	const char *name;
	int (*run)(void);
	bool collective;
} calls[] = {
	{ "Send", call_send, false },
	{ "half-received", call_half_received, false },
	{ "Recv", call_recv, false },
	{ "Ssend", call_ssend, false },
	{ "Probe", call_probe, false },
	{ "Fetch_and_op", call_fetch_and_op, false },
	{ "Allreduce", call_allreduce, true },
	{ "Barrier", call_barrier, true },
	{ "Comm_dup", call_comm_dup, true },
	{ "loop", call_loop, true },
	{ "none", NULL, false },
};

static void say_hang(int signal)
{
	(void)signal;
	_exit(write(STDOUT_FILENO, "hang\n", 5) != 5);
}

static const char *outcome(int ret)
{
	int class;

	MPI_Error_class(ret, &class);
#ifdef MPIX_ERR_PROC_FAILED
	if (class == MPIX_ERR_PROC_FAILED)
		return "PROC_FAILED";
#endif
	return ret == MPI_SUCCESS ? "success" : "error";
}

/* Around a ring, so that on four ranks some pairs have never met. */
static void set_up(const struct call *call)
{
	static int target;

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	if (call->run == call_fetch_and_op) {
		MPI_Win_create(&target, sizeof(target), 1, MPI_INFO_NULL, WORLD,
			       &window);
		MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
		MPI_Win_lock_all(0, window);
	}
	for (int i = 0; i < ranks; i++)
		MPI_Sendrecv(&one, 1, MPI_INT, (rank + 1) % ranks, 0, &sum, 1,
			     MPI_INT, (rank + victim) % ranks, 0, WORLD,
			     MPI_STATUS_IGNORE);
}

static void die(const struct call *call)
{
	MPI_Request request;

	if (call->run == call_half_received)
		MPI_Isend(buffer, LARGE, MPI_BYTE, 0, 1, WORLD, &request);
	usleep(500000);
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	const struct call *call = NULL;

	for (size_t i = 0; argc == 3 && i < sizeof(calls) / sizeof(*calls);
	     i++) {
		if (!strcmp(argv[1], calls[i].name))
			call = &calls[i];
	}
	if (!call)
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &ranks);
	victim = ranks - 1;
	set_up(call);
	if (!call->run)
		return MPI_Finalize();
	if (rank == victim && call->run != call_loop)
		die(call);
	if (rank && !call->collective)
		return (int)sleep(3);
	if (call->run == call_half_received)
		sleep(1);
	signal(SIGALRM, say_hang);
	alarm((unsigned int)strtoul(argv[2], NULL, 10));
	/* In one write each, so that the ranks' lines stay apart. */
	dprintf(STDOUT_FILENO, "calling\n");
	dprintf(STDOUT_FILENO, "%s\n", outcome(call->run()));
	return 0;
}
