/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Wrapped endpoints: MSG, DGRAM, shared receive contexts and other providers'
 * RDM. The lower provider moves the data, and gets an entry's wr_id in place of
 * the application's context.
 */
#ifndef SETTLE_WRAP_WRAP_H
#define SETTLE_WRAP_WRAP_H

#include "base/liveness.h"
#include "base/table.h"
#include "fabric/cq.h"
#include "fabric/ep.h"

struct settle_wrap_cq {
	struct settle_cq cq;
	struct fid_cq *inner;
	/* The inner format always has flags. */
	size_t inner_size;
	/*
	 * Whose completions probably come next; no_queue until we have seen
	 * one. A close may reset them during an unlocked read.
	 */
	_Atomic(struct settle_queue *) likely_tx;
	_Atomic(struct settle_queue *) likely_rx;
	/* Entries that reach the backlog now wake nobody. */
	bool reading;
	bool lacks_readfrom;
	/* It has been bound for receives, so it can take a shared context's. */
	bool receives;
	/* Claims that are pending; their contexts are addresses, not wr_ids. */
	struct settle_list claims;
	/* Endpoints whose keepalive probe has yet to complete here. */
	struct settle_list probes;
	/* For how many more the inner queue has room. */
	size_t probe_room;
	struct settle_queue no_queue;
};

struct settle_wrap_keepalive {
	struct settle_liveness liveness;
	uint64_t next_look;
	atomic_bool connected;
	bool silent;
	/* Over tcp. */
	int socket;
	bool socket_sought;
	/* On verbs: the probe that is out, and how many have succeeded. */
	struct settle_list link;
	void *context;
	uint64_t answers;
};

struct settle_wrap_ep {
	struct settle_ep ep;
	const struct settle_quirks *quirks;
	struct settle_eq_source events;
	struct settle_wrap_ep *srx;
	/* Of a shared context: how many endpoints are bound to it. */
	int users;
	/* A bit for each pollable that the inner endpoint has yet to get. */
	unsigned int held_binds;

	bool honours_multi_recv;
	size_t min_multi_recv;
	uint32_t retry_round;
	/* Messages that a peek has claimed, by the application's context. */
	struct settle_table claimed;
	struct settle_list claims;

	/*
	 * Failures from below are kept back, to be reported in posting order.
	 */
	bool stopping;
	/* Of a MSG endpoint, which is cut by shutting it down for good. */
	bool wants_shutdown;
	bool stopped;
	/* The event queue has said that the connection is gone. */
	atomic_bool disconnected;
	struct settle_wrap_keepalive keepalive;
};

static inline struct settle_wrap_ep *settle_to_wrap_ep(void *fid)
{
	return fid;
}

static inline struct settle_wrap_ep *
settle_wrap_ep_of(const struct settle_op *op)
{
	return settle_container(op->queue->tracker, struct settle_wrap_ep,
				ep.track);
}

static inline struct settle_wrap_cq *settle_to_wrap_cq(void *fid)
{
	return fid;
}

/* NULL for NULL. */
static inline struct settle_wrap_cq *
settle_wrap_cq_of(const struct settle_backlog *backlog)
{
	return backlog ? settle_container(backlog, struct settle_wrap_cq,
					  cq.backlog) :
			 NULL;
}

/* Its keepalive probe, if it has one, is no longer expected. */
static inline void settle_wrap_end_probe(struct settle_wrap_ep *wrap)
{
	if (settle_list_empty(&wrap->keepalive.link))
		return;
	settle_list_remove(&wrap->keepalive.link);
	settle_wrap_cq_of(wrap->ep.track.sq_list.backlog)->probe_room++;
}

#endif
