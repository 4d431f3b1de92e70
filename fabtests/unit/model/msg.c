/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Connected endpoints directly over a provider that misbehaves. The model sees
 * each entry that the provider writes, so it knows each operation's result.
 */
#include "msg.h"

#define SRX ACTORS

static void begin(void)
{
	model.options &= ~OPTION_REGISTERS;
	model.options |= OPTION_ONE_DOMAIN;
	if (has_option(OPTION_VERBS))
		model.options &= ~OPTION_COUNTER;
	msg_start_script();
}

static bool open_srx(struct site *site)
{
	struct fid_ep *srx;

	if (model.actors[SRX])
		return true;
	if (!TRY(fi_srx_context(site->domain, site->info->rx_attr, &srx, NULL)))
		return false;
	actor_adopt(site, SRX, srx)->core = sp_newest();
	return true;
}

static bool bind_srx(struct actor *actor)
{
	return !has_option(OPTION_SRX) ||
	       (open_srx(actor->site) &&
		TRY(fi_ep_bind(actor->ep, &model.actors[SRX]->ep->fid, 0)));
}

static void open_one(unsigned int slot, unsigned int queues,
		     unsigned int c settle_unused)
{
	struct site *site = site_get(0);
	struct actor *actor;
	struct fid_ep *ep;

	slot %= ACTORS;
	if (!site || model.actors[slot] ||
	    !TRY(fi_endpoint(site->domain, site->info, &ep, NULL)))
		return;
	actor = actor_adopt(site, slot, ep);
	actor->core = sp_newest();
	if (TRY(fi_ep_bind(ep, &site->eq->fid, 0)) &&
	    actor_bind(actor, queues) && bind_srx(actor) && TRY(fi_enable(ep)))
		return;
	while (!actor_close(actor))
		continue;
}

/* Bit 0 of `how` picks the call, and bit 1 makes it a burst. */
static void post(unsigned int slot, unsigned int kind, unsigned int how)
{
	static const uint64_t flags = FI_COMPLETION;
	struct actor *actor = model.actors[slot % ACTORS];
	unsigned int count = how == 7 ? 40 : 1;
	struct op *op;

	kind %= OP_TRECV + 1;
	if (actor && kind >= OP_RECV && has_option(OPTION_SRX))
		actor = model.actors[SRX];
	while (actor && count-- && (op = op_create(actor, kind, MESSAGE))) {
		ssize_t ret;

		op->tag = op_tagged(op) ? op->id + 1 : 0;
		ret = op_post(op, how & 1 ? &flags : NULL);
		op->silent &= !has_option(OPTION_VERBS) || !op_receives(op);
		if (ret != -FI_EAGAIN || !has_option(OPTION_SHORT_QUEUE))
			model_allows(ret, "a post");
	}
}

static void note_event(const struct fid *fid)
{
	for (int i = 0; i < ACTORS; i++) {
		if (model.actors[i] && &model.actors[i]->ep->fid == fid) {
			FT_EQ(++model.actors[i]->shutdown_events, 1);
			return;
		}
	}
	FT_FAIL("an event names %p, which is no open endpoint", (void *)fid);
}

static void read_events(unsigned int a settle_unused,
			unsigned int b settle_unused,
			unsigned int c settle_unused)
{
	struct fi_eq_cm_entry entry;
	uint32_t type;
	ssize_t ret;

	if (!model.sites->ready)
		return;
	while ((ret = fi_eq_read(model.sites->eq, &type, &entry, sizeof(entry),
				 0)) > 0) {
		FT_EQ(type, FI_SHUTDOWN);
		note_event(entry.fid);
	}
	if (ret != -FI_EAGAIN)
		model_allows(ret, "fi_eq_read");
}

static void shut_down(unsigned int slot, unsigned int b settle_unused,
		      unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op;

	if (!actor)
		return;
	actor->may_stop = true;
	if (!TRY(fi_shutdown(actor->ep, 0)))
		return;
	actor->stopped_by_application = true;
	for_each_op(op) op->due |= op->owner == actor;
}

static void disconnect(unsigned int slot, unsigned int b settle_unused,
		       unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];

	if (!actor)
		return;
	actor->may_stop = true;
	FT_OK(actor->extension->disconnect(actor->ep, FI_ADDR_UNSPEC));
}

