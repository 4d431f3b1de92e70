/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Event queues. Each event passes through a list of ours, where it comes to
 * name the application's own object, and from where a close can purge it.
 */
#ifndef SETTLE_OBJECTS_EQ_H
#define SETTLE_OBJECTS_EQ_H

#include "base/list.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/waiter.h"
#include "objects/fabric.h"

struct settle_eq {
	struct fid_eq fid;
	struct fid_eq *inner;
	struct settle_fabric *fabric;
	atomic_int users;
	bool writable;
	struct settle_waiter waiter;

	struct settle_lock lock;
	/* By the inner fid's address, which is never followed. */
	struct settle_table sources;
	struct settle_list events;
	/* The last read of the inner queue found something. */
	bool may_have_more;
	/* An endpoint was closed, and the inner queue not yet read dry. */
	bool may_have_stale_events;
	/* The last error, whose data the application may still be using. */
	struct settle_event *lent;
	/* Room for the next event. */
	struct settle_event *blank;
};

/* An object that events can name. */
struct settle_eq_source {
	struct settle_table_link link;
	struct settle_eq *eq;
	struct fid *outer;
	/* Set aside for a cut, which must work without memory. */
	struct settle_event *farewell;
	/* We have queued its FI_SHUTDOWN, and drop the lower provider's. */
	bool announced;
	bool heard_shutdown;
	/*
	 * Optional: on connect and shutdown, in any thread, with the queue
	 * locked.
	 */
	void (*changed)(struct settle_eq_source *source, uint32_t event);
};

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

/* source.c */
void settle_eq_add_source_locked(struct settle_eq *eq,
				 struct settle_eq_source *source,
				 struct fid *inner);
/* Binds the inner object to the queue, in place of any earlier one. */
int settle_eq_bind_source(struct settle_eq *eq, struct settle_eq_source *source,
			  struct fid *inner, uint64_t flags);
/* Closes the inner object, and drops the unread events that name it. */
int settle_eq_close_source(struct settle_eq_source *source, struct fid *inner);
/* Before the announcement below can be made. Its owner frees `farewell`. */
int settle_eq_prepare_shutdown(struct settle_eq_source *source);
/* After a cut of ours: verbs has no event until the peer has answered. */
void settle_eq_announce_shutdown(struct settle_eq_source *source);

#endif
