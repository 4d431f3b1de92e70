/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>

#include "stuck.h"

#define QUIET_MS 150

int ft_cancel_main(int argc, char **argv, const struct ft_case *cases,
		   size_t count)
{
	char grace[16];

	snprintf(grace, sizeof(grace), "%dms", FT_GRACE_MS);
	ft_setting("CANCEL_GRACE", grace);
	return ft_main(argc, argv, cases, count);
}

void ft_setting(const char *name, const char *value)
{
	char variable[64];

	snprintf(variable, sizeof(variable), "FI_OFI_SETTLE_%s", name);
	FT_OK(setenv(variable, value, 1));
}

struct ft_config ft_cancel_config(void)
{
	struct ft_config config = { .caps = FI_MSG | FI_RMA, .tx_size = 32 };

	if (ft_opts.type == FI_EP_RDM)
		config.caps |= FI_TAGGED | FI_ATOMIC | FI_DIRECTED_RECV |
			       FI_MULTI_RECV;
	return config;
}

struct ft_pair ft_cancel_pair(void)
{
	struct ft_config config = ft_cancel_config();

	return ft_stalled_pair(&config);
}

struct fi_settle_ops *ft_settle_ops(const struct ft_ep *ep)
{
	void *ops = NULL;

	FT_OK(fi_open_ops(&ep->ep->fid, FI_SETTLE_OPS, 0, &ops, NULL));
	return ops;
}

void ft_cancel(const struct ft_ep *ep, const struct ft_op *op)
{
	FT_OK(fi_cancel(&ep->ep->fid, op->context));
}

struct ft_op *ft_post_tagged(struct ft_ep *ep, enum ft_kind kind,
			     struct ft_buf *buf, uint64_t tag)
{
	return ft_post(ep, &(struct ft_transfer){ .kind = kind,
						  .buf = buf,
						  .size = buf->size,
						  .tag = tag });
}

struct ft_op *ft_post_unmatched(struct ft_ep *ep, enum ft_kind kind,
				size_t size)
{
	static uint64_t tag = 0xca0000000000ULL;

	return ft_post_tagged(ep, kind, ft_buf_open(ep->node, size), ++tag);
}

struct ft_op *ft_stuck_send(struct ft_ep *ep)
{
	return ft_post_unmatched(ep, FT_TSEND, FT_RENDEZVOUS);
}

struct ft_op *ft_post_remote(struct ft_pair pair, enum ft_kind kind,
			     struct ft_buf *local)
{
	struct ft_buf *target = ft_buf_open(pair.b->node, local->size);

	return ft_post(pair.a,
		       &(struct ft_transfer){ .kind = kind,
					      .buf = local,
					      .size = local->size,
					      .remote = target->remote });
}

struct ft_op *ft_flood(struct ft_ep *ep, enum ft_kind kind, size_t size)
{
	const struct ft_transfer transfer = { .kind = kind,
					      .buf = ft_buf_open(ep->node,
								 size),
					      .size = size,
					      .tag = 0xf100d };
	const struct ft_ledger *ledger = &ep->node->ledger;
	struct ft_wait quiet = { 0 };
	struct ft_op *last = ft_post(ep, &transfer);

	while (ft_wait_more(&quiet, QUIET_MS)) {
		/* tcp queues without limit. */
		bool room = ledger->posted - ledger->returned < FT_BATCH;
		struct ft_op *op = room ? ft_try_post(ep, &transfer) : NULL;

		if (op)
			last = op;
		if (op || ft_drain(ep->node))
			quiet = (struct ft_wait){ 0 };
	}
	return last;
}

struct ft_op *ft_announce(struct ft_pair pair, enum ft_kind kind,
			  unsigned int seed)
{
	struct ft_buf *buf = ft_buf_open(pair.b->node, FT_RENDEZVOUS);
	const uint64_t marker_tag = 0x3a4c;
	struct ft_op *send;

	pair.b->node->paused = false;
	ft_fill(buf->data, buf->size, seed);
	send = ft_post_tagged(pair.b, kind, buf, 0);
	/* Sends are ordered: once the marker is here, so is the request. */
	ft_post_tagged(pair.b, FT_TSEND, ft_buf_open(pair.b->node, 8),
		       marker_tag);
	ft_await(ft_post_tagged(pair.a, FT_TRECV, ft_buf_open(pair.a->node, 8),
				marker_tag),
		 0);
	pair.b->node->paused = true;
	return send;
}

void ft_carry_on(struct ft_pair pair)
{
	pair.b->node->paused = false;
	ft_ping(pair.a, pair.b);
	ft_ping(pair.b, pair.a);
}
