/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Three RDM endpoints that exchange checked data, while the script
 * delays the network, and kills and restarts them.
 */
#include "rdm.h"

enum death {
	/* Its peers hear of it before anything else. */
	DEATH_CRASH,
	DEATH_ORDERLY,
	/* They never hear of it. */
	DEATH_SILENT,
	DEATHS
};

/* A cancelled message may go out from a copy, which starts with its id too. */
static void fetched(const void *buf)
{
	struct op *op = op_of_buffer(buf);
	unsigned int id;

	memcpy(&id, buf, sizeof(id));
	if (!op && id < model.op_count &&
	    (model.ops[id]->may_cancel || model.ops[id]->may_expire))
		op = model.ops[id];
	if (op)
		op->fetched = true;
}

static void set_switch(const char *name, enum sequence_option option)
{
	FT_OK(setenv(name, has_option(option) ? "1" : "0", 1));
}

static void begin(void)
{
	model.options &= ~(OPTION_SMALL_CQ | OPTION_CONTEXT_FORMAT);
	if (!has_option(OPTION_VERBS))
		model.options &= ~(OPTION_REGISTERS | OPTION_NEVER_FLUSHES);
	set_switch("FI_OFI_RXM_USE_SRX", OPTION_SRX);
	set_switch("FI_OFI_RXM_USE_RNDV_WRITE", OPTION_BY_WRITE);
	sp_script.fetched = fetched;
	sp_script.hides_hellos = has_option(OPTION_NO_SESSIONS);
}

struct sockaddr_in rdm_name_of(unsigned int slot)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(FIRST_PORT + slot),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
}

static bool open_av(struct site *site)
{
	struct fi_av_attr attr = { .type = FI_AV_TABLE, .count = ACTORS };
	struct sockaddr_in names[ACTORS];
	int ret;

	if (site->av)
		return true;
	if (!TRY(fi_av_open(site->domain, &attr, &site->av, NULL))) {
		site->av = NULL;
		return false;
	}
	for (unsigned int i = 0; i < ACTORS; i++)
		names[i] = rdm_name_of(i);
	ret = fi_av_insert(site->av, names, ACTORS, NULL, 0, NULL);
	if (ret == ACTORS ||
	    model_allows(ret < 0 ? ret : -FI_ENOMEM, "fi_av_insert"))
		return true;
	close_for_sure(site->av);
	site->av = NULL;
	return false;
}

static bool set_up(struct actor *actor, unsigned int queues)
{
	struct sockaddr_in name = rdm_name_of(actor->slot);
	size_t least = RECEIVE_SIZE;
	struct fid_ep *ep = actor->ep;

	return TRY(fi_ep_bind(ep, &actor->site->av->fid, 0)) &&
	       actor_bind(actor, queues) &&
	       TRY(fi_setname(&ep->fid, &name, sizeof(name))) &&
	       TRY(fi_setopt(&ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV,
			     &least, sizeof(least))) &&
	       TRY(fi_enable(ep));
}

static void open_one(unsigned int slot, unsigned int queues,
		     unsigned int process)
{
	struct site *site =
		site_get(has_option(OPTION_ONE_DOMAIN) ? 0 : slot % ACTORS);
	struct actor *actor;
	struct fid_ep *ep;

	slot %= ACTORS;
	sp_script.process = (char)process;
	if (!site || model.actors[slot] || !open_av(site) ||
	    !TRY(fi_endpoint(site->domain, site->info, &ep, NULL)))
		return;
	actor = actor_adopt(site, slot, ep);
	/* A peer may still be tearing down its connection to the last one. */
	for (int i = 0; i < ACTORS; i++) {
		actor->troubled[i] =
			!model.actors[i] || model.actors[i]->troubled[slot];
		actor->unsettled[i] = actor->troubled[i];
	}
	if (!set_up(actor, queues))
		FT_CHECK(actor_close(actor));
}

static bool move_from(unsigned int first, enum sp_move kind,
		      unsigned int repeats)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (first) {
			first--;
		} else if (sp_move(ep, kind)) {
			while (repeats--)
				sp_move(ep, kind);
			return true;
		}
	}
	return false;
}

