/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Three RDM endpoints that exchange checked data through the real ofi_rxm,
 * while the script delays the network, and kills and restarts them.
 */
#include "model.h"

#define FIRST_PORT 7000
#define TAGS 2
#define RECEIVE_SIZE 4096
#define PEEKED_TAG TAGS
#define EAGER_LIMIT 256
#define SEGMENTED_LIMIT 2048
#define PATIENT_TRIES 100

enum death {
	/* Its peers hear of it before anything else. */
	DEATH_CRASH,
	DEATH_ORDERLY,
	/* They never hear of it. */
	DEATH_SILENT,
	DEATHS
};

static void fetched(const void *buf)
{
	struct op *op = op_of_buffer(buf);

	if (op)
		op->fetched = true;
}

static void begin(void)
{
	model.options &= ~(OPTION_SMALL_CQ | OPTION_CONTEXT_FORMAT);
	if (!has_option(OPTION_VERBS))
		model.options &= ~(OPTION_REGISTERS | OPTION_NEVER_FLUSHES);
	FT_OK(setenv("FI_OFI_RXM_USE_SRX", has_option(OPTION_SRX) ? "1" : "0",
		     1));
	sp_script.fetched = fetched;
}

static struct sockaddr_in name_of(unsigned int slot)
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
		names[i] = name_of(i);
	ret = fi_av_insert(site->av, names, ACTORS, NULL, 0, NULL);
	if (model_allows(ret == ACTORS ? 0 : ret, "fi_av_insert"))
		return true;
	close_for_sure(site->av);
	site->av = NULL;
	return false;
}

/* Short of memory, the layer may say that it covers only the close. */
static bool covers_peers(struct actor *actor)
{
	struct fi_settle_status status = { .size = sizeof(status) };

	FT_OK(actor->extension->status(actor->ep, &status));
	FT_CHECK(status.promises & FI_SETTLE_PEER_LOSS || host_shortage.hits);
	return status.promises & FI_SETTLE_PEER_LOSS;
}

static bool set_up(struct actor *actor, unsigned int queues)
{
	struct sockaddr_in name = name_of(actor->slot);
	size_t least = RECEIVE_SIZE;
	struct fid_ep *ep = actor->ep;

	return TRY(fi_ep_bind(ep, &actor->site->av->fid, 0)) &&
	       actor_bind(actor, queues) &&
	       TRY(fi_setname(&ep->fid, &name, sizeof(name))) &&
	       TRY(fi_setopt(&ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV,
			     &least, sizeof(least))) &&
	       TRY(fi_enable(ep)) && covers_peers(actor);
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

static void trouble_one_way(struct actor *actor, unsigned int peer)
{
	if (actor) {
		actor->troubled[peer] = actor->unsettled[peer] = true;
		actor->connected[peer] = false;
	}
}

static void trouble(struct actor *actor, unsigned int peer)
{
	trouble_one_way(actor, peer);
	trouble_one_way(model.actors[peer], actor->slot);
}

static void overdue(struct op *op)
{
	if (!op_receives(op))
		trouble(op->owner, op->peer);
}

static bool is_segmented(const struct op *op)
{
	return op->len > EAGER_LIMIT && op->len <= SEGMENTED_LIMIT;
}

static bool is_rendezvous(const struct op *op)
{
	return op_flags(op) & FI_SEND && op->len > SEGMENTED_LIMIT;
}

static struct op *create(struct actor *actor, enum op_kind kind, size_t len)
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
		model_progress();
		model_advance(tries > PATIENT_TRIES - 8 ? 11 : 100);
	}
	if (!ret) {
		actor->connected[op->peer] = !actor->unsettled[op->peer];
		return;
	}
	if (!reachable)
		trouble(actor, op->peer);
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
	bool to_itself = actor && actor->slot == pair % ACTORS;
	struct op *op;

	if (!actor || (to_itself && sp_script.fault.count))
		return NULL;
	model.has_loopback |= to_itself;
	op = create(actor, kind, len);
	if (op)
		op->peer = pair % ACTORS;
	return op;
}

/* `pair` is 3 * sender + receiver. `how` is the tag, call and patience. */
static void send_message(unsigned int pair, unsigned int size, unsigned int how)
{
	static const size_t sizes[] = { 16, 200, 700, 3000, 3000, 2000 };
	unsigned int tag = how % (TAGS + 1);
	struct op *op = create_for_pair(pair, tag ? OP_TSEND : OP_SEND,
					sizes[size % FT_COUNT(sizes)]);

	if (!op)
		return;
	/* rxm cannot deliver a segmented message that a peek has claimed. */
	op->tag = tag == PEEKED_TAG && is_segmented(op) ? tag - 1 : tag;
	op->in_pieces = size == 4;
	how /= TAGS + 1;
	transmit(op, how & 1, how < 4);
}

static void access_memory(unsigned int pair, unsigned int which,
			  unsigned int how)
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

/* From 2.1 rxm cannot withdraw a directed receive that has no tag. */
static void receive(unsigned int slot, unsigned int source, unsigned int how)
{
	static const uint64_t flags = FI_COMPLETION;
	struct actor *actor = model.actors[slot % ACTORS];
	unsigned int tag = how % (TAGS + 1);
	struct op *op =
		actor ? create(actor, tag ? OP_TRECV : OP_RECV, RECEIVE_SIZE) :
			NULL;
	ssize_t ret;

	if (!op)
		return;
	op->tag = tag;
	op->peer = tag ? settle_min(source, ANYONE) : ANYONE;
	ret = op_post(op, how > TAGS ? NULL : &flags);
	model_allows(ret, "a receive");
}

