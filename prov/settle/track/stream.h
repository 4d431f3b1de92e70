/* SPDX-License-Identifier: BSD-2-Clause */
/* An inner completion queue, read in the application's terms. */
#ifndef SETTLE_TRACK_STREAM_H
#define SETTLE_TRACK_STREAM_H

#include "base/list.h"
#include "track/backlog.h"
#include "track/queue.h"

struct settle_tracker;

struct settle_stream {
	/* NULL where all the completions are our own. */
	struct fid_cq *inner;
	/*
	 * Whose completions probably come next; no_queue until we have seen
	 * one. A close may reset them during an unlocked read.
	 */
	_Atomic(struct settle_queue *) likely_tx;
	_Atomic(struct settle_queue *) likely_rx;
	struct settle_backlog backlog;
	/* Entry sizes. The inner format always has flags. */
	size_t inner_size;
	size_t outer_size;
	bool lacks_readfrom;
	/* Claims that are pending; their contexts are addresses, not wr_ids. */
	struct settle_list claims;
	/* The last error's data, until the next one is read. */
	struct settle_error_detail *lent_detail;
	/* Called when entries reach the backlog, other than during a read. */
	void (*filled)(struct settle_stream *stream);
	struct settle_queue no_queue;
};

void settle_stream_init(struct settle_stream *stream, struct settle_pool *pool,
			size_t inner_size, size_t outer_size);
void settle_stream_destroy(struct settle_stream *stream);
/* Before a queue that completes here goes away or completes elsewhere. */
void settle_stream_forget_queues(struct settle_stream *stream);

/* As fi_cq_readfrom; sources may be NULL. */
ssize_t settle_stream_read(struct settle_stream *stream, void *buf,
			   size_t count, fi_addr_t *sources);
/* The same from the backlog alone. */
ssize_t settle_stream_take(struct settle_stream *stream, void *buf,
			   size_t count, fi_addr_t *sources);
/* A completion that ends no operation, in an entry from the backlog. */
void settle_stream_write(struct settle_stream *stream, struct settle_op *entry,
			 const struct settle_err_entry *result);
/* As fi_cq_readerr. */
ssize_t settle_stream_readerr(struct settle_stream *stream, void *buf,
			      uint32_t api_version);

/*
 * Moves the inner queue's entries to the backlog, until there are no more or,
 * if one is given, until that tracker has nothing pending.
 */
void settle_stream_drain(struct settle_stream *stream,
			 const struct settle_tracker *tracker);

#endif