static void close_one(unsigned int slot, unsigned int closing,
		      unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % (ACTORS + 1)];

	if (!actor)
		return;
	sp_script.closing = closing % SP_CLOSINGS;
	if (actor->slot == SRX &&
	    (model.actors[0] || model.actors[1] || model.actors[2]))
		FT_EQ(fi_close(&actor->ep->fid), -FI_EBUSY);
	else
		actor_close(actor);
}

static void close_all(void)
{
	for (unsigned int slot = 0; slot <= SRX; slot++) {
		while (model.actors[slot])
			close_one(slot, SP_CLOSE_FORGETS, 0);
	}
}

/* A failed read can hide that a cancelled operation has already finished. */
static bool may_stop(const struct actor *actor)
{
	return actor->may_stop || sp_script.fault.hits;
}

static void judge(struct op *op, const struct fi_cq_err_entry *entry)
{
	bool ours = op->err == FI_ECANCELED || op->err == FI_ETIMEDOUT;

	if (!op->err && !has_option(OPTION_CONTEXT_FORMAT))
		OP_CHECK(op,
			 entry->flags == op_flags(op) && entry->tag == op->tag,
			 "the entry was altered");
	if (op->err == op->below)
		return;
	OP_CHECK(op, ours, "that is not what the provider said");
	if (op->below == NO_RESULT)
		OP_CHECK(op, op->due || may_stop(op->owner),
			 "ended without cause");
	else if (!model_faulted())
		OP_CHECK(op, op->below && (op->may_cancel || op->may_expire),
			 "the provider's result was replaced");
}

static void overdue(struct op *op)
{
	op->owner->may_stop |= op->below == NO_RESULT || model_faulted();
}

static void after_step(void)
{
	for (int i = 0; i < ACTORS; i++) {
		struct actor *actor = model.actors[i];

		if (actor && actor->core->stopped && !may_stop(actor) &&
		    !has_option(OPTION_SMALL_CQ))
			FT_FAIL("endpoint %d was cut without cause", i);
	}
}

static void settled(void)
{
	struct op *op;

	for_each_op(op)
	{
		if (!op_pending(op) || op->below != NO_RESULT)
			continue;
		OP_CHECK(op, !op->owner->deadline || op_receives(op),
			 "pending past its deadline");
		OP_CHECK(op, !op->owner->stopped_by_application,
			 "pending after fi_shutdown");
		if (op->dropped || has_option(OPTION_SMALL_CQ))
			continue;
		OP_CHECK(op, !op->canceled, "pending after fi_cancel");
		OP_CHECK(op, !op->owner->lost_peer, "pending without a peer");
	}
	read_events(0, 0, 0);
	for (int i = 0; i < ACTORS && !has_option(OPTION_SMALL_CQ); i++) {
		struct actor *actor = model.actors[i];

		if (actor && actor->core->stopped &&
		    !actor->stopped_by_application)
			FT_EQ(actor->shutdown_events, 1);
	}
}

static const struct verb verbs[] = {
	{ "open", open_one, 6, { ACTORS, 4 } },
	{ "post", post, HEAVIEST_VERB, { ACTORS, OP_TRECV + 1, 8 } },
	{ "complete", msg_complete, 24, { ACTORS, 6, 6 } },
	{ "complete_many", msg_complete_many, 2, { ACTORS, 4 } },
	{ "drop", msg_drop, 2, { ACTORS, 6 } },
	{ "repeat", msg_repeat, 4, { REMEMBERED, 2 } },
	{ "stray", msg_stray, 3, { ACTORS, 5, 2 } },
	{ "in_post", msg_complete_in_post, 1, { 3 } },
	{ "flush", msg_flush, 3, { ACTORS } },
	{ "lose", msg_lose_peer, 1, { ACTORS } },
	{ "events", read_events, 2, { 0 } },
	{ "shutdown", shut_down, 1, { ACTORS } },
	{ "disconnect", disconnect, 1, { ACTORS } },
	{ "close", close_one, 4, { ACTORS + 1, SP_CLOSINGS } },
};

const struct world msg_world = {
	.name = "msg",
	.type = FI_EP_MSG,
	.verbs = verbs,
	.verb_count = FT_COUNT(verbs),
	.begin = begin,
	.judge = judge,
	.overdue = overdue,
	.after_step = after_step,
	.settled = settled,
	.close_all = close_all,
};
