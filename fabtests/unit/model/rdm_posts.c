/* SPDX-License-Identifier: BSD-2-Clause */
/* The RDM world's steps that post operations. */
#include "rdm.h"

#define PEEKED_TAG TAGS
/* Long enough to find out that a host is silent. */
#define PATIENT_TRIES 400

struct op *rdm_create(struct actor *actor, enum op_kind kind, size_t len)
{
	const uint64_t access =
		FI_SEND | FI_RECV | FI_READ | FI_WRITE | FI_REMOTE_READ;
	struct op *op = op_create(actor, kind, len);

	if (!op || !has_option(OPTION_REGISTERS))
		return op;
	if (TRY(fi_mr_reg(actor->site->domain, op->buf, len, access, 0, op->id,
			  0, &op->mr, NULL)))
		return op;
	return NULL;
}

static bool has_credits(const struct actor *actor)
{
	unsigned int pending = 0;
	struct op *op;

	for_each_op(op) pending +=
		op->owner == actor && op_pending(op) && !op_receives(op);
	return pending < 16 && !has_option(OPTION_NEVER_FLUSHES);
}

/* A patient sender drives progress, and must get through to a live peer. */
static void transmit(struct op *op, bool plainly, bool patient)
{
	static const uint64_t flags = FI_COMPLETION;
	struct actor *actor = op->owner;
	bool reachable = model.actors[op->peer];
	ssize_t ret;

	for (int tries = patient && reachable ? PATIENT_TRIES : 1;; tries--) {
		ret = op_post(op, plainly ? NULL : &flags);
		if (!ret || tries == 1)
			break;
		if (tries == PATIENT_TRIES / 2)
			sp_time_out();
		model_progress();
		model_advance(tries > PATIENT_TRIES - 8 ? 11 : 100);
	}
	if (!ret) {
		actor->connected[op->peer] = !actor->unsettled[op->peer];
		return;
	}
	if (!reachable)
		rdm_trouble(actor, op->peer);
	if (ret != -FI_EAGAIN && !actor->troubled[op->peer])
		model_allows(ret, "a post");
	OP_CHECK(op,
		 !patient || !reachable || model_faulted() ||
			 !has_credits(actor),
		 "a live peer cannot be reached");
}

static struct op *create_for_pair(unsigned int pair, enum op_kind kind,
				  size_t len)
{
	struct actor *actor = model.actors[pair / ACTORS % ACTORS];
	struct op *op = actor ? rdm_create(actor, kind, len) : NULL;

	if (op)
		op->peer = pair % ACTORS;
	return op;
}

/* `pair` is 3 * sender + receiver. `how` is the tag, call and patience. */
void rdm_send_message(unsigned int pair, unsigned int size, unsigned int how)
{
	static const size_t sizes[] = { 16, 200, 700, 3000, 3000, 2000 };
	unsigned int tag = how % (TAGS + 1);
	struct op *op = create_for_pair(pair, tag ? OP_TSEND : OP_SEND,
					sizes[size % FT_COUNT(sizes)]);

	if (!op)
		return;
	op->tag = tag;
	op->in_pieces = size == 4;
	how /= TAGS + 1;
	transmit(op, how & 1, how < 4);
}

void rdm_access_memory(unsigned int pair, unsigned int which, unsigned int how)
{
	static const enum op_kind kinds[] = { OP_WRITE, OP_READ, OP_ATOMIC,
					      OP_FETCH };
	enum op_kind kind = kinds[which % FT_COUNT(kinds)];
	bool atomic = kind == OP_ATOMIC || kind == OP_FETCH;
	struct op *op;

	if (!model.sites[has_option(OPTION_ONE_DOMAIN) ? 0 : pair % ACTORS]
		     .ready)
		return;
	op = create_for_pair(pair, kind, atomic ? sizeof(uint64_t) : 200);
	if (op)
		transmit(op, atomic || how & 1, how < 4);
}

void rdm_receive(unsigned int slot, unsigned int source, unsigned int how)
{
	static const uint64_t flags = FI_COMPLETION;
	struct actor *actor = model.actors[slot % ACTORS];
	unsigned int tag = how % (TAGS + 1);
	struct op *op = actor ? rdm_create(actor, tag ? OP_TRECV : OP_RECV,
					   RECEIVE_SIZE) :
				NULL;
	ssize_t ret;

	if (!op)
		return;
	op->tag = tag;
	op->peer = settle_min(source, ANYONE);
	ret = op_post(op, how > TAGS ? NULL : &flags);
	model_allows(ret, "a receive");
}

/* Claims a message that has arrived. rdm_take_claimed() receives it later. */
void rdm_peek(unsigned int slot, unsigned int b settle_unused,
	      unsigned int c settle_unused)
{
	static const uint64_t flags = FI_COMPLETION | FI_PEEK | FI_CLAIM;
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op =
		actor ? rdm_create(actor, OP_TRECV, RECEIVE_SIZE) : NULL;

	if (!op)
		return;
	op->tag = PEEKED_TAG;
	op->peeked = op->peeking = true;
	model_allows(op_post(op, &flags), "a peek");
}

void rdm_take_claimed(unsigned int a settle_unused,
		      unsigned int b settle_unused,
		      unsigned int c settle_unused)
{
	static const uint64_t flags = FI_COMPLETION | FI_CLAIM;
	struct op *op;

	for_each_op(op)
	{
		if (op->claimed && op->owner->ep) {
			op->canceled = op->may_cancel = false;
			op->err = NO_RESULT;
			op->claimed =
				!model_allows(op_post(op, &flags), "a claim");
			return;
		}
	}
}

void rdm_receive_many(unsigned int slot, unsigned int b settle_unused,
		      unsigned int c settle_unused)
{
	static const uint64_t flags = FI_COMPLETION;
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op =
		actor ? rdm_create(actor, OP_MULTI_RECV, 2 * RECEIVE_SIZE) :
			NULL;

	if (op)
		model_allows(op_post(op, &flags), "a multi-receive");
}
