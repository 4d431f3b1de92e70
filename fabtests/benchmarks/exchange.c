/* SPDX-License-Identifier: BSD-2-Clause */
#include <sched.h>
#include <string.h>
#include <sys/socket.h>

#include <rdma/fi_ext_settle.h>
#include <rdma/fi_tagged.h>

#include "exchange.h"

#define POLLS_BEFORE_YIELDING 256

void bench_side_init(struct bench_side *side, struct ft_ep *ep)
{
	const char *hook = getenv("FI_HOOK");
	bool wanted = hook && !strcmp(hook, "settle");
	void *ops;

	if (wanted && fi_open_ops(&ep->ep->fid, FI_SETTLE_OPS, 0, &ops, NULL))
		FT_FAIL("the layer did not load; check FI_PROVIDER_PATH");
	side->ep = ep;
	side->out = ft_buf_open(ep->node, BENCH_MAX_SIZE);
	side->in = ft_buf_open(ep->node, BENCH_MAX_SIZE);
	ft_fill(side->out->data, BENCH_MAX_SIZE, 1);
}

static void poll_side(struct bench_side *side)
{
	struct fi_cq_tagged_entry entries[BENCH_MAX_WINDOW];
	struct fi_cq_err_entry error = { 0 };
	struct fid_cq *cq;
	ssize_t ret;

	if (!side->ep)
		return;
	cq = side->ep->node->tx_cq;
	ret = fi_cq_read(cq, entries, FT_COUNT(entries));
	if (ret > 0)
		side->pending -= (int)ret;
	else if (ret == -FI_EAVAIL && fi_cq_readerr(cq, &error, 0) > 0)
		FT_FAIL("a transfer failed: %s", fi_strerror(error.err));
	else
		FT_EQ(ret, -FI_EAGAIN);
}

/* Spins as applications do, but lets a partner on the same core run. */
static void progress(struct bench_link *link, struct ft_wait *wait)
{
	poll_side(&link->initiator);
	poll_side(&link->responder);
	if (++wait->rounds % POLLS_BEFORE_YIELDING)
		return;
	if (!wait->start)
		wait->start = ft_now_ms();
	if (ft_now_ms() - wait->start > ft_timeout_ms())
		FT_FAIL("the other side stopped answering");
	sched_yield();
}

static void await(struct bench_link *link, const struct bench_side *side)
{
	struct ft_wait wait = { 0 };

	while (side->pending)
		progress(link, &wait);
}

static ssize_t send_one(struct bench_side *side, int slot, size_t size)
{
	const struct ft_buf *buf = side->out;
	const struct ft_ep *ep = side->ep;

	if (ft_opts.type == FI_EP_RDM)
		return fi_tsend(ep->ep, buf->data, size, buf->desc, ep->dest, 0,
				&side->sends[slot]);
	return fi_send(ep->ep, buf->data, size, buf->desc, 0,
		       &side->sends[slot]);
}

static ssize_t receive_one(struct bench_side *side, int slot, size_t size)
{
	const struct ft_buf *buf = side->in;

	if (ft_opts.type == FI_EP_RDM)
		return fi_trecv(side->ep->ep, buf->data, size, buf->desc,
				FI_ADDR_UNSPEC, 0, 0, &side->receives[slot]);
	return fi_recv(side->ep->ep, buf->data, size, buf->desc, 0,
		       &side->receives[slot]);
}

static void post(struct bench_link *link, struct bench_side *side,
		 ssize_t (*call)(struct bench_side *, int, size_t), int count,
		 size_t size)
{
	for (int slot = 0; slot < count; slot++) {
		struct ft_wait wait = { 0 };
		ssize_t ret;

		while ((ret = call(side, slot, size)) == -FI_EAGAIN)
			progress(link, &wait);
		FT_OK(ret);
		side->pending++;
	}
}

/* Every receive is posted before its message is sent. */
static void iterate(struct bench_link *link, const struct bench_turn *turn,
		    bool last)
{
	struct bench_side *initiator = &link->initiator;
	struct bench_side *responder = &link->responder;

	if (initiator->ep) {
		post(link, initiator, receive_one, 1, bench_reply_size(turn));
		post(link, initiator, send_one, turn->window, turn->size);
	}
	if (responder->ep) {
		await(link, responder);
		if (!last)
			post(link, responder, receive_one, turn->window,
			     turn->size);
		post(link, responder, send_one, 1, bench_reply_size(turn));
	}
	await(link, initiator);
}

static void post_others(struct bench_side *side, int count)
{
	for (; side->ep && ft_opts.type == FI_EP_RDM && side->others < count;
	     side->others++)
		FT_OK(fi_trecv(side->ep->ep, NULL, 0, NULL, FI_ADDR_UNSPEC,
			       side->others + 1, 0,
			       &side->other_contexts[side->others]));
}

int64_t bench_exchange(struct bench_link *link, const struct bench_turn *turn)
{
	bool alone = link->initiator.ep && link->responder.ep;
	clockid_t clock = alone ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
	char ready = 0;
	int64_t start;

	post_others(&link->initiator, turn->others);
	post_others(&link->responder, turn->others);
	if (link->responder.ep) {
		post(link, &link->responder, receive_one, turn->window,
		     turn->size);
		if (!alone)
			ft_peer_send(&link->control, &ready, 1);
	} else {
		ft_peer_send(&link->control, turn, sizeof(*turn));
		if (recv(link->control.fd, &ready, 1, 0) != 1)
			FT_FAIL("the server hung up; see its output");
	}
	start = bench_now(clock);
	for (int left = turn->iterations; left; left--)
		iterate(link, turn, left == 1);
	await(link, &link->responder);
	return bench_now(clock) - start;
}
