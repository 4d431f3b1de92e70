/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/swap.h"

#include "wrap/complete.h"

void settle_swap_forget_queues(struct settle_wrap_cq *cq)
{
	settle_poke(&cq->likely_tx, &cq->no_queue);
	settle_poke(&cq->likely_rx, &cq->no_queue);
}

static struct fi_cq_msg_entry *entry_at(const struct settle_wrap_cq *cq,
					void *entries, size_t index)
{
	return (void *)((char *)entries + index * cq->inner_size);
}

static bool swap_plain(struct settle_wrap_cq *cq, struct fi_cq_msg_entry *entry)
{
	uint64_t wr_id = (uintptr_t)entry->op_context;
	struct settle_op *op =
		settle_pool_at(cq->cq.backlog.pool, settle_wr_id_index(wr_id));
	struct settle_queue *queue;

	if (!op || settle_peek(&op->wr_id) != wr_id ||
	    wr_id & SETTLE_WR_ID_SPECIAL)
		return false;
	queue = op->queue;
	if (queue->backlog == &cq->cq.backlog)
		settle_poke(settle_kind_receives(op->kind) ? &cq->likely_rx :
							     &cq->likely_tx,
			    queue);
	entry->op_context = op->context;
	queue->counts.completed++;
	settle_queue_release(queue, op);
	return true;
}

/* A success comes straight back off the backlog, so this needs no memory. */
static bool complete_special(struct settle_wrap_cq *cq,
			     struct fi_cq_msg_entry *entry, fi_addr_t *source)
{
	struct settle_op *earlier =
		cq->cq.backlog.first ? cq->cq.backlog.last : NULL;
	struct settle_err_entry result = { .src_addr = *source };
	struct settle_op *queued;

	memcpy(&result.entry, entry, cq->inner_size);
	settle_wrap_complete(cq, &result);
	queued = earlier ? earlier->next : cq->cq.backlog.first;
	if (!queued || queued->err)
		return false;
	result.entry = settle_backlog_entry(queued);
	memcpy(entry, &result.entry, cq->inner_size);
	*source = queued->result.source;
	settle_backlog_drop_after(&cq->cq.backlog, earlier);
	return true;
}

static __attribute__((noinline)) size_t swap_rest(struct settle_wrap_cq *cq,
						  void *entries, size_t count,
						  fi_addr_t *sources,
						  size_t kept)
{
	for (size_t i = kept; i < count; i++) {
		struct fi_cq_msg_entry *entry = entry_at(cq, entries, i);
		fi_addr_t source = sources ? sources[i] : FI_ADDR_NOTAVAIL;

		if (!swap_plain(cq, entry) &&
		    !complete_special(cq, entry, &source))
			continue;
		if (kept != i)
			memcpy(entry_at(cq, entries, kept), entry,
			       cq->inner_size);
		if (sources)
			sources[kept] = source;
		kept++;
	}
	if (cq->cq.backlog.first)
		cq->cq.backlog.notify(&cq->cq.backlog);
	return kept;
}

static inline struct settle_op *finish_oldest(struct settle_op *op,
					      struct fi_cq_msg_entry *entry,
					      uint64_t wr_id)
{
	entry->op_context = op->context;
	settle_poke(&op->wr_id, wr_id + SETTLE_WR_ID_GENERATION);
	return op->next;
}

/*
 * Most completions are of the oldest operation of the queues that were last
 * seen here, and those need no lookup. An empty ring's oldest entry has a
 * wr_id that was never issued.
 */
size_t settle_swap_contexts(struct settle_wrap_cq *cq, void *entries,
			    size_t count, fi_addr_t *sources)
{
	struct settle_queue *tx = settle_peek(&cq->likely_tx);
	struct settle_queue *rx = settle_peek(&cq->likely_rx);
	struct settle_op *send = tx->oldest, *receive = rx->oldest;
	const size_t stride = cq->inner_size;
	char *at = entries, *end = at + count * stride;
	size_t sends = 0, done;

	for (; at != end; at += stride) {
		struct fi_cq_msg_entry *entry = (void *)at;
		uint64_t wr_id = (uintptr_t)entry->op_context;

		/* The entries of a queue that has just closed may read as 0. */
		if (settle_unlikely(!wr_id))
			break;
		if (wr_id == settle_peek(&receive->wr_id)) {
			receive = finish_oldest(receive, entry, wr_id);
		} else if (settle_likely(wr_id == settle_peek(&send->wr_id))) {
			send = finish_oldest(send, entry, wr_id);
			sends++;
		} else {
			break;
		}
	}
	done = at == end ? count : (size_t)(at - (char *)entries) / stride;
	/* A queue with nothing pending may be closing in another thread. */
	if (sends) {
		tx->oldest = send;
		tx->counts.completed += sends;
	}
	if (done != sends) {
		rx->oldest = receive;
		rx->counts.completed += done - sends;
	}
	return at == end ? count : swap_rest(cq, entries, count, sources, done);
}
