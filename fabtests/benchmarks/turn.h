/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * contrib/bench keeps one program running for each way that it compares, and
 * gives them turns. A turn is a line "WINDOW SIZE OTHERS ITERATIONS" on
 * standard input; the answer is a line with the nanoseconds that it took. An
 * iteration sends WINDOW messages of SIZE bytes and awaits one reply, while
 * each side has OTHERS receives posted that never match.
 */
#ifndef BENCH_TURN_H
#define BENCH_TURN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <sched.h>

#define BENCH_MAX_WINDOW 64
#define BENCH_MAX_OTHERS 2000
#define BENCH_MAX_SIZE (1 << 20)

struct bench_turn {
	int window;
	int size;
	int others;
	int iterations;
};

static inline bool bench_turn_is_valid(const struct bench_turn *turn)
{
	return turn->window > 0 && turn->window <= BENCH_MAX_WINDOW &&
	       turn->size > 0 && turn->size <= BENCH_MAX_SIZE &&
	       turn->others >= 0 && turn->others <= BENCH_MAX_OTHERS &&
	       turn->iterations > 0;
}

/* False at the end of the input. */
static inline bool bench_read_turn(struct bench_turn *turn)
{
	int fields = scanf("%9d %9d %9d %9d", &turn->window, &turn->size,
			   &turn->others, &turn->iterations);

	if (fields == EOF)
		return false;
	if (fields == 4 && bench_turn_is_valid(turn))
		return true;
	printf("a turn is WINDOW (to %d) SIZE (to %d) OTHERS (to %d) "
	       "ITERATIONS\n",
	       BENCH_MAX_WINDOW, BENCH_MAX_SIZE, BENCH_MAX_OTHERS);
	exit(2);
}

static inline void bench_answer(int64_t nanoseconds)
{
	printf("%lld\n", (long long)nanoseconds);
	fflush(stdout);
}

/* A window of one is a ping-pong; a wider one gets a short acknowledgement. */
static inline int bench_reply_size(const struct bench_turn *turn)
{
	return turn->window == 1 ? turn->size : 1;
}

static inline int64_t bench_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Two spinning processes that are woken on one core may stay there. */
static inline void bench_keep_apart(bool responds)
{
	cpu_set_t allowed, own;
	int cpu = 0;

	if (!getenv("BENCH_APART") ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) ||
	    CPU_COUNT(&allowed) < 2)
		return;
	for (int skip = responds; !CPU_ISSET(cpu, &allowed) || skip--;)
		cpu++;
	CPU_ZERO(&own);
	CPU_SET(cpu, &own);
	sched_setaffinity(0, sizeof(own), &own);
}

/* Time to know: this many sends of the largest size, and a bounded wait. */
#define BENCH_DOOMED_SENDS 16
#define BENCH_SETTLING_MS 100

/* Prints the nanoseconds since the kill, and those of them that dying took. */
static inline void bench_report_loss(int pending, int64_t killed_at,
				     int64_t gone_at)
{
	printf("completed %d %lld %lld\n", BENCH_DOOMED_SENDS - pending,
	       (long long)(bench_now(CLOCK_MONOTONIC) - killed_at),
	       (long long)(gone_at - killed_at));
}

#endif
