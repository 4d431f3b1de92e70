/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What ends an open endpoint's operations: a cancel or a deadline.
 * All of it runs under the endpoint's lock.
 */
#ifndef SETTLE_PEER_GUARD_H
#define SETTLE_PEER_GUARD_H

#include "rdm/rdm.h"
#include "track/tracker.h"

/* How often an endpoint with something to wait for is looked at. */
#define SETTLE_TICK 250

struct settle_guard {
	struct settle_tracker *track;
	/* NULL unless it is our own RDM endpoint. */
	struct settle_rdm *rdm;
	bool directed_receives;
	/* A MSG endpoint: to cut its connection is to stop it. */
	bool connected;
	bool wants_shutdown;
	uint64_t deadline;
	uint32_t retry_round;
};

/* guard.c */
void settle_guard_init(struct settle_guard *guard,
		       struct settle_tracker *track);
bool settle_guard_can_cut(const struct settle_guard *guard);
/* `roused` is the time of the first post since the last call. */
void settle_guard_age(struct settle_guard *guard, uint64_t roused,
		      uint64_t now);
/* After aging. Returns when to call again. */
uint64_t settle_guard_service(struct settle_guard *guard, uint64_t now);
/* How soon after a post a sleeper must wake, so that its timers start. */
uint64_t settle_guard_patience(const struct settle_guard *guard);
/* Takes in what has finished already. */
void settle_guard_collect(struct settle_guard *guard);

/* cancel.c */
/* These two need the operations aged. -FI_ENOENT: none has that context. */
int settle_cancel_context(struct settle_guard *guard, void *context);
int settle_cancel_everything(struct settle_guard *guard);
/* For an operation that has already failed. False if its entry is not there. */
bool settle_cancel_unread(struct settle_guard *guard,
			  struct settle_stream *stream, void *context);
int settle_cancel_cut(struct settle_guard *guard, fi_addr_t addr);
/* The operation has had its time: does what it takes to end it. */
void settle_cancel_force(struct settle_guard *guard, struct settle_op *op);
uint64_t settle_cancel_service(struct settle_guard *guard, uint64_t now);

/* deadline.c */
uint64_t settle_deadline_service(struct settle_guard *guard, uint64_t now);

#endif
