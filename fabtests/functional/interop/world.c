/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "compare.h"
#include "side.h"
#include "world.h"

struct completion {
	int node;
	struct fi_cq_err_entry entry;
	fi_addr_t source;
	bool released; /* it came with FI_MULTI_RECV */
	bool explained;
};

struct world world;

static struct fi_context2 contexts[MOST_STEPS], flush_contexts[2];
static struct completion seen[MOST_EVENTS];
static int seen_count, flushing;
/* What the counters held before this step, plus what flushes have added. */
static uint64_t baseline[NODES][COUNTERS];

void *world_context(int index)
{
	return index < 0 ? NULL : &contexts[index];
}

static void keep(const struct completion *completion)
{
	FT_CHECK(seen_count < MOST_EVENTS);
	seen[seen_count++] = *completion;
}

/*
 * A buffer's release may ride on a message or come alone: make it the latter.
 */
static void note(struct completion *completion)
{
	struct fi_cq_err_entry *entry = &completion->entry;

	if (entry->op_context == &flush_contexts[0] ||
	    entry->op_context == &flush_contexts[1]) {
		FT_EQ(entry->err, 0);
		flushing--;
		return;
	}
	if (entry->flags & FI_MULTI_RECV && entry->flags & FI_RECV &&
	    entry->err != FI_ECANCELED) {
		keep(&(struct completion){
			.node = completion->node,
			.entry = { .op_context = entry->op_context,
				   .flags = FI_MULTI_RECV } });
		entry->flags &= ~FI_MULTI_RECV;
		completion->released = true;
	}
	keep(completion);
}

static bool read_one(int node)
{
	struct fid_cq *cq = world.eps[node]->node->tx_cq;
	struct completion completion = { .node = node,
					 .source = FI_ADDR_NOTAVAIL };
	struct fi_cq_tagged_entry entry;
	ssize_t ret = fi_cq_readfrom(cq, &entry, 1, &completion.source);

	if (ret == -FI_EAGAIN)
		return false;
	if (ret == -FI_EAVAIL) {
		FT_EQ(fi_cq_readerr(cq, &completion.entry, 0), 1);
	} else {
		FT_EQ(ret, 1);
		memcpy(&completion.entry, &entry, sizeof(entry));
	}
	note(&completion);
	return true;
}

void world_progress(void)
{
	for (int node = 0; node < NODES; node++)
		while (read_one(node))
			continue;
}

static ssize_t post(int node, int peer, struct call call, void *context)
{
	ssize_t ret;

	call.desc = world.arenas[node]->desc;
	call.addr = peer == ANY_NODE ? FI_ADDR_UNSPEC : (fi_addr_t)peer;
	call.context = context;
	FT_REPEAT(world_progress(),
		  (ret = call_post(world.eps[node]->ep, &call)) != -FI_EAGAIN);
	return ret;
}

/* Once a later message has arrived, so has all that was posted before it. */
static void flush(int from, int to)
{
	struct call call = { .verb = RECV,
			     .form = MESSAGE,
			     .tagged = true,
			     .flags = FI_COMPLETION,
			     .span = { world.arenas[to]->data, 8, 1 },
			     .tag = FLUSH_TAG };

	flushing = 2;
	FT_OK(post(to, ANY_NODE, call, &flush_contexts[0]));
	call.verb = SEND;
	call.span = (struct span){ world.arenas[from]->data + 8, 8, 1 };
	FT_OK(post(from, to, call, &flush_contexts[1]));
	FT_REPEAT(world_progress(), !flushing);
	baseline[from][SENT]++;
	baseline[to][RECEIVED]++;
}

static uint64_t counted(int index, enum counter counter)
{
	const struct ft_node *node = world.eps[index]->node;
	uint64_t value = counter == RECEIVES_FAILED ?
				 fi_cntr_readerr(node->rx_cntr) :
				 fi_cntr_read(counter == SENT ? node->tx_cntr :
								node->rx_cntr);

	return value - baseline[index][counter];
}

