/* SPDX-License-Identifier: BSD-2-Clause */
/* What an RDM operation may report, and what it may go on waiting for. */
#include "rdm.h"

static void trouble_one_way(struct actor *actor, unsigned int peer)
{
	if (actor) {
		actor->troubled[peer] = actor->unsettled[peer] = true;
		actor->connected[peer] = false;
	}
}

void rdm_trouble(struct actor *actor, unsigned int peer)
{
	trouble_one_way(actor, peer);
	trouble_one_way(model.actors[peer], actor->slot);
}

void rdm_overdue(struct op *op)
{
	if (!op_receives(op) && has_option(OPTION_NO_SESSIONS))
		rdm_trouble(op->owner, op->peer);
}

static bool is_rendezvous(const struct op *op)
{
	return op_flags(op) & FI_SEND && op->len > SEGMENTED_LIMIT;
}

static bool matches(const struct op *send, const struct op *receive)
{
	return op_flags(send) & FI_SEND && op_receives(receive) &&
	       send->tag == receive->tag &&
	       send->peer == receive->owner->slot &&
	       (receive->peer == ANYONE || receive->peer == send->owner->slot);
}

static void check_order(const struct op *op)
{
	const struct op *send = op->message;
	struct op *other;

	for_each_op(other)
	{
		if (other->message && other->owner == op->owner &&
		    other->message->owner == send->owner &&
		    other->message->tag == send->tag)
			OP_CHECK(
				op,
				(other->serial < op->serial) ==
					(other->message->serial < send->serial),
				"a message has overtaken another");
	}
}

static void judge_message(struct op *op, const char *data, size_t len)
{
	unsigned int id;
	struct op *send;

	OP_CHECK(op, len >= sizeof(id), "it received a message of no length");
	memcpy(&id, data, sizeof(id));
	OP_CHECK(op, id < model.op_count, "it received what nobody sent");
	send = model.ops[id];
	OP_CHECK(op, send->accepted && matches(send, op) && len == send->len,
		 "it received a message that is not for it");
	OP_CHECK(op, !send->received, "a message arrived twice");
	send->received = true;
	if (op->kind != OP_MULTI_RECV && !op->peeked) {
		op->message = send;
		check_order(op);
	}
	for (size_t i = 0; i < len; i++)
		OP_CHECK(op, data[i] == op_pattern(id, i), "corrupt data");
}

/* A receive that cannot be registered fails alone, as a truncated one does. */
static bool may_fail_at_receiver(void)
{
	return sp_script.failed_calls & 1U << SP_REGISTER;
}

static void judge_success(struct op *op, const struct fi_cq_err_entry *entry)
{
	uint64_t sum;

	memcpy(&sum, op->buf, sizeof(sum));
	if (op->kind == OP_MULTI_RECV && entry->len)
		judge_message(op, entry->buf, entry->len);
	else if (op->kind == OP_RECV || op->kind == OP_TRECV)
		judge_message(op, op->buf, entry->len);
	else if (op->kind == OP_FETCH)
		OP_CHECK(op,
			 sum >= SUM_AT_START && sum < SUM_AT_START + MOST_OPS,
			 "it fetched a value that the target never had");
	else if (op->kind == OP_READ)
		OP_CHECK(op,
			 !memcmp(op->buf, op->owner->site->target.readable,
				 op->len),
			 "corrupt data");
	else if (is_rendezvous(op))
		OP_CHECK(op, op->fetched || may_fail_at_receiver(),
			 "it succeeded, but nobody read it");
}

static bool may_lose_peer(const struct op *op)
{
	for (unsigned int i = 0; i < ACTORS; i++) {
		if (op->owner->troubled[i] &&
		    (op->peer == i || op->peer == ANYONE))
			return true;
	}
	return false;
}

void rdm_judge(struct op *op, const struct fi_cq_err_entry *entry)
{
	if (op->peeking && (!op->err || op->err == FI_ENOMSG)) {
		op->claimed = !op->err;
		return;
	}
	if (!op->err) {
		judge_success(op, entry);
		return;
	}
	/* Other slices may be in use, and a landed one keeps its key for the
	 * next. */
	OP_CHECK(op,
		 !sp_exposes(op->buf, op->len) ||
			 (op->kind == OP_MULTI_RECV &&
			  (op->mr || !(entry->flags & FI_MULTI_RECV))),
		 "reported while a peer's key still opens its buffer");
	if (op->err == FI_ECANCELED)
		OP_CHECK(op, op->may_cancel || op->swept,
			 "FI_ECANCELED without a cancel or a close");
	else if (op->err != FI_ETIMEDOUT && !model_faulted())
		OP_CHECK(op, may_lose_peer(op),
			 "it failed, though its peer and connection are well");
}

static void check_rendezvous_may_wait(const struct op *send)
{
	struct op *op;

	/* A peek may have set it aside. */
	for_each_op(op)
	{
		if (op->claimed && matches(send, op))
			return;
	}
	for_each_op(op) OP_CHECK(
		send, !op_pending(op) || op->silent || !matches(send, op),
		"pending, though a receive matches it");
}

static void check_may_wait(const struct op *op)
{
	bool peer_is_gone = op->peer != ANYONE && !model.actors[op->peer];

	/* Without its private key, a send cannot be cut. */
	if (op->mr && is_rendezvous(op) && model_faulted())
		return;
	OP_CHECK(op, !op->may_cancel, "pending after a cancel");
	OP_CHECK(op, !op->owner->deadline || op_receives(op),
		 "pending past its deadline");
	if (op_receives(op)) {
		OP_CHECK(op, !peer_is_gone || !op->owner->connected[op->peer],
			 "pending without a peer");
		return;
	}
	OP_CHECK(op, !peer_is_gone, "pending without a peer");
	OP_CHECK(op, is_rendezvous(op), "pending, with nothing to wait for");
	check_rendezvous_may_wait(op);
}

/* A receive that failed, or whose success is hidden, may have had it. */
static void check_not_lost(const struct op *send)
{
	const struct actor *receiver = model.actors[send->peer];
	bool awaited = false;
	struct op *op;

	if (!receiver || receiver->troubled[send->owner->slot] ||
	    send->owner->troubled[send->peer] || model_faulted())
		return;
	for_each_op(op)
	{
		if (!matches(send, op))
			continue;
		if (op->silent || op->peeked || op->err > 0 ||
		    op->owner != receiver)
			return;
		awaited |= op_pending(op);
	}
	OP_CHECK(send, !awaited, "it succeeded, and has not arrived");
}

void rdm_settled(void)
{
	struct op *op;

	for_each_op(op)
	{
		if (op_pending(op) && !op->silent)
			check_may_wait(op);
		else if (op_flags(op) & FI_SEND && !op->err && !op->received)
			check_not_lost(op);
	}
	for (int i = 0; i < ACTORS; i++) {
		for (int j = 0; j < ACTORS && model.actors[i]; j++)
			model.actors[i]->unsettled[j] = !model.actors[j];
	}
}