/* Claims a message that has arrived. take_claimed() receives it later. */
static void peek(unsigned int slot, unsigned int b settle_unused,
		 unsigned int c settle_unused)
{
	static const uint64_t flags = FI_COMPLETION | FI_PEEK | FI_CLAIM;
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op = actor ? create(actor, OP_TRECV, RECEIVE_SIZE) : NULL;

	if (!op)
		return;
	op->tag = PEEKED_TAG;
	op->peeked = op->peeking = true;
	model_allows(op_post(op, &flags), "a peek");
}

static void take_claimed(unsigned int a settle_unused,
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

static void receive_many(unsigned int slot, unsigned int b settle_unused,
			 unsigned int c settle_unused)
{
	static const uint64_t flags = FI_COMPLETION;
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op =
		actor ? create(actor, OP_MULTI_RECV, 2 * RECEIVE_SIZE) : NULL;

	if (op)
		model_allows(op_post(op, &flags), "a multi-receive");
}

/* Of the endpoints that can make that move, the chosen one does. */
static void move(unsigned int which, unsigned int kind, unsigned int repeats)
{
	struct settle_list *at = &sp_endpoints;
	size_t count = 0;

	for (at = at->next; at != &sp_endpoints; at = at->next)
		count++;
	for (size_t i = 0; i < which + count; i++) {
		struct sp_ep *ep;

		at = at->next == &sp_endpoints ? at->next->next : at->next;
		ep = settle_container(at, struct sp_ep, link);
		if (!count || i < which || !sp_move(ep, kind % SP_MOVES))
			continue;
		while (repeats--)
			sp_move(ep, kind % SP_MOVES);
		return;
	}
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
	trouble(actor, pair % ACTORS);
	FT_OK(actor->extension->disconnect(actor->ep, pair % ACTORS));
}

/* An rxm endpoint's listener and connections share one event queue. */
static void cut_off(unsigned int slot, enum death death)
{
	struct sp_queue *eq = NULL;
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (ep->listening &&
		    ep->name.sin_port == name_of(slot).sin_port)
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

static bool matches(const struct op *send, const struct op *receive)
{
	return op_flags(send) & FI_SEND && op_receives(receive) &&
	       send->tag == receive->tag &&
	       send->peer == receive->owner->slot &&
	       (receive->peer == ANYONE || receive->peer == send->owner->slot);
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
	for (size_t i = 0; i < len; i++)
		OP_CHECK(op, data[i] == op_pattern(id, i), "corrupt data");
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
		OP_CHECK(op, sum >= 1000 && sum < 1000 + MOST_OPS,
			 "it fetched a value that the target never had");
	else if (op->kind == OP_READ)
		OP_CHECK(op,
			 !memcmp(op->buf, op->owner->site->target.readable,
				 op->len),
			 "corrupt data");
	else if (is_rendezvous(op))
		OP_CHECK(op, op->fetched, "it succeeded, but nobody read it");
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

static void judge(struct op *op, const struct fi_cq_err_entry *entry)
{
	if (op->peeking && (!op->err || op->err == FI_ENOMSG)) {
		op->claimed = !op->err;
		return;
	}
	if (!op->err) {
		judge_success(op, entry);
		return;
	}
	OP_CHECK(op,
		 !sp_exposes(op->buf, op->len) || op_receives(op) ||
			 model_faulted(),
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

	for_each_op(op) OP_CHECK(
		send, !op_pending(op) || op->silent || !matches(send, op),
		"pending, though a receive matches it");
}

static void check_may_wait(const struct op *op)
{
	bool peer_is_gone = op->peer != ANYONE && !model.actors[op->peer];

	/* Without its private key, a send cannot be cut. */
	if (op->mr && is_rendezvous(op) && host_shortage.hits)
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

static void settled(void)
{
	struct op *op;

	for_each_op(op)
	{
		if (op_pending(op) && !op->silent && !sp_script.fault.hits)
			check_may_wait(op);
	}
	for (int i = 0; i < ACTORS; i++) {
		for (int j = 0; j < ACTORS && model.actors[i]; j++)
			model.actors[i]->unsettled[j] = !model.actors[j];
	}
}

static const struct verb verbs[] = {
	{ "open", open_one, 4, { ACTORS, 4, 3 } },
	{ "send",
	  send_message,
	  HEAVIEST_VERB,
	  { ACTORS * ACTORS, 6, 6 * (TAGS + 1) } },
	{ "recv", receive, 24, { ACTORS, 2 * ACTORS, 2 * (TAGS + 1) } },
	{ "multi_recv", receive_many, 2, { ACTORS } },
	{ "peek", peek, 4, { ACTORS } },
	{ "claim", take_claimed, 4, { 0 } },
	{ "access", access_memory, 8, { ACTORS * ACTORS, 4, 6 } },
	{ "move", move, 24, { 16, SP_MOVES, 3 } },
	{ "move_all", move_all, 4, { 0 } },
	{ "progress", progress, 2, { 0 } },
	{ "disconnect", disconnect, 2, { ACTORS * ACTORS } },
	{ "close", close_one, 3, { ACTORS, DEATHS } },
};

const struct world rdm_world = {
	.name = "rdm",
	.type = FI_EP_RDM,
	.verbs = verbs,
	.verb_count = FT_COUNT(verbs),
	.begin = begin,
	.judge = judge,
	.overdue = overdue,
	.settled = settled,
	.close_all = close_all,
};