/* Messages may finish in any order within one multi-receive buffer. */
static bool is_same_slice(const struct fi_cq_err_entry *a,
			  const struct fi_cq_err_entry *b)
{
	if (a->err || b->err)
		return a->err && b->err;
	return a->buf == b->buf && a->len == b->len;
}

static struct completion *completion_for(const struct event *event)
{
	for (struct completion *c = seen; c < seen + seen_count; c++) {
		bool release = c->entry.flags == FI_MULTI_RECV;

		if (c->explained || c->node != event->node ||
		    c->entry.op_context != world_context(event->context) ||
		    release != !!(event->situation & RELEASE))
			continue;
		if (!event->entry.buf ||
		    is_same_slice(&c->entry, &event->entry))
			return c;
	}
	return NULL;
}

static bool is_due(unsigned int situation, enum field field)
{
	return role != STOCK || !stock_is_wrong(situation, field);
}

static bool has_happened(const struct forecast *forecast)
{
	for (int i = 0; i < forecast->count; i++) {
		const struct event *event = &forecast->events[i];

		if (!event->hidden && !completion_for(event) &&
		    is_due(event->situation, F_PRESENT))
			return false;
	}
	if (!world.counters || !is_due(forecast->situation, F_COUNTER))
		return true;
	for (int node = 0; node < NODES; node++)
		for (enum counter i = 0; i < COUNTERS; i++)
			if (counted(node, i) < forecast->counts[node][i])
				return false;
	return true;
}

/* Only the fields that fi_cq(3) gives a meaning for this kind of entry. */
static void judge_entry(const struct event *event,
			const struct completion *found)
{
	const struct fi_cq_err_entry *got = &found->entry,
				     *want = &event->entry;
	unsigned int situation = event->situation;

	require(situation, F_ERR, got->err, want->err);
	require(situation, F_FLAGS, got->flags, want->flags);
	/* The page of 1.17 gives a remote write no length. */
	if (want->flags & FI_RECV ||
	    (want->flags & FI_REMOTE_WRITE && fi_version() > FI_VERSION(1, 17)))
		require(situation, F_LEN, got->len, want->len);
	if (want->flags & FI_REMOTE_CQ_DATA)
		require(situation, F_DATA, got->data, want->data);
	if (want->flags & FI_RECV && want->flags & FI_TAGGED)
		require(situation, F_TAG, got->tag, want->tag);
	if (want->err)
		require(situation, F_OLEN, got->olen, want->olen);
	else if (event->source != ANY_NODE)
		require(situation, F_SOURCE, found->source, event->source);
}

static void judge(const struct event *event)
{
	struct completion *found = completion_for(event);
	const struct span *bytes = &event->bytes;

	/* A release is never hidden, and may bring its message along. */
	require(event->situation, F_PRESENT,
		found && !(event->hidden && found->released), !event->hidden);
	if (found)
		found->explained = true;
	/* For an absent entry, stock still owes the same number of values. */
	if (!event->hidden)
		judge_entry(event, found ? found :
					   &(struct completion){
						   .entry = event->entry,
						   .source = event->source });
	if (bytes->base)
		require(event->situation, F_BYTES,
			event->situation & MULTI ?
				bytes_hold(bytes->base, event->entry.len,
					   event->origin) :
				span_holds(bytes, event->entry.len,
					   event->origin),
			true);
}

static void judge_counters(const struct forecast *forecast)
{
	for (int node = 0; node < NODES; node++) {
		for (enum counter i = 0; i < COUNTERS; i++) {
			uint64_t count = counted(node, i);

			require(forecast->situation, F_COUNTER, count,
				forecast->counts[node][i]);
			baseline[node][i] += count;
		}
	}
}

