/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The commonest posts under FI_THREAD_DOMAIN, with nothing but the entry to
 * fill. Each leaves anything else to the general form of the same call.
 */
#include "transfer/post.h"

static __attribute__((noinline)) ssize_t refused(struct settle_queue *queue,
						 ssize_t ret)
{
	queue->next_free = queue->next_free->prev;
	queue->counts.posted--;
	settle_op_invalidate(queue->next_free);
	return ret > 0 ? -ret : ret;
}

/* Returns the wr_id. The operation counts as pending until it is refused. */
static inline void *begin(struct settle_queue *queue, enum settle_kind kind,
			  size_t len, fi_addr_t addr, uint64_t tag,
			  void *context)
{
	struct settle_op *op = queue->next_free;

	settle_queue_accept(queue);
	settle_op_fill(op, kind, len, addr, tag, context);
	return (void *)settle_peek(&op->wr_id);
}

static inline ssize_t end(struct settle_queue *queue, ssize_t ret)
{
	return settle_likely(!ret) ? ret : refused(queue, ret);
}

/* For a tail call, gcc moves the arguments about on the quick path too. */
static inline ssize_t not_a_tail_call(ssize_t ret)
{
	atomic_signal_fence(memory_order_seq_cst);
	return ret;
}

static inline struct settle_queue *sends(struct fid_ep *fid)
{
	return &settle_to_ep(fid)->track.sq_list;
}

static inline struct settle_queue *receives(struct fid_ep *fid)
{
	return &settle_to_ep(fid)->track.rq_list;
}

static ssize_t quick_recv(struct fid_ep *fid, void *buf, size_t len, void *desc,
			  fi_addr_t source, void *context)
{
	if (settle_unlikely(!settle_queue_takes_plain(receives(fid), len)))
		return settle_msg_ops.recv(fid, buf, len, desc, source,
					   context);
	context = begin(receives(fid), SETTLE_RECV, len, source, 0, context);
	return end(receives(fid),
		   fi_recv(settle_inner(fid), buf, len, desc, source, context));
}

static ssize_t quick_send(struct fid_ep *fid, const void *buf, size_t len,
			  void *desc, fi_addr_t dest, void *context)
{
	if (settle_unlikely(!settle_queue_takes_plain(sends(fid), len)))
		return settle_msg_ops.send(fid, buf, len, desc, dest, context);
	context = begin(sends(fid), SETTLE_SEND, len, dest, 0, context);
	return end(sends(fid),
		   fi_send(settle_inner(fid), buf, len, desc, dest, context));
}

static ssize_t quick_senddata(struct fid_ep *fid, const void *buf, size_t len,
			      void *desc, uint64_t data, fi_addr_t dest,
			      void *context)
{
	if (settle_unlikely(!settle_queue_takes_plain(sends(fid), len)))
		return not_a_tail_call(settle_msg_ops.senddata(
			fid, buf, len, desc, data, dest, context));
	context = begin(sends(fid), SETTLE_SEND, len, dest, 0, context);
	return end(sends(fid), fi_senddata(settle_inner(fid), buf, len, desc,
					   data, dest, context));
}

static ssize_t quick_trecv(struct fid_ep *fid, void *buf, size_t len,
			   void *desc, fi_addr_t source, uint64_t tag,
			   uint64_t ignore, void *context)
{
	if (settle_unlikely(!settle_queue_takes_plain(receives(fid), len)))
		return not_a_tail_call(settle_tagged_ops.recv(
			fid, buf, len, desc, source, tag, ignore, context));
	receives(fid)->next_free->ignore = ignore;
	context = begin(receives(fid), SETTLE_TRECV, len, source, tag, context);
	return end(receives(fid), fi_trecv(settle_inner(fid), buf, len, desc,
					   source, tag, ignore, context));
}

static ssize_t quick_tsend(struct fid_ep *fid, const void *buf, size_t len,
			   void *desc, fi_addr_t dest, uint64_t tag,
			   void *context)
{
	if (settle_unlikely(!settle_queue_takes_plain(sends(fid), len)))
		return not_a_tail_call(settle_tagged_ops.send(
			fid, buf, len, desc, dest, tag, context));
	context = begin(sends(fid), SETTLE_TSEND, len, dest, tag, context);
	return end(sends(fid), fi_tsend(settle_inner(fid), buf, len, desc, dest,
					tag, context));
}

static ssize_t quick_tsenddata(struct fid_ep *fid, const void *buf, size_t len,
			       void *desc, uint64_t data, fi_addr_t dest,
			       uint64_t tag, void *context)
{
	if (settle_unlikely(!settle_queue_takes_plain(sends(fid), len)))
		return not_a_tail_call(settle_tagged_ops.senddata(
			fid, buf, len, desc, data, dest, tag, context));
	context = begin(sends(fid), SETTLE_TSEND, len, dest, tag, context);
	return end(sends(fid), fi_tsenddata(settle_inner(fid), buf, len, desc,
					    data, dest, tag, context));
}

void settle_transfer_quicken_posts(struct settle_transfer_ops *ops)
{
	ops->msg.recv = quick_recv;
	ops->msg.send = quick_send;
	ops->msg.senddata = quick_senddata;
	ops->tagged.recv = quick_trecv;
	ops->tagged.send = quick_tsend;
	ops->tagged.senddata = quick_tsenddata;
}
