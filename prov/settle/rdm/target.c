/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/target.h"

#include "base/log.h"
#include "rdm/op.h"

static inline void unpost(struct settle_rdm *rdm, struct settle_rdm_op *op)
{
	struct settle_posted *posted = &op->rx.posted;

	if (!posted->pattern)
		return;
	settle_match_withdraw(settle_matcher_of(rdm, op->op.kind), posted);
	settle_list_remove(&op->link);
	if (posted->peer)
		settle_peer_put(rdm, posted->peer);
}

static struct settle_backlog *backlog_of(struct settle_rdm_op *op)
{
	return op->op.queue->backlog;
}

static struct settle_op *pop_spare(struct settle_rdm_op *op)
{
	struct settle_op *spare = op->rx.spares;

	op->rx.spares = spare->next;
	return spare;
}

static void free_extras(struct settle_rdm_op *op)
{
	if (op->op.kind != SETTLE_MULTI_RECV) {
		free(op->rx.vector);
		op->rx.vector = NULL;
	}
	while (op->rx.spares)
		settle_backlog_put_spare(backlog_of(op), pop_spare(op));
}

/*
 * Each message that is landing needs an entry to be reported with. The last
 * can have the operation's own, so a lack of memory only ends the buffer early.
 */
static bool aim_at_slice(struct settle_rdm *rdm, struct settle_rdm_op *op,
			 size_t len)
{
	struct iovec *rest = &op->rx.buffer;
	struct settle_op *spare = NULL;

	rest->iov_base = (char *)rest->iov_base + len;
	rest->iov_len -= len;
	op->rx.landing++;
	if (rest->iov_len && rest->iov_len >= rdm->min_multi_recv)
		spare = settle_backlog_get_spare(backlog_of(op));
	if (spare) {
		spare->next = op->rx.spares;
		op->rx.spares = spare;
	}
	return spare;
}

bool settle_target_aim(struct settle_rdm *rdm, struct settle_rdm_op *op,
		       size_t size, struct settle_target *target)
{
	bool multi = op->op.kind == SETTLE_MULTI_RECV;
	struct settle_vector *several = multi ? NULL : op->rx.vector;

	target->op = op;
	target->buf = op->rx.buffer.iov_base;
	if (several) {
		settle_vector_init(&target->vector, several->iov, several->desc,
				   several->count, size);
		free_extras(op);
	} else {
		settle_vector_init(&target->vector, &op->rx.buffer,
				   &op->rx.desc, 1, size);
	}
	if (multi && aim_at_slice(rdm, op, target->vector.len))
		return true;
	unpost(rdm, op);
	return false;
}

static fi_addr_t source_of(struct settle_rdm *rdm,
			   const struct settle_peer *peer)
{
	return rdm->ep.caps & FI_SOURCE ?
		       settle_av_table_find(&rdm->ep.av->table, &peer->name)
			       .source :
		       FI_ADDR_NOTAVAIL;
}

bool settle_target_fill(struct settle_rdm *rdm, struct settle_rdm_op *op,
			const struct settle_peer *peer,
			const struct settle_envelope *envelope,
			const void *payload)
{
	fi_addr_t source;

	if (op->op.kind == SETTLE_MULTI_RECV || op->rx.vector ||
	    envelope->size > op->rx.buffer.iov_len ||
	    rdm->ep.caps & FI_SOURCE_ERR)
		return false;
	source = source_of(rdm, peer);
	if (envelope->size)
		memcpy(op->rx.buffer.iov_base, payload, envelope->size);
	unpost(rdm, op);
	settle_complete_success(
		&op->op, backlog_of(op),
		(struct fi_cq_tagged_entry){
			.flags = settle_kind_flags(op->op.kind) |
				 envelope->flags,
			.len = envelope->size,
			.buf = op->rx.buffer.iov_base,
			.data = envelope->data,
			.tag = envelope->tag,
		},
		source);
	return true;
}

struct settle_err_entry
settle_message_entry(struct settle_rdm *rdm,
		     const struct settle_message *message,
		     enum settle_kind kind)
{
	return (struct settle_err_entry){
		.entry = { .flags = settle_kind_flags(kind) | message->flags,
			   .len = message->size,
			   .data = message->data,
			   .tag = message->match.tag },
		.src_addr = source_of(rdm, message->match.peer),
	};
}

