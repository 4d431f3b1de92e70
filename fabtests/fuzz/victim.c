/* SPDX-License-Identifier: BSD-2-Clause */
#include "victim.h"

#include "../unit/model/directed.h"

#define VICTIM 0
#define FRIEND 1
#define FRIEND_TAG (TAGS + 1)
/* The victim numbers its connections from one, and this is its first. */
#define FRIEND_CONN_ID 1
#define REGION_SIZE 512
#define OPTIONS                                                           \
	(OPTION_VERBS | OPTION_UNLOCKED | OPTION_SELECTIVE | OPTION_SRX | \
	 OPTION_SLEEPS | OPTION_NEVER_FLUSHES | OPTION_SHORT_QUEUE |      \
	 OPTION_REGISTERS | OPTION_BY_WRITE)

static struct world world;
static struct {
	char *memory;
	struct fid_mr *mr;
} regions[2];

static bool is_healthy(const struct op *op)
{
	return op->tag == FRIEND_TAG;
}

/* What the stranger sends may be anything, but must lie within the buffer. */
static void judge(struct op *op, const struct fi_cq_err_entry *entry)
{
	uintptr_t offset = op->kind == OP_MULTI_RECV && entry->len ?
				   (uintptr_t)entry->buf - (uintptr_t)op->buf :
				   0;

	if (is_healthy(op)) {
		OP_CHECK(op, !op->err, "the healthy connection has suffered");
		rdm_judge(op, entry);
	} else if (op->peeking) {
		op->claimed = !op->err;
	} else if (op_receives(op)) {
		OP_CHECK(op,
			 offset <= op->len && entry->len <= op->len - offset,
			 "it reports more than its buffer holds");
	}
	OP_CHECK(op, op->err != FI_ECANCELED || op->may_cancel || op->swept,
		 "FI_ECANCELED without a cancel or a close");
	OP_CHECK(op,
		 !op->err || op->mr || op->kind == OP_MULTI_RECV ||
			 !sp_exposes(op->buf, op->len),
		 "reported while a peer's key still opens its buffer");
}

void victim_progress(void)
{
	do {
		/* The layer looks for events once in a millisecond. */
		model_advance(1);
		model_progress();
	} while (stranger_poll() || sp_move_all());
}

static void post_healthy(unsigned int slot, enum op_kind kind, size_t len)
{
	static const uint64_t flags = FI_COMPLETION;
	struct op *op = rdm_create(model.actors[slot], kind, len);

	op->peer = !slot;
	op->tag = FRIEND_TAG;
	for (int tries = 0; op_post(op, &flags); tries++) {
		OP_CHECK(op, tries < 8, "the healthy peer cannot be reached");
		victim_progress();
	}
}

/* On the heap, where the sanitizer guards both ends. */
static void open_region(bool guarded)
{
	regions[guarded].memory = calloc(1, REGION_SIZE);
	FT_OK(fi_mr_reg(model.sites->domain, regions[guarded].memory,
			REGION_SIZE,
			FI_REMOTE_READ | (guarded ? 0 : FI_REMOTE_WRITE), 0,
			MOST_OPS + guarded, 0, &regions[guarded].mr, NULL));
}

struct fi_rma_iov victim_region(bool guarded)
{
	return (struct fi_rma_iov){ has_option(OPTION_VERBS) ?
					    (uintptr_t)regions[guarded].memory :
					    0,
				    REGION_SIZE,
				    fi_mr_key(regions[guarded].mr) };
}

bool victim_is_healthy_id(uint64_t conn_id)
{
	return conn_id == FRIEND_CONN_ID;
}

/* So that libFuzzer knows the layer's counters before its first run. */
int LLVMFuzzerInitialize(int *argc settle_unused, char ***argv settle_unused)
{
	model_prepare();
	return 0;
}

void victim_begin(struct fuzz_input *input)
{
	static struct sequence sequence = { .world = &world };
	uint16_t options;

	world = rdm_world;
	world.judge = judge;
	fuzz_take(input, &options, sizeof(options));
	sequence.options = options & OPTIONS;
	model_begin(&sequence);
	then("open,open.1");
	close_for_sure(model.sites->mr);
	model.sites->mr = NULL;
	open_region(false);
	open_region(true);
	stranger_open();
	/* Each of these waits for its other half until the end. */
	post_healthy(VICTIM, OP_TSEND, RECEIVE_SIZE);
	post_healthy(VICTIM, OP_TRECV, RECEIVE_SIZE);
	victim_progress();
}