void world_settle(int from, int to, const struct forecast *forecast)
{
	struct ft_wait wait = { 0 };
	int strays = 0;

	do {
		world_progress();
	} while (!has_happened(forecast) &&
		 ft_wait_more(&wait, ft_timeout_ms()));
	if (to != ANY_NODE)
		flush(from, to);
	for (int i = 0; i < forecast->count; i++)
		judge(&forecast->events[i]);
	while (seen_count)
		strays += !seen[--seen_count].explained;
	require(forecast->situation, F_STRAYS, strays, 0);
	if (world.counters)
		judge_counters(forecast);
}

static void prepare_memory(const struct step *step, int index)
{
	const struct call *call = &step->call;

	if (call->verb == SEND || call->verb == WRITE)
		span_fill(&call->span, index);
	else
		span_blank(&call->span);
	if (call->verb == READ)
		span_fill(&step->target, index);
	else if (call->verb == WRITE)
		span_blank(&step->target);
}

void world_run(const struct model *model, const struct forecast *forecast)
{
	const struct step *step = &model->steps[model->count - 1];
	void *context = world_context(step->context);
	bool transmits = !step->cancels && step->call.verb != RECV;
	ssize_t ret;

	if (step->cancels) {
		ret = fi_cancel(&world.eps[step->node]->ep->fid, context);
	} else {
		prepare_memory(step, model->count - 1);
		ret = post(step->node, step->peer, step->call, context);
		if (call_injects(&step->call))
			span_blank(&step->call.span);
	}
	require(forecast->situation, F_RETURN, ret, 0);
	world_settle(step->node, transmits ? step->peer : ANY_NODE, forecast);
}

struct span world_span(int node, size_t size, size_t pieces)
{
	/* The flushes have the first bytes. */
	struct span span = { world.arenas[node]->data + 64 + world.used[node],
			     size, pieces };

	world.used[node] += (size + SPAN_SLACK + 63) & ~63UL;
	FT_CHECK(world.used[node] + 64 <= ARENA_BYTES);
	return span;
}

struct ft_remote world_remote(int node, const void *address)
{
	struct ft_remote remote = world.arenas[node]->remote;

	remote.addr += (const char *)address - world.arenas[node]->data;
	return remote;
}

static void ask_for_table(struct fi_info *hints)
{
	hints->domain_attr->av_type = FI_AV_TABLE;
}

static void open_node(int index, const struct ft_config *config)
{
	struct ft_node *node = ft_node_open(config);
	size_t least = 0, size = sizeof(least);

	world.eps[index] = side_ep_open(node);
	world.arenas[index] = ft_buf_open(node, ARENA_BYTES);
	FT_OK(fi_getopt(&world.eps[index]->ep->fid, FI_OPT_ENDPOINT,
			FI_OPT_MIN_MULTI_RECV, &least, &size));
	FT_EQ(least, MIN_MULTI_RECV);
}

/* Only a counter can tell when a hidden operation is over. */
void world_open(unsigned int variant)
{
	const struct ft_config config = {
		.caps = FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC | FI_SOURCE |
			FI_DIRECTED_RECV | FI_MULTI_RECV,
		.counters = variant % 3 != 1,
		.selective = variant % 3 == 2,
		.no_mr_local = variant % 2,
		.adjust_hints = ask_for_table,
	};

	ft_close_nodes();
	world = (struct world){ .selective = config.selective,
				.counters = config.counters };
	memset(baseline, 0, sizeof(baseline));
	for (int i = 0; i < NODES; i++)
		open_node(i, &config);
	for (int i = 0; i < NODES * NODES; i++) {
		struct ft_name name =
			ft_name_of(&world.eps[i % NODES]->ep->fid);

		ft_aim(world.eps[i / NODES], &name);
		FT_EQ(world.eps[i / NODES]->dest, i % NODES);
	}
	for (int i = 0; i < NODES * NODES; i++)
		flush(i / NODES, i % NODES);
}