/* The first core endpoint that can make that move does, counting from `which`.
 */
static void move(unsigned int which, unsigned int kind, unsigned int repeats)
{
	unsigned int count = 0;

	for (struct settle_list *at = sp_endpoints.next; at != &sp_endpoints;
	     at = at->next)
		count++;
	if (count && !move_from(which % count, kind % SP_MOVES, repeats))
		move_from(0, kind % SP_MOVES, repeats);
}

static void move_all(unsigned int a settle_unused, unsigned int b settle_unused,
		     unsigned int c settle_unused)
{
	sp_move_all();
}

static void progress(unsigned int a settle_unused, unsigned int b settle_unused,
		     unsigned int c settle_unused)
{
	model_progress();
}

static void disconnect(unsigned int pair, unsigned int b settle_unused,
		       unsigned int c settle_unused)
{
	struct actor *actor = model.actors[pair / ACTORS % ACTORS];

	if (!actor)
		return;
	rdm_trouble(actor, pair % ACTORS);
	TRY(actor->extension->disconnect(actor->ep, pair % ACTORS));
}

/* Counts the ends of connections round and round. Only a session survives it.
 */
static void break_link(unsigned int which, unsigned int how,
		       unsigned int c settle_unused)
{
	unsigned int count = 0;
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link)
		count += !!ep->peer;
	if (!count || has_option(OPTION_NO_SESSIONS))
		return;
	which %= count;
	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (ep->peer && !which--)
			model.breaks += sp_break(ep, how % SP_BREAKS);
	}
}

/* An endpoint's listener and connections share one event queue. */
static void cut_off(unsigned int slot, enum death death)
{
	struct sp_queue *eq = NULL;
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (ep->listening &&
		    ep->name.sin_port == rdm_name_of(slot).sin_port)
			eq = ep->eq;
	}
	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (!eq || ep->eq != eq)
			continue;
		if (death == DEATH_CRASH && ep->peer)
			sp_hear_shutdown(ep->peer);
		ep->isolated = true;
	}
}

static void close_one(unsigned int slot, unsigned int death,
		      unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];

	if (!actor)
		return;
	for (int i = 0; i < ACTORS; i++) {
		if (model.actors[i])
			model.actors[i]->troubled[actor->slot] =
				model.actors[i]->unsettled[actor->slot] = true;
	}
	if (death % DEATHS != DEATH_ORDERLY)
		cut_off(actor->slot, death % DEATHS);
	sp_script.flushes_when_polled = true;
	FT_CHECK(actor_close(actor));
	sp_script.flushes_when_polled = false;
}

static void close_all(void)
{
	for (unsigned int slot = 0; slot < ACTORS; slot++)
		close_one(slot, DEATH_ORDERLY, 0);
}

static const struct verb verbs[] = {
	{ "open", open_one, 4, { ACTORS, 4, 3 } },
	{ "send",
	  rdm_send_message,
	  HEAVIEST_VERB,
	  { ACTORS * ACTORS, 6, 6 * (TAGS + 1) } },
	{ "recv", rdm_receive, 24, { ACTORS, 2 * ACTORS, 2 * (TAGS + 1) } },
	{ "multi_recv", rdm_receive_many, 2, { ACTORS } },
	{ "peek", rdm_peek, 4, { ACTORS } },
	{ "claim", rdm_take_claimed, 4, { 0 } },
	{ "access", rdm_access_memory, 8, { ACTORS * ACTORS, 4, 6 } },
	{ "move", move, 24, { 16, SP_MOVES, 3 } },
	{ "move_all", move_all, 4, { 0 } },
	{ "progress", progress, 2, { 0 } },
	{ "disconnect", disconnect, 2, { ACTORS * ACTORS } },
	{ "close", close_one, 3, { ACTORS, DEATHS } },
	{ "break", break_link, 6, { 12, SP_BREAKS } },
};

const struct world rdm_world = {
	.name = "rdm",
	.type = FI_EP_RDM,
	.verbs = verbs,
	.verb_count = FT_COUNT(verbs),
	.begin = begin,
	.judge = rdm_judge,
	.overdue = rdm_overdue,
	.settled = rdm_settled,
	.close_all = close_all,
};
