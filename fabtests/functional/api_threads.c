/* SPDX-License-Identifier: BSD-2-Clause */
/* Each threading model, with threads that share as much as it allows. */
#include <string.h>

#include "fabtest.h"

#define LANES 3

struct side {
	struct ft_ep *ep;
	struct fid_cq *cq;
	struct ft_buf *buf;
};

struct lane {
	struct side from;
	struct side to;
	unsigned int number;
	pthread_mutex_t *cq_lock; /* if the model leaves shared CQs to us */
	pthread_t thread;
};

static void poll_lane(struct lane *lane)
{
	if (lane->cq_lock)
		pthread_mutex_lock(lane->cq_lock);
	ft_drain_cq(lane->from.ep->node, lane->from.cq);
	ft_drain_cq(lane->to.ep->node, lane->to.cq);
	if (lane->cq_lock)
		pthread_mutex_unlock(lane->cq_lock);
}

static bool has_succeeded(const struct side *side, const struct ft_op *op)
{
	pthread_mutex_t *lock = &side->ep->node->ledger.lock;
	bool done;

	pthread_mutex_lock(lock);
	done = op->done;
	FT_EQ(op->result.err, 0);
	pthread_mutex_unlock(lock);
	return done;
}

static ssize_t try_post(const struct side *side, struct ft_op *op)
{
	const struct ft_buf *buf = side->buf;

	if (ft_is_receive(op))
		return fi_recv(side->ep->ep, buf->data, FT_SMALL, buf->desc,
			       FI_ADDR_UNSPEC, op);
	return fi_send(side->ep->ep, buf->data, FT_SMALL, buf->desc,
		       side->ep->dest, op);
}

static struct ft_op *post(struct lane *lane, struct side *side, uint64_t flags)
{
	struct ft_op *op =
		ft_expect(&side->ep->node->ledger, FI_MSG | flags, 0);
	ssize_t ret;

	FT_REPEAT(poll_lane(lane), (ret = try_post(side, op)) != -FI_EAGAIN);
	FT_OK(ret);
	return op;
}

/* Lanes that share an endpoint get each other's messages: each has its seed. */
static void exchange(struct lane *lane, unsigned int seed)
{
	char *out = lane->from.buf->data, *in = lane->to.buf->data;
	struct ft_op *recv, *send;

	memset(in, 0, FT_SMALL);
	memcpy(out, &seed, sizeof(seed));
	ft_fill(out + sizeof(seed), FT_SMALL - sizeof(seed), seed);
	recv = post(lane, &lane->to, FI_RECV);
	send = post(lane, &lane->from, FI_SEND);
	FT_REPEAT(poll_lane(lane), has_succeeded(&lane->from, send) &&
					   has_succeeded(&lane->to, recv));
	memcpy(&seed, in, sizeof(seed));
	FT_CHECK(
		ft_is_filled(in + sizeof(seed), FT_SMALL - sizeof(seed), seed));
}

static void *run_lane(void *arg)
{
	struct lane *lane = arg;

	for (int i = 0; i < ft_iterations(500); i++)
		exchange(lane, i * LANES + lane->number);
	return NULL;
}

/* The node's CQ so far stays open, in the hands of an earlier lane. */
static void add_cq(struct ft_node *node)
{
	struct fi_cq_attr attr = { .format = node->config.format };

	node->tx_cq = NULL;
	ft_replace_cq(node, &attr);
}

static struct ft_pair first_pair(enum fi_threading model)
{
	const struct ft_config config = { .threading = model };
	if (!ft_stock_offers(&config))
		ft_skip("stock libfabric lacks this threading model too");
	return ft_pair_open(&config);
}

static struct ft_pair next_pair(struct ft_pair last, enum fi_threading model)
{
	struct ft_node *from = last.a->node, *to = last.b->node;
	struct ft_ep *ep;

	if (model == FI_THREAD_SAFE)
		return last;
	if (model == FI_THREAD_DOMAIN)
		return ft_pair_open(&from->config);
	if (model == FI_THREAD_COMPLETION) {
		add_cq(from);
		add_cq(to);
	}
	ep = ft_ep_open(from);
	return (struct ft_pair){ ep, ft_link(ep, to) };
}

static struct side side_of(struct ft_ep *ep)
{
	return (struct side){ ep, ep->node->tx_cq,
			      ft_buf_open(ep->node, FT_SMALL) };
}

static void close_side(struct side *side)
{
	struct ft_node *node = side->ep->node;

	if (side->ep->ep)
		FT_EQ(ft_close_for_summary(side->ep).failed, 0);
	ft_drain_cq(node, side->cq);
	if (side->cq != node->tx_cq)
		FT_CLOSE(side->cq);
}

static void run_model(enum fi_threading model)
{
	static pthread_mutex_t cq_lock = PTHREAD_MUTEX_INITIALIZER;
	bool lock_cqs = model == FI_THREAD_FID || model == FI_THREAD_ENDPOINT;
	struct ft_pair pair = first_pair(model);
	struct lane lanes[LANES];

	for (unsigned int i = 0; i < LANES; i++) {
		if (i)
			pair = next_pair(pair, model);
		ft_ping(pair.a, pair.b);
		lanes[i] =
			(struct lane){ .from = side_of(pair.a),
				       .to = side_of(pair.b),
				       .number = i,
				       .cq_lock = lock_cqs ? &cq_lock : NULL };
	}
	for (int i = 0; i < LANES; i++)
		FT_OK(pthread_create(&lanes[i].thread, NULL, run_lane,
				     &lanes[i]));
	for (int i = 0; i < LANES; i++)
		FT_OK(pthread_join(lanes[i].thread, NULL));
	for (int i = 0; i < LANES; i++)
		post(&lanes[i], &lanes[i].to, FI_RECV);
	for (int i = 0; i < LANES; i++) {
		close_side(&lanes[i].to);
		close_side(&lanes[i].from);
	}
	for (int i = 0; i < LANES; i++)
		ft_ledger_verify(&lanes[i].to.ep->node->ledger);
}

static void safe(void)
{
	run_model(FI_THREAD_SAFE);
}

static void fid(void)
{
	run_model(FI_THREAD_FID);
}

static void endpoint(void)
{
	run_model(FI_THREAD_ENDPOINT);
}

static void completion(void)
{
	run_model(FI_THREAD_COMPLETION);
}

static void domain(void)
{
	run_model(FI_THREAD_DOMAIN);
}

static const struct ft_case cases[] = {
	{ .name = "safe", .run = safe },
	{ .name = "fid", .run = fid },
	{ .name = "endpoint", .run = endpoint },
	{ .name = "completion", .run = completion },
	{ .name = "domain", .run = domain },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