static struct settle_err_entry outcome(struct settle_rdm *rdm,
				       const struct settle_target *target,
				       const struct settle_message *message)
{
	struct settle_err_entry result =
		settle_message_entry(rdm, message, target->op->op.kind);
	union settle_sockaddr *sender = &message->match.peer->address;

	result.entry.op_context = target->op->op.context;
	result.entry.buf = target->buf;
	result.entry.len = target->vector.len;
	result.olen = message->size - target->vector.len;
	if (result.olen) {
		result.err = FI_ETRUNC;
	} else if (rdm->ep.caps & FI_SOURCE_ERR && rdm->ep.caps & FI_SOURCE &&
		   result.src_addr == FI_ADDR_NOTAVAIL) {
		result.err = FI_EADDRNOTAVAIL;
		result.err_data = sender;
		result.err_data_size = settle_sockaddr_size(sender);
	}
	result.prov_errno = -result.err;
	return result;
}

static void release_buffer(struct settle_rdm_op *op)
{
	struct settle_err_entry result = { .entry.flags = FI_MULTI_RECV,
					   .src_addr = FI_ADDR_NOTAVAIL };

	free_extras(op);
	if (op->rx.err) {
		settle_op_fail(op, op->rx.err);
	} else {
		op->op.state |= SETTLE_OP_COUNTED;
		settle_op_finish(op, &result);
	}
}

/* A message that was lost on its way leaves a gap, and no entry. */
static void finish_slice(struct settle_rdm *rdm, struct settle_rdm_op *op,
			 struct settle_err_entry *result, bool lost)
{
	bool last = !--op->rx.landing && !op->rx.posted.pattern;

	if (last && !lost && !op->rx.err) {
		free_extras(op);
		result->entry.flags |= FI_MULTI_RECV;
		settle_op_finish(op, result);
		return;
	}
	if (!lost)
		settle_tracker_count(&rdm->ep.track, SETTLE_RECV, result->err);
	if (!lost && (result->err || !(op->op.state & SETTLE_OP_SILENT)))
		settle_backlog_append(op->op.queue->backlog, pop_spare(op),
				      result, 0);
	else if (op->rx.spares)
		settle_backlog_put_spare(backlog_of(op), pop_spare(op));
	if (last)
		release_buffer(op);
}

void settle_target_finish(struct settle_rdm *rdm,
			  const struct settle_target *target,
			  const struct settle_message *message, int err)
{
	struct settle_rdm_op *op = target->op;
	bool lost = err == FI_ECONNRESET || err == FI_EHOSTUNREACH;
	struct settle_err_entry result;

	if (!op)
		return;
	if (err && op->op.kind != SETTLE_MULTI_RECV) {
		settle_op_fail(op, err);
		return;
	}
	result = outcome(rdm, target, message);
	if (err) {
		result.err = err;
		result.prov_errno = -err;
		result.entry.len = result.olen = result.err_data_size = 0;
	}
	if (op->op.kind == SETTLE_MULTI_RECV)
		finish_slice(rdm, op, &result, lost);
	else
		settle_op_finish(op, &result);
}

bool settle_target_report_write(struct settle_rdm *rdm,
				const struct settle_peer *peer,
				const struct settle_envelope *envelope)
{
	struct settle_backlog *backlog = rdm->ep.track.rq_list.backlog;

	if (backlog && envelope->flags) {
		struct settle_op *spare = settle_backlog_get_spare(backlog);
		struct settle_err_entry result = {
			.entry = { .flags = FI_RMA | FI_REMOTE_WRITE |
					    FI_REMOTE_CQ_DATA,
				   .len = envelope->size,
				   .data = envelope->data },
			.src_addr =
				peer ? source_of(rdm, peer) : FI_ADDR_NOTAVAIL,
		};

		if (!spare)
			return false;
		settle_backlog_append(backlog, spare, &result, 0);
	}
	settle_counter_add(rdm->ep.track.counters[SETTLE_COUNT_REMOTE_WRITE],
			   0);
	return true;
}

void settle_target_refuse_write(const struct settle_peer *peer)
{
	char text[SETTLE_PEER_TEXT];

	settle_complain("dropping an injected write from %s: it names memory "
			"that is not registered for that",
			settle_peer_text(peer, text));
}

void settle_receive_fail(struct settle_rdm *rdm, struct settle_rdm_op *op,
			 int err)
{
	unpost(rdm, op);
	op->rx.err = err;
	if (!op->rx.landing)
		release_buffer(op);
}

bool settle_receives_fail(struct settle_rdm *rdm, struct settle_peer *peer,
			  uint64_t last_order, int err)
{
	struct settle_rdm_op *op;
	bool any = false;

	settle_list_for_each_safe(&peer->receives, struct settle_rdm_op, op,
				  link) {
		if (op->rx.posted.order > last_order)
			break;
		settle_receive_fail(rdm, op, err);
		any = true;
	}
	return any;
}

void settle_receive_release(struct settle_rdm *rdm, struct settle_rdm_op *op)
{
	unpost(rdm, op);
	free_extras(op);
}
