/* SPDX-License-Identifier: BSD-2-Clause */
/* Public reports about when a buffer is free, and about a full queue. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "fabtest.h"

#define READS 8
#define SMALL_CQ 16
#define SENDERS 4
#define RECEIVES_EACH 32

struct reaper {
	struct ft_node *node;
	struct ft_op *first;
	struct ft_buf *bufs[READS];
	_Atomic int freed;
};

/* The range stays reserved, so that any later access by software faults. */
static void reap_one(struct reaper *reaper)
{
	const struct ft_op *op = ft_read_one(reaper->node, reaper->node->tx_cq);
	struct ft_buf *buf;

	if (!op)
		return;
	buf = reaper->bufs[op - reaper->first];
	FT_CLOSE(buf->mr);
	FT_CHECK(mmap(buf->data, buf->size, PROT_NONE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		      0) == buf->data);
	reaper->freed++;
}

static void *reap(void *arg)
{
	struct reaper *reaper = arg;

	FT_REPEAT(reap_one(reaper), reaper->freed == READS);
	return NULL;
}

/* aws-ofi-nccl 921: another thread unmaps each buffer as its entry is read. */
static void unmapped_at_once(void)
{
	struct ft_pair pair =
		ft_stalled_pair(&(struct ft_config){ .caps = FI_MSG | FI_RMA });
	struct ft_node *node = pair.a->node;
	struct reaper reaper = { node, &node->ledger.ops[node->ledger.posted],
				 .freed = 0 };
	struct ft_transfer read = {
		.kind = FT_READ,
		.size = FT_RENDEZVOUS,
		.remote = ft_buf_open(pair.b->node, FT_RENDEZVOUS)->remote,
	};
	pthread_t thread;

	node->paused = true;
	for (int i = 0; i < READS; i++)
		reaper.bufs[i] = ft_buf_open(node, read.size);
	for (int i = 0; i < READS; i++) {
		read.buf = reaper.bufs[i];
		ft_post(pair.a, &read);
	}
	/* Over tcp this starts the answers on their way. */
	ft_drain(pair.b->node);
	FT_OK(pthread_create(&thread, NULL, reap, &reaper));
	ft_ep_close(pair.a);
	FT_OK(pthread_join(thread, NULL));
	node->paused = pair.b->node->paused = false;
	ft_progress_for(100);
}

/* Mercury 798: a small message overtakes a large one, and fills the buffer. */
static void release_comes_last(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_MULTI_RECV };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_ep *slow = pair.b, *quick;
	struct ft_transfer recv = { .kind = FT_MULTI_RECV,
				    .size = FT_RENDEZVOUS + FT_EAGER };
	size_t least = 0, size = sizeof(least);
	const struct ft_op *op;

	ft_ping(slow, pair.a);
	quick = ft_link(pair.a, ft_node_open(&config));
	ft_ping(quick, pair.a);
	FT_OK(fi_getopt(&pair.a->ep->fid, FI_OPT_ENDPOINT,
			FI_OPT_MIN_MULTI_RECV, &least, &size));
	recv.size += least - 1;
	recv.buf = ft_buf_open(pair.a->node, recv.size);
	op = ft_post(pair.a, &recv);
	pair.a->node->paused = true;
	ft_send_filled(slow, FT_RENDEZVOUS, 0);
	ft_progress_for(100);
	ft_send_filled(quick, FT_EAGER, 0);
	ft_progress_for(100);
	pair.a->node->paused = false;
	slow->node->paused = true;
	ft_progress_for(200);
	slow->node->paused = false;
	ft_await(op, 0);
	FT_EQ(op->received, FT_RENDEZVOUS + FT_EAGER);
	ft_await_all(slow->node);
}

/* Mercury 327: a cancel that comes too late adds no entry to the real one. */
static void cancelled_send_succeeds(void)
{
	struct ft_pair pair;
	struct ft_op *send;

	ft_setting("CANCEL_GRACE", "1min");
	pair = ft_stalled_pair(NULL);
	send = ft_post_unmatched(pair.a, FT_SEND, FT_RENDEZVOUS);
	fi_cancel(&pair.a->ep->fid, send);
	ft_progress_for(100);
	pair.b->node->paused = false;
	ft_await(ft_post_unmatched(pair.b, FT_RECV, FT_RENDEZVOUS), 0);
	ft_await(send, 0);
	FT_EQ(ft_settle(pair.a), 0);
}

/* Endpoints on a small queue that nobody reads, each with receives posted. */
static struct ft_node *crowd(struct ft_pair pairs[SENDERS])
{
	const struct ft_config config = { .cq_size = SMALL_CQ,
					  .separate_cqs = true };
	struct ft_node *node = ft_node_open(&config);
	struct ft_node *other = ft_node_open(NULL);

	for (int i = 0; i < SENDERS; i++) {
		pairs[i].a = ft_ep_open(node);
		pairs[i].b = ft_link(pairs[i].a, other);
	}
	node->paused = true;
	for (int i = 0; i < SENDERS; i++)
		ft_post_batch(pairs[i].a, FT_RECV, FT_EAGER, RECEIVES_EACH);
	return node;
}

static void close_crowd(struct ft_node *node, struct ft_pair pairs[SENDERS])
{
	ft_progress_for(200);
	ft_drain(node);
	for (int i = 0; i < SENDERS; i++)
		ft_ep_close(pairs[i].a);
	ft_drain(node);
	printf("%zu of %zu receives succeeded\n",
	       ft_ledger_count(&node->ledger, 0), node->ledger.posted);
	ft_ledger_verify(&node->ledger);
}

/* libfabric 4913: more arrives than the queue holds. */
static void overrun_by_messages(void)
{
	struct ft_pair pairs[SENDERS];
	struct ft_node *node = crowd(pairs);

	for (int i = 0; i < SENDERS; i++)
		ft_post_batch(pairs[i].b, FT_SEND, FT_EAGER, RECEIVES_EACH);
	close_crowd(node, pairs);
}

static void overrun_by_flush(void)
{
	struct ft_pair pairs[SENDERS];
	struct ft_node *node = crowd(pairs);

	for (int i = 0; i < SENDERS; i++) {
		ft_ep_close(pairs[i].b);
		fi_shutdown(pairs[i].a->ep, 0);
	}
	close_crowd(node, pairs);
}

static const struct ft_case cases[] = {
	{ "unmapped_at_once", unmapped_at_once, .types = FT_RELIABLE },
	{ "release_comes_last", release_comes_last, .types = FT_RDM },
	{ "cancelled_send_succeeds", cancelled_send_succeeds, .types = FT_RDM,
	  .fresh = true },
	{ "overrun_by_messages", overrun_by_messages, .types = FT_MSG },
	{ "overrun_by_flush", overrun_by_flush, .types = FT_MSG },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
