/* SPDX-License-Identifier: BSD-2-Clause */
/* An event queue's state, and taking events from the inner queue. */
#ifndef SETTLE_FABRIC_EVENT_H
#define SETTLE_FABRIC_EVENT_H

#include "base/list.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/waiter.h"
#include "fabric/fabric.h"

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
	/* Kept ready for a cut, which must work without memory. */
	struct settle_event *shutdown_event;
	/* We have queued its FI_SHUTDOWN, and drop the lower provider's. */
	bool announced;
	bool heard_shutdown;
	/*
	 * Optional: on connect and shutdown, in any thread, with the queue
	 * locked.
	 */
	void (*changed)(struct settle_eq_source *source, uint32_t event);
};

struct settle_event {
	struct settle_list link;
	/* NULL if it names no object that we know. */
	struct settle_eq_source *source;
	uint32_t type;
	bool failed;
	struct fi_eq_err_entry error;
	/* The entry, or the error's data. */
	size_t size;
	_Alignas(void *) char data[];
};

/* Moves one event to our list. Returns 0, -FI_EAGAIN or another error. */
int settle_event_fetch_locked(struct settle_eq *eq);

/* Drops that source's unread events; with NULL, those that have none. */
void settle_event_discard_locked(struct settle_eq *eq,
				 const struct settle_eq_source *source);

struct settle_event *settle_event_create(uint32_t type, const void *buf,
					 size_t len);

/* NULL unless it is an FI_CONNREQ. */
struct fi_info *settle_event_request(const struct settle_event *event);

#endif
