/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Gloo issue 147: close with flush errors and unacknowledged CQ events
 * outstanding, while other threads wait. No deadlock and no crash.
 */
#include "fabtest.h"

#define STOP_EVENT 0x5709

static void *wait_for_events(void *eq)
{
	struct fi_eq_err_entry error = { 0 };
	struct fi_eq_cm_entry entry;
	uint32_t event = 0;

	while (event != STOP_EVENT)
		if (fi_eq_sread(eq, &event, &entry, sizeof(entry), 100, 0) ==
		    -FI_EAVAIL)
			fi_eq_readerr(eq, &error, 0);
	return NULL;
}

static void stop_event_thread(struct fid_eq *eq, pthread_t thread)
{
	const struct fi_eq_entry entry = { 0 };

	FT_EQ(fi_eq_write(eq, STOP_EVENT, &entry, sizeof(entry), 0),
	      sizeof(entry));
	FT_OK(pthread_join(thread, NULL));
}

/* Arms the transmit CQ and lets it fire, but never collects the event. */
static void leave_event_unacknowledged(struct ft_pair pair)
{
	struct ft_node *node = pair.a->node;
	struct fid *fid = &node->tx_cq->fid;
	struct ft_op *recv = ft_post_unmatched(pair.b, FT_RECV, FT_EAGER);

	FT_UNTIL(!fi_trywait(node->fabric, &fid, 1));
	node->paused = true;
	ft_post_unmatched(pair.a, FT_SEND, FT_EAGER);
	ft_await(recv, 0);
}

static void close_once(bool peer_goes_first)
{
	const struct ft_config config = { .wait = FI_WAIT_FD,
					  .separate_cqs = true };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_node *node = pair.a->node;
	struct ft_sleeper sleeper = { .node = node, .wanted = FT_BATCH };
	struct fid_eq *eq = node->eq;
	pthread_t event_thread;

	ft_ping(pair.a, pair.b);
	leave_event_unacknowledged(pair);
	ft_post_receives(pair.a);
	ft_post_batch(pair.a, FT_SEND, FT_RENDEZVOUS, FT_BATCH);
	if (eq)
		FT_OK(pthread_create(&event_thread, NULL, wait_for_events, eq));
	ft_sleeper_start(&sleeper);

	if (peer_goes_first) {
		ft_ep_close(pair.b);
		ft_sleep_ms(10);
	}
	ft_ep_close(pair.a);
	ft_sleeper_join(&sleeper);
	if (eq)
		stop_event_thread(eq, event_thread);
	ft_drain(node);
	ft_ledger_verify(&node->ledger);
	ft_close_nodes();
}

static void live_peer(void)
{
	for (int i = 0; i < ft_iterations(20); i++)
		close_once(false);
}

static void flushed(void)
{
	for (int i = 0; i < ft_iterations(20); i++)
		close_once(true);
}

static const struct ft_case cases[] = {
	{ .name = "live_peer", .run = live_peer, .types = FT_RELIABLE },
	{ .name = "flushed", .run = flushed, .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