static void finish_healthy(void)
{
	static const size_t sizes[] = { RECEIVE_SIZE, SEGMENTED_LIMIT, 16 };
	struct op *op;

	post_healthy(FRIEND, OP_TRECV, RECEIVE_SIZE);
	for (size_t i = 0; i < FT_COUNT(sizes); i++) {
		post_healthy(FRIEND, OP_TSEND, sizes[i]);
		victim_progress();
		if (i)
			post_healthy(VICTIM, OP_TRECV, RECEIVE_SIZE);
	}
	victim_progress();
	for_each_op(op) OP_CHECK(op, !is_healthy(op) || op->reported,
				 "the healthy connection is stuck");
}

void victim_end(void)
{
	victim_progress();
	finish_healthy();
	world.close_all();
	stranger_close();
	for (size_t i = 0; i < REGION_SIZE; i++)
		FUZZ_CHECK(!regions[true].memory[i]);
	for (size_t i = 0; i < FT_COUNT(regions); i++) {
		close_for_sure(regions[i].mr);
		free(regions[i].memory);
	}
	model_end();
}

static void transmit(unsigned int which, unsigned int size)
{
	static const enum op_kind kinds[] = { OP_SEND, OP_TSEND,  OP_WRITE,
					      OP_READ, OP_ATOMIC, OP_FETCH };
	enum op_kind kind = kinds[(which & 7) % FT_COUNT(kinds)];
	bool atomic = kind == OP_ATOMIC || kind == OP_FETCH;
	uint64_t flags = FI_COMPLETION | (which & 8 ? FI_DELIVERY_COMPLETE : 0);
	struct op *op = rdm_create(model.actors[VICTIM], kind,
				   atomic ? sizeof(uint64_t) : 12 * (size + 1));

	op->peer = STRANGER;
	op->in_pieces = which & 16;
	op_post(op, atomic || which & 32 ? NULL : &flags);
}

/* Small buffers too, so that messages are truncated. */
static void receive(unsigned int how, unsigned int size)
{
	static const uint64_t flags = FI_COMPLETION;
	unsigned int tag = how & 3;
	enum op_kind kind = tag ? OP_TRECV : OP_RECV;
	struct op *op = rdm_create(
		model.actors[VICTIM], tag > TAGS ? OP_MULTI_RECV : kind,
		tag > TAGS ? RECEIVE_SIZE + 12 * size : 12 * size);

	op->tag = tag > TAGS ? 0 : tag;
	op->peer = how & 4 ? STRANGER : ANYONE;
	op->in_pieces = how & 8 && tag <= TAGS;
	FT_OK(op_post(op, &flags));
}

static void cancel(unsigned int index)
{
	struct op *op = model.ops[index % model.op_count];

	if (is_healthy(op) || !op_pending(op))
		return;
	op->canceled = op->may_cancel = true;
	FT_OK(fi_cancel(&op->owner->ep->fid, op));
}

void victim_act(struct fuzz_input *input)
{
	unsigned int action = fuzz_byte(input), a = fuzz_byte(input),
		     b = fuzz_byte(input);
	char step[32];

	switch (action % 10) {
	case 0:
		victim_progress();
		return;
	case 1:
		transmit(a, b);
		return;
	case 2:
		receive(a, b);
		return;
	case 3:
		cancel(a);
		return;
	case 4:
		stranger_poll();
		return;
	case 5:
		snprintf(step, sizeof(step), "time.%u", a);
		break;
	case 6:
		snprintf(step, sizeof(step), "move.%u.%u", a, b);
		break;
	case 7:
		snprintf(step, sizeof(step), "read.0.0.%u,counts", a);
		break;
	case 8:
		snprintf(step, sizeof(step), a & 1 ? "claim" : "peek");
		break;
	default:
		snprintf(step, sizeof(step), "disconnect.%u", STRANGER);
	}
	then(step);
}
