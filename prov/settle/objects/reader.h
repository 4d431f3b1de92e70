/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What completion queues and counters have in common: the application polls
 * them or sleeps on them, and that is when the layer gets to do its own work.
 */
#ifndef SETTLE_OBJECTS_READER_H
#define SETTLE_OBJECTS_READER_H

#include "base/waiter.h"
#include "objects/domain.h"

struct settle_reader {
	/* Polls until the next look at the clock. An alert sets it to zero. */
	atomic_int countdown;
	atomic_bool alerted;
	int stride;
	uint64_t last_look;

	struct settle_member member;
	struct settle_domain *domain;
	/* NULL in a domain of our own RDM endpoints. */
	struct fid *inner;
	/* NULL for a counter. */
	struct settle_stream *stream;
	struct settle_waiter waiter;
	/* Endpoints bound to it, each time they are. */
	int users;
	int pollers;
	/* rxm crashes in a wait once one of its endpoints has closed. */
	bool inner_wait_broken;
};

/* After settle_waiter_init, once the inner object is open. */
int settle_reader_open(struct settle_reader *reader,
		       struct settle_domain *domain, struct fid *inner);
/* Closes the inner object too, unless it is in use. */
int settle_reader_close(struct settle_reader *reader);

/* Any thread: one of the reader's endpoints needs service. */
void settle_reader_alert(struct settle_reader *reader);

/* True if this poll should call settle_reader_tick_locked. */
static inline bool settle_reader_count_poll(struct settle_reader *reader)
{
	int left = settle_peek(&reader->countdown) - 1;

	settle_poke(&reader->countdown, left);
	return left < 0;
}

void settle_reader_tick_locked(struct settle_reader *reader);

/* Runs our own RDM endpoints in its group. */
void settle_reader_progress_locked(struct settle_reader *reader);

/* As fi_trywait. */
int settle_reader_trywait_locked(struct settle_reader *reader);

#endif
