/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Threads that race wherever libfabric lets them. Two nodes are joined by
 * lanes, whose endpoints share their node's queues and counters. In each round
 * one lane is opened, used, interfered with and ended in some way, while the
 * readers carry on. In every other round the second lane is at work too.
 *
 * The main thread reads no completions, so whatever it awaits has to reach the
 * readers by itself. FT_SEED varies the choices; timing varies the rest.
 */
#include <stdio.h>
#include <unistd.h>

#include "races.h"

#define LANES 2
#define MOST_READERS 3
#define WARM_UP 4
#define TRANSMITS (FI_SEND | FI_READ | FI_WRITE)
#define EVERYTHING (TRANSMITS | FI_RECV)

struct style {
	struct ft_config config;
	/* Each queue of each node gets all of these. */
	void (*readers[MOST_READERS])(struct actor *actor);
};

static struct race {
	struct ft_node *nodes[2];
	struct side sides[LANES][2];
	struct reader readers[2 * 2 * MOST_READERS];
	size_t reader_count;
	size_t accepted[2];
} race;

static void start_readers(const struct style *style, struct ft_node *node,
			  struct fid_cq *cq)
{
	for (int i = 0; i < MOST_READERS && style->readers[i]; i++) {
		struct reader *reader = &race.readers[race.reader_count];

		if (style->readers[i] == watch_counters && !node->tx_cntr)
			continue;
		*reader = (struct reader){
			.actor = { .step = style->readers[i],
				   .sleeps_on = node->config.wait ? cq : NULL },
			.node = node,
			.cq = cq,
		};
		actor_start(&reader->actor);
		race.reader_count++;
	}
}

static void read_events(void)
{
	for (int i = 0; i < 2 && race.nodes[i]->eq; i++)
		ft_poll_eq(race.nodes[i]);
}

static void open_lane(struct side *sides)
{
	struct ft_ep *eps[2] = { ft_ep_open(race.nodes[0]) };

	eps[1] = ft_link(eps[0], race.nodes[1]);
	for (int i = 0; i < 2; i++) {
		side_attach(&sides[i], eps[i]);
		sides[i].remote = sides[!i].target->remote;
		sides[i].meddler.step = race.reader_count ? meddle : work_alone;
		actor_start(&sides[i].meddler);
		for (int j = 0; j < POSTERS && race.reader_count; j++)
			actor_start(&sides[i].posters[j].actor);
	}
	FT_REPEAT(read_events(),
		  sides[0].arrivals >= WARM_UP && sides[1].arrivals >= WARM_UP);
	sides[0].rough = sides[1].rough = true;
}

static void let_run(void)
{
	for (unsigned int i = ft_random_below(20); i; i--) {
		read_events();
		usleep(500);
	}
}

static void stop(struct side *side)
{
	actor_stop(&side->meddler);
	for (int i = 0; i < POSTERS; i++)
		actor_stop(&side->posters[i].actor);
}

static void await_end(struct side *side, uint64_t flags, const char *cause)
{
	struct ft_wait wait = { 0 };
	uint64_t pending;

	while ((pending = side_pending(side) & flags)) {
		if (!ft_wait_more(&wait, ft_timeout_ms()))
			FT_FAIL("pending after %s: %s", cause,
				fi_tostr(&pending, FI_TYPE_CQ_EVENT_FLAGS));
	}
}

/* libfabric lets nothing else use an endpoint during its close. */
static void close_side(struct side *side)
{
	if (!side->ep->ep)
		return;
	stop(side);
	side_check_counts(side);
	race.accepted[side->ep->node == race.nodes[1]] += side->accepted;
	ft_ep_close(side->ep);
	if (!race.reader_count)
		ft_drain(side->ep->node);
	await_end(side, EVERYTHING, "a close");
}

static void end_by_loss(struct side *side, struct side *peer)
{
	close_side(peer);
	let_run();
	stop(side);
	/* tcp cannot see the end of its stream behind an unmatched message. */
	if (ft_opts.type == FI_EP_MSG && ft_provider_has("tcp"))
		FT_REPEAT(side_keep_receiving(side),
			  !(side_pending(side) & TRANSMITS));
	await_end(side, ft_opts.type == FI_EP_MSG ? EVERYTHING : TRANSMITS,
		  "the peer's close");
}

static void end_by_cancel(struct side *side, struct side *peer)
{
	stop(peer);
	let_run();
	stop(side);
	FT_OK(side->ops->cancel_all(side->ep->ep));
	await_end(side, EVERYTHING, "a cancel");
}

static void end_by_deadline(struct side *side, struct side *peer)
{
	stop(peer);
	actor_stop(&side->meddler);
	FT_OK(side->ops->set_deadline(side->ep->ep, 4));
	let_run();
	stop(side);
	await_end(side, TRANSMITS, "their deadline");
}

static void end_by_shutdown(struct side *side)
{
	FT_OK(fi_shutdown(side->ep->ep, 0));
	let_run();
	stop(side);
	await_end(side, EVERYTHING, "a shutdown");
}

