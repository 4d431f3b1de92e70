/* SPDX-License-Identifier: BSD-2-Clause */
/* A thread that blocks, with no timeout, until receives come back. */
#ifndef FT_SLEEPER_H
#define FT_SLEEPER_H

#include "node.h"

enum ft_sleep {
	FT_IN_SREAD,
	FT_ON_WAIT_FD, /* fi_trywait and poll */
	FT_ON_COUNTER,
};

struct ft_sleeper {
	struct ft_node *node;
	enum ft_sleep how;
	size_t wanted; /* entries from rx_cq, or the threshold of rx_cntr */

	pthread_t thread;
	_Atomic pid_t tid;
	_Atomic bool finished;
	int counter_result; /* of fi_cntr_wait */
};

/* Returns once the kernel shows the thread asleep, so a spinning one fails. */
void ft_sleeper_start(struct ft_sleeper *sleeper);
/* Makes no progress itself. Fails if the thread sleeps on. */
void ft_sleeper_join(struct ft_sleeper *sleeper);

#endif
