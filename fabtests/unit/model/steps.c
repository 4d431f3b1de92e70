/* SPDX-License-Identifier: BSD-2-Clause */
/* The steps that every world has. */
#include <limits.h>

#include "model.h"

#define TICK 100
/* After a burst a reader skips 255 looks at the clock. Then the timers run. */
#define QUIET_TICKS (256 + 150)
#define KEEPALIVE_TICKS 100
#define FOR_EVER 0

static void settle(unsigned int a settle_unused, unsigned int b settle_unused,
		   unsigned int c settle_unused)
{
	for (int quiet = 0; quiet < QUIET_TICKS; quiet++) {
		model_advance(TICK);
		if (quiet == KEEPALIVE_TICKS)
			sp_time_out();
		if (model_progress())
			quiet = 0;
	}
	model_drain();
	if (!host_shortage.count && !sp_script.fault.count)
		model.world->settled();
}

static void pass_time(unsigned int span, unsigned int b settle_unused,
		      unsigned int c settle_unused)
{
	static const unsigned int spans[] = {
		1, 11, 100, 260, 1000, CANCEL_GRACE - 1, CANCEL_GRACE, 11000
	};

	model_advance(spans[span % FT_COUNT(spans)]);
}

static void read_some(unsigned int site, unsigned int cq, unsigned int size)
{
	static const size_t counts[] = { 1, 2, 0, 40 };
	struct reader *reader = &model.sites[site % ACTORS].readers[cq % CQS];

	if (!reader->cq)
		reader = model.sites[site % ACTORS].readers;
	if (!reader->cq)
		reader = model.sites->readers;
	if (reader->cq)
		reader_read(reader, counts[size % FT_COUNT(counts)]);
}

static void drain(unsigned int a settle_unused, unsigned int b settle_unused,
		  unsigned int c settle_unused)
{
	model_drain();
}

static void note_cancel(struct op *op)
{
	if (!op->may_cancel)
		op->canceled_at = host_now();
	op->may_cancel = true;
}

/* Counts back from the newest operation that is unreported. */
static void cancel(unsigned int back, unsigned int b settle_unused,
		   unsigned int c settle_unused)
{
	struct op *op = NULL;
	ssize_t ret;

	for (unsigned int i = model.op_count, seen = 0; i-- && seen <= back;) {
		if (op_pending(model.ops[i])) {
			op = model.ops[i];
			seen++;
		}
	}
	if (!op)
		return;
	ret = fi_cancel(&op->owner->ep->fid, op);
	if ((ret == -FI_ENOSYS && op->owner->slot == ACTORS) ||
	    !model_allows(ret, "fi_cancel"))
		return;
	note_cancel(op);
	op->canceled = true;
}

static void cancel_all(unsigned int slot, unsigned int b settle_unused,
		       unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op;

	if (!actor)
		return;
	TRY(actor->extension->cancel_all(actor->ep));
	for_each_op(op)
	{
		if (op->owner == actor)
			note_cancel(op);
	}
}

static void set_deadline(unsigned int slot, unsigned int length,
			 unsigned int c settle_unused)
{
	static const uint64_t lengths[] = { 1000, 100, 3000, 0 };
	struct actor *actor = model.actors[slot % ACTORS];

	if (!actor)
		return;
	actor->deadline = lengths[length % FT_COUNT(lengths)];
	model_mark_overdue();
	FT_OK(actor->extension->set_deadline(actor->ep, actor->deadline));
}

static void check_counts(unsigned int slot, unsigned int b settle_unused,
			 unsigned int c settle_unused)
{
	if (model.actors[slot % (ACTORS + 1)])
		actor_check_counts(model.actors[slot % (ACTORS + 1)]);
}

/* After `skip` more allocations of the layer's, `count` of them fail. */
static void starve(unsigned int skip, unsigned int count, unsigned int mappings)
{
	host_mappings_count = mappings;
	host_shortage.skip = skip;
	host_shortage.count = count == FOR_EVER ? UINT_MAX : count;
}

/* One call of the provider's fails: of one kind, or with 0 of any. */
static void refuse(unsigned int skip, unsigned int kind, unsigned int code)
{
	static const int codes[] = { -FI_EIO, -FI_EAGAIN, FI_EAGAIN };

	sp_script.fault.skip = skip;
	sp_script.fault.count = 1;
	sp_script.failing_calls = kind ? 1U << (kind - 1) % SP_CALLS : ~0U;
	sp_script.failure = -FI_EIO;
	if (sp_script.failing_calls == 1U << SP_POST)
		sp_script.failure =
			codes[code % (model.world == &msg_world ? 3 : 2)];
	/* Nobody could repeat the close of an RDM endpoint's own queues. */
	if (model.world->type == FI_EP_RDM)
		sp_script.failing_calls &= ~(1U << SP_CLOSE);
}

const struct verb common_verbs[] = {
	{ "read", read_some, 16, { ACTORS, CQS, 4 } },
	{ "drain", drain, 6, { 0 } },
	{ "time", pass_time, 10, { 8 } },
	{ "settle", settle, 1, { 0 } },
	{ "cancel", cancel, 8, { 8 } },
	{ "cancel_all", cancel_all, 1, { ACTORS } },
	{ "deadline", set_deadline, 1, { ACTORS, 4 } },
	{ "counts", check_counts, 2, { ACTORS + 1 } },
	{ "starve", starve, 1, { 8, 4 } },
	{ "refuse", refuse, 1, { 4, SP_CALLS + 1, 3 } },
};
const size_t common_verb_count = FT_COUNT(common_verbs);
