/* SPDX-License-Identifier: BSD-2-Clause */
/* The MSG world's steps that the provider takes. */
#include "msg.h"

/* The provider's last entries, to repeat. */
static struct {
	struct sp_queue *cq;
	struct sp_entry entry;
} history[REMEMBERED];
static unsigned int history_count;

static void completed(const void *buf, int err)
{
	struct op *op = op_of_buffer(buf);

	if (op && !op->due) {
		op->below = err;
		op->due = true;
	}
}

void msg_start_script(void)
{
	sp_script.completed = completed;
	sp_script.cq_slots = has_option(OPTION_SMALL_CQ) ? 6 : 0;
	history_count = 0;
}

static struct sp_work *choose_work(struct sp_ep *core, unsigned int which)
{
	struct sp_ep *receiver = core->srx ? core->srx : core;

	if (core->stopped)
		return NULL;
	return sp_nth(which & 1 ? &receiver->receives : &core->sends,
		      which >> 1);
}

static void remember(struct sp_ep *core, const struct sp_work *work)
{
	unsigned int at = history_count++ % REMEMBERED;

	history[at].cq = work->flags & FI_RECV ? core->rx_cq : core->tx_cq;
	history[at].entry = (struct sp_entry){
		.entry = { .op_context = work->context, .flags = work->flags },
	};
}

/* Bit 0 of `which` picks the direction, and the rest how far out of order. */
void msg_complete(unsigned int slot, unsigned int which, unsigned int result)
{
	struct actor *actor = model.actors[slot % ACTORS];
	struct sp_work *work = actor ? choose_work(actor->core, which) : NULL;
	int err = result == 1 ? FI_EIO : 0;
	struct op *op;

	if (!work)
		return;
	op = op_of_buffer(work->iov->iov_base);
	if (result == 2 && op_receives(op))
		err = FI_ETRUNC;
	remember(actor->core, work);
	sp_complete(actor->core, work, err, err, MESSAGE);
	/* An overrun took it, so a repeat would be its first entry. */
	if (op->below == NO_RESULT) {
		history[--history_count % REMEMBERED].cq = NULL;
		op->dropped = true;
	}
}

void msg_complete_many(unsigned int slot, unsigned int which,
		       unsigned int c settle_unused)
{
	for (int i = 0; i < 40; i++)
		msg_complete(slot, which, 0);
}

void msg_drop(unsigned int slot, unsigned int which,
	      unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];
	struct sp_work *work = actor ? choose_work(actor->core, which) : NULL;

	if (work) {
		op_of_buffer(work->iov->iov_base)->dropped = true;
		sp_drop(actor->core, work);
	}
}

void msg_repeat(unsigned int back, unsigned int as_error,
		unsigned int c settle_unused)
{
	unsigned int at = (history_count - 1 - back) % REMEMBERED;

	if (back >= history_count || !history[at].cq)
		return;
	history[at].entry.err = as_error ? FI_EIO : 0;
	sp_cq_write(history[at].cq, &history[at].entry);
}

/* A provider's own buffer, the application's context, and plain nonsense. */
void msg_stray(unsigned int slot, unsigned int which, unsigned int as_error)
{
	struct actor *actor = model.actors[slot % ACTORS];
	void *contexts[] = { NULL, history,
			     model.op_count ? model.ops[0] : NULL,
			     (void *)UINTPTR_MAX, (void *)0x5555555500000005 };
	struct sp_entry entry = {
		.entry = { .op_context = contexts[which % FT_COUNT(contexts)],
			   .flags = FI_MSG | FI_RECV },
		.err = as_error ? FI_EIO : 0,
	};

	if (!actor)
		return;
	model.strays++;
	sp_cq_write(actor->core->rx_cq, &entry);
}

void msg_complete_in_post(unsigned int off, unsigned int b settle_unused,
			  unsigned int c settle_unused)
{
	sp_script.completes_in_post = !off;
}

void msg_flush(unsigned int slot, unsigned int b settle_unused,
	       unsigned int c settle_unused)
{
	if (model.actors[slot % ACTORS])
		sp_flush_one(model.actors[slot % ACTORS]->core);
}

void msg_lose_peer(unsigned int slot, unsigned int b settle_unused,
		   unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];

	if (!actor)
		return;
	actor->may_stop = actor->lost_peer = true;
	sp_hear_shutdown(actor->core);
	sp_move(actor->core, SP_MOVE_EVENT);
}
