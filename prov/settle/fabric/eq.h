/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Event queues. Each event passes through a list of ours, where it comes to
 * name the application's own object, and from where a close can purge it.
 */
#ifndef SETTLE_FABRIC_EQ_H
#define SETTLE_FABRIC_EQ_H

#include "fabric/event.h"

int settle_eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr,
		   struct fid_eq **fid, void *context);
/* NULL for anything but one of our event queues. */
struct settle_eq *settle_eq_from(struct fid *fid);
int settle_eq_trywait(struct settle_eq *eq);
/* Keeps the descriptor readable for as long as our list has events. */
void settle_eq_unlock(struct settle_eq *eq);
/* An event that the layer raises. With `err`, an error. */
void settle_eq_raise(struct settle_eq *eq, uint32_t type,
		     const struct fi_eq_entry *entry, int err);
/* Takes in what the inner queue has, on the application's behalf. */
void settle_eq_collect(struct settle_eq *eq);
void settle_eq_join_wait(struct settle_eq *eq, struct settle_waiter *waiter);

#endif
