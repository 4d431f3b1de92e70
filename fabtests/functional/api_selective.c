/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_SELECTIVE_COMPLETION hides successes, and nothing else. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabtest.h"

#define WINDOW 32

static const struct ft_config quiet = { .selective = true };

static struct ft_op *send_with(struct ft_ep *ep, uint64_t flags)
{
	struct ft_buf *buf = ft_filled_buf(ep, FT_SMALL, 0);
	struct ft_op *op = ft_expect(&ep->node->ledger, FI_MSG | FI_SEND, 0);
	const struct iovec iov = { buf->data, FT_SMALL };
	const struct fi_msg msg = { &iov, &buf->desc, 1, ep->dest, op, 0 };

	op->silent = !(flags & FI_COMPLETION);
	FT_POST(fi_sendmsg(ep->ep, &msg, flags));
	return op;
}

static struct ft_op *silence(struct ft_op *op)
{
	op->silent = true;
	return op;
}

static struct ft_pair quiet_sender(const struct ft_config *config)
{
	struct ft_ep *a = ft_lone_ep(config);

	return (struct ft_pair){ a, ft_link(a, ft_node_open(NULL)) };
}

static void successes_stay_hidden(void)
{
	struct ft_pair pair = quiet_sender(&quiet);

	for (int i = 0; i < 3 * 4 + 1; i++)
		ft_recv_small(pair.b);
	for (int i = 0; i < 4; i++) {
		silence(ft_send_filled(pair.a, FT_SMALL, 0));
		send_with(pair.a, 0);
		send_with(pair.a, FI_INJECT);
	}
	ft_await(send_with(pair.a, FI_COMPLETION), 0);
	ft_await_all(pair.b->node);
	ft_close_pair_counted(pair);
	FT_EQ(pair.a->node->ledger.returned, 1);
}

static void default_flags_ask(void)
{
	const struct ft_config config = { .selective = true,
					  .tx_op_flags = FI_COMPLETION,
					  .rx_op_flags = FI_COMPLETION };
	struct ft_pair pair = ft_pair_open(&config);

	ft_ping(pair.a, pair.b);
	ft_close_pair_counted(pair);
}

static void pending_are_canceled(void)
{
	struct ft_pair pair = quiet_sender(&quiet);
	struct ft_ledger *ledger = &pair.a->node->ledger;

	silence(ft_recv_small(pair.a));
	if (ft_opts.type == FI_EP_RDM)
		silence(ft_tsend_filled(pair.a, FT_LARGE, FT_TAG, 0));
	ft_close_pair_counted(pair);
	FT_EQ(ft_ledger_count(ledger, FI_ECANCELED), ledger->posted);
}

static void receives_report_only_errors(void)
{
	struct ft_pair pair = quiet_sender(&quiet);
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_SMALL);
	struct ft_op *fits = silence(ft_trecvmsg(pair.a, buf, NULL, 0));
	struct ft_op *too_short;

	ft_await(ft_tsend_filled(pair.b, FT_SMALL, FT_TAG, 5), 0);
	FT_UNTIL(ft_is_filled(buf->data, FT_SMALL, 5));
	too_short = silence(ft_trecvmsg(pair.a, buf, NULL, 0));
	ft_await(ft_tsend_filled(pair.b, FT_SMALL + 1, FT_TAG, 6), 0);
	ft_await(too_short, FI_ETRUNC);
	ft_close_pair_counted(pair);
	FT_CHECK(!fits->done);
}

/* Too many for the ledger, which would grow: the counter keeps the score. */
static void write_windows(struct ft_ep *ep, struct ft_buf *buf,
			  struct ft_remote to, int windows)
{
	struct fid_cntr *counter = ep->node->tx_cntr;
	uint64_t count = fi_cntr_read(counter);
	ssize_t ret;

	for (int i = 1; i <= windows * WINDOW; i++) {
		FT_UNTIL((ret = fi_write(ep->ep, buf->data, FT_SMALL, buf->desc,
					 ep->dest, to.addr, to.key, NULL)) !=
				 -FI_EAGAIN ||
			 fi_cntr_readerr(counter));
		FT_OK(ret);
		if (i % WINDOW == 0)
			FT_UNTIL(fi_cntr_read(counter) == count + i);
	}
}

static void counter_only_memory_is_flat(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_RMA,
					  .selective = true,
					  .counters = true };
	const int rounds = 4, windows = ft_iterations(400);
	struct ft_buf *buf, *target;
	long least_growth = LONG_MAX;
	struct ft_pair pair;

	/* Keeps the core's queue small, so that a round touches all of it. */
	FT_OK(setenv("FI_UNIVERSE_SIZE", "16", 1));
	pair = ft_pair_open(&config);
	buf = ft_filled_buf(pair.a, FT_SMALL, 1);
	target = ft_buf_open(pair.b->node, FT_SMALL);
	pair.a->node->paused = true;
	for (int i = 0; i < rounds; i++) {
		long growth = -(long)ft_resident_memory();

		write_windows(pair.a, buf, target->remote, windows);
		growth += (long)ft_resident_memory();
		if (growth < least_growth)
			least_growth = growth;
	}
	/* Less than any record of an operation would take. */
	if (least_growth > 8L * windows * WINDOW)
		FT_FAIL("memory grew by %ld bytes or more each round",
			least_growth);
	FT_UNTIL(ft_is_filled(target->data, FT_SMALL, 1));
	FT_EQ(ft_close_for_summary(pair.a).completed,
	      rounds * windows * WINDOW);
	FT_EQ(ft_drain(pair.a->node), 0);
}

static const struct ft_case cases[] = {
	{ .name = "successes_stay_hidden", .run = successes_stay_hidden },
	{ .name = "default_flags_ask", .run = default_flags_ask },
	{ .name = "pending_are_canceled", .run = pending_are_canceled },
	{ .name = "receives_report_only_errors",
	  .run = receives_report_only_errors,
	  .types = FT_RDM },
	{ .name = "counter_only_memory_is_flat",
	  .run = counter_only_memory_is_flat,
	  .types = FT_RDM,
	  .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
