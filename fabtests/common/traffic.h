/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Numbered, checked traffic of every kind between two processes, in both
 * directions. Any error, gap, repeat or change of order fails the case.
 */
#ifndef FT_TRAFFIC_H
#define FT_TRAFFIC_H

#include "endpoint.h"

/* What one side has done, in memory that the other side can see. */
struct ft_tally {
	struct ft_remote window;
	_Atomic uint64_t sent[2];
	_Atomic uint64_t writes;
	_Atomic uint64_t writes_seen;
	_Atomic uint64_t sums;
	_Atomic uint64_t completed;
};

struct ft_traffic;

struct ft_config ft_traffic_config(void);
/* It takes the node's queue over. Both sides open theirs before either steps.
 */
struct ft_traffic *ft_traffic_open(struct ft_ep *ep, size_t largest,
				   struct ft_tally *own,
				   const struct ft_tally *theirs);
/* Checks what has completed and, with `posts`, posts some more. */
void ft_traffic_step(struct ft_traffic *self, bool posts);
/* Once both have stopped posting: whether all to and from this side is done. */
bool ft_traffic_is_drained(const struct ft_traffic *self);
/* Once both are drained. Checks the totals, and closes the endpoint. */
void ft_traffic_close(struct ft_traffic *self);

#endif
