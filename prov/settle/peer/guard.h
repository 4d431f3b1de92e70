/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What ends an open endpoint's operations: the loss of a peer, a cancel or a
 * deadline. All of it runs under the endpoint's lock.
 */
#ifndef SETTLE_PEER_GUARD_H
#define SETTLE_PEER_GUARD_H

#include "peer/directory.h"
#include "tap/tap.h"
#include "track/tracker.h"

/* How often an endpoint with something to wait for is looked at. */
#define SETTLE_TICK 250

struct settle_guard {
	struct settle_tracker *track;
	/* Both NULL unless it is an RDM endpoint over rxm. */
	struct settle_tap *tap;
	struct settle_directory *directory;
	bool directed_receives;
	/* A MSG endpoint: to cut its connection is to stop it. */
	bool connected;
	bool wants_shutdown;
	uint64_t deadline;
	uint64_t next_peer_check;
	uint32_t retry_round;
	/* Some receive is on no peer's list, for lack of memory. */
	bool unlisted;
};

/* guard.c */
void settle_guard_init(struct settle_guard *guard,
		       struct settle_tracker *track);
bool settle_guard_covers_peers(const struct settle_guard *guard);
bool settle_guard_can_cut(const struct settle_guard *guard);
/* `roused` is the time of the first post since the last call. */
void settle_guard_age(struct settle_guard *guard, uint64_t roused,
		      uint64_t now);
/* After aging. Returns when to call again. */
uint64_t settle_guard_service(struct settle_guard *guard, uint64_t now);
/* How soon after a post a sleeper must wake, so that its timers start. */
uint64_t settle_guard_patience(const struct settle_guard *guard);
/* Lets rxm finish its transfers before its endpoint closes. */
void settle_guard_stop(struct settle_guard *guard);

/* loss.c */
extern const struct settle_tracker_hooks settle_loss_hooks;
void settle_loss_list(struct settle_guard *guard, struct settle_op *op,
		      uint64_t now);
uint64_t settle_loss_service(struct settle_guard *guard, uint64_t now);

/* cancel.c */
/* These two need the operations aged. -FI_ENOENT: none has that context. */
int settle_cancel_context(struct settle_guard *guard, void *context);
int settle_cancel_everything(struct settle_guard *guard);
/* For an operation that has already failed. False if its entry is not there. */
bool settle_cancel_unread(struct settle_guard *guard,
			  struct settle_stream *stream, void *context);
int settle_cancel_cut(struct settle_guard *guard, fi_addr_t addr);
/* Cuts the operation's connection, unless that cannot free its buffer. */
void settle_cancel_force(struct settle_guard *guard, struct settle_op *op);
/* Asks the lower provider to give a receive back. */
int settle_cancel_withdraw(struct settle_guard *guard, struct settle_op *op);
uint64_t settle_cancel_service(struct settle_guard *guard, uint64_t now);

/* deadline.c */
uint64_t settle_deadline_service(struct settle_guard *guard, uint64_t now);

#endif