static void end_lane(struct side *sides, int way)
{
	unsigned int first = ft_random_below(2);
	struct side *side = &sides[first], *peer = &sides[!first];

	let_run();
	if (way == 0)
		end_by_loss(side, peer);
	else if (way == 1)
		end_by_cancel(side, peer);
	else if (way == 2)
		end_by_deadline(side, peer);
	else if (way == 3 && ft_opts.type == FI_EP_MSG)
		end_by_shutdown(side);
	close_side(side);
	close_side(peer);
}

static void check_counter(const struct ft_node *node, struct fid_cntr *cntr)
{
	uint64_t ended[2] = { 0 };

	for (size_t i = 0; i < node->ledger.posted; i++) {
		const struct ft_op *op = &node->ledger.ops[i];

		if (op->done && ft_is_receive(op) == (cntr == node->rx_cntr))
			ended[!!op->result.err]++;
	}
	FT_EQ(fi_cntr_read(cntr), ended[0]);
	FT_EQ(fi_cntr_readerr(cntr), ended[1]);
}

/* Each accepted operation has been seen to end, so any more were refused. */
static void check_node(struct ft_node *node, size_t accepted)
{
	FT_EQ(ft_drain(node), 0);
	FT_EQ(node->ledger.returned, accepted);
	if (node->tx_cntr) {
		check_counter(node, node->tx_cntr);
		check_counter(node, node->rx_cntr);
	}
}

static void open_nodes(const struct style *style)
{
	struct ft_config config = style->config;

	race = (struct race){ 0 };
	ft_random_seed(ft_first_seed(1));
	config.caps |= FI_MSG | FI_RMA;
	if (ft_opts.type == FI_EP_RDM)
		config.caps |= FI_TAGGED | FI_DIRECTED_RECV | FI_ATOMIC;
	config.counters &= ft_opts.type == FI_EP_RDM;
	for (int i = 0; i < 2; i++) {
		struct ft_node *node = race.nodes[i] = ft_node_open(&config);

		for (int lane = 0; lane < LANES; lane++)
			side_init(&race.sides[lane][i], node);
		start_readers(style, node, node->tx_cq);
		if (config.separate_cqs)
			start_readers(style, node, node->rx_cq);
	}
}

static void run(const struct style *style)
{
	open_nodes(style);
	for (int round = 0; round < ft_iterations(5); round++) {
		if (round % 2)
			open_lane(race.sides[1]);
		open_lane(race.sides[0]);
		end_lane(race.sides[0], round % 5);
		if (round % 2)
			end_lane(race.sides[1], (int)ft_random_below(5));
	}
	for (size_t i = 0; i < race.reader_count; i++)
		actor_stop(&race.readers[i].actor);
	for (int i = 0; i < 2; i++)
		check_node(race.nodes[i], race.accepted[i]);
}

static void pollers(void)
{
	run(&(struct style){ { .counters = true },
			     { poll_queue, poll_queue, watch_counters } });
}

static void sleepers(void)
{
	run(&(struct style){ { .wait = FI_WAIT_FD },
			     { sleep_in_sread, sleep_on_descriptor } });
}

/* Each queue's sleeper makes progress for the other's. */
static void two_queues(void)
{
	run(&(struct style){
		{ .wait = FI_WAIT_FD, .separate_cqs = true, .counters = true },
		{ sleep_in_sread, watch_counters } });
}

/* One reader for each queue, so that a buffer's entries stay in order. */
static void multi_recv(void)
{
	run(&(struct style){ { .caps = FI_MULTI_RECV,
			       .wait = FI_WAIT_FD,
			       .separate_cqs = true },
			     { sleep_on_descriptor } });
}

static void auto_progress(void)
{
	run(&(struct style){ { .wait = FI_WAIT_FD,
			       .adjust_hints = ft_ask_for_auto_progress },
			     { sleep_on_descriptor, poll_queue } });
}

/* Posts and reads take no lock, while another thread has the event queue. */
static void unlocked(void)
{
	struct side *sides = race.sides[0];

	open_nodes(&(struct style){ .config.threading = FI_THREAD_DOMAIN });
	for (int round = 0; round < ft_iterations(5); round++) {
		open_lane(sides);
		close_side(&sides[1]);
		FT_REPEAT(read_events(), sides[0].ep->shut_down);
		let_run();
		close_side(&sides[0]);
	}
	for (int i = 0; i < 2; i++)
		check_node(race.nodes[i], race.accepted[i]);
}

static const struct ft_case cases[] = {
	{ .name = "pollers", .run = pollers, .types = FT_RELIABLE },
	{ .name = "sleepers", .run = sleepers, .types = FT_RELIABLE },
	{ .name = "two_queues", .run = two_queues, .types = FT_RELIABLE },
	{ .name = "unlocked", .run = unlocked, .types = FT_MSG },
	{ .name = "multi_recv", .run = multi_recv, .types = FT_RDM },
	{ .name = "auto_progress", .run = auto_progress, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	setenv("FI_OFI_SETTLE_CANCEL_GRACE", "3ms", 0);
	setenv("FI_OFI_SETTLE_KEEPALIVE", "20ms", 0);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
