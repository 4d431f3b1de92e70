/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * For a trace of memory accesses: two threads in one domain take turns, each
 * on its own endpoint and queue; then a third, which shares the first queue.
 * Lines on standard error mark each turn in the trace.
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "lane.h"

#define STACK_SIZE (1 << 20)
/* With these, a turn includes looks at the clock and aging. */
#define ROUNDS 20
#define MICROSECONDS 1000

struct turn {
	struct ft_lane lane;
	const char *mark;
};

static void mark(const char *line)
{
	FT_CHECK(write(STDERR_FILENO, line, strlen(line)) > 0);
}

static void *work(void *argument)
{
	struct turn *turn = argument;

	turn->lane.microseconds = MICROSECONDS;
	ft_lane_exchange(&turn->lane, 2, 8);
	mark(turn->mark);
	ft_lane_exchange(&turn->lane, ROUNDS, 8);
	mark("turn over\n");
	return NULL;
}

/* Left alone, the second thread would inherit the first one's stack. */
static void take_turn(struct turn turn, char *stack)
{
	pthread_attr_t attr;
	pthread_t thread;

	FT_OK(pthread_attr_init(&attr));
	FT_OK(pthread_attr_setstack(&attr, stack, STACK_SIZE));
	FT_OK(pthread_create(&thread, &attr, work, &turn));
	FT_OK(pthread_join(thread, NULL));
	FT_OK(pthread_attr_destroy(&attr));
}

int main(void)
{
	static _Alignas(4096) char stacks[2][STACK_SIZE];
	struct ft_site site = ft_site_on_null(FI_THREAD_SAFE, true);
	struct ft_lane first = ft_lane_open(&site, NULL);
	struct ft_lane second = ft_lane_open(&site, NULL);

	/* The dynamic linker writes its tables on first use. */
	take_turn((struct turn){ first, "turn over\n" }, stacks[0]);
	take_turn((struct turn){ first, "turn first\n" }, stacks[0]);
	take_turn((struct turn){ second, "turn own_queue\n" }, stacks[1]);
	second = ft_lane_open(&site, first.cq);
	take_turn((struct turn){ second, "turn same_queue\n" }, stacks[1]);
	return 0;
}
