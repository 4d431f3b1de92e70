/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The scenarios of contrib/demo. Each posts operations, closes, kills, breaks
 * or cancels something and prints how many came back. It judges nothing, so
 * stock libfabric can run it.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fabtest.h"

#define PATIENCE_MS 2000
#define DEFAULT_GRACE_MS 2000
/* For a batch of large messages on an emulated device. */
#define TRANSFER_MS 8000

struct scenario {
	const char *name;
	enum fi_ep_type type;
	const char *about;
	enum ft_kind kind;
	size_t size;
	enum {
		CLOSE,
		SHUTDOWN,
		CLOSE_SHARED_RX,
		CLOSE_UNDER_SLEEPER,
		KILL_PEER,
		BREAK_LINK,
		CANCEL
	} ending;
};

static const struct scenario scenarios[] = {
	{ "msg-close", FI_EP_MSG, "close with receives posted", FT_RECV,
	  FT_EAGER, CLOSE },
	{ "msg-sends", FI_EP_MSG, "close with sends pending", FT_SEND,
	  FT_RENDEZVOUS, CLOSE },
	{ "msg-shutdown", FI_EP_MSG, "fi_shutdown with receives posted",
	  FT_RECV, FT_EAGER, SHUTDOWN },
	{ "msg-shared-rx", FI_EP_MSG, "close a shared receive context", FT_RECV,
	  FT_EAGER, CLOSE_SHARED_RX },
	{ "msg-sleeper", FI_EP_MSG, "close while a thread is in fi_cq_sread",
	  FT_RECV, FT_EAGER, CLOSE_UNDER_SLEEPER },
	{ "msg-peer-loss", FI_EP_MSG, "peer killed, receives posted", FT_RECV,
	  FT_EAGER, KILL_PEER },
	{ "dgram-close", FI_EP_DGRAM, "close with receives posted", FT_RECV,
	  FT_EAGER, CLOSE },
	{ "rdm-close", FI_EP_RDM, "close with receives posted", FT_RECV,
	  FT_EAGER, CLOSE },
	{ "rdm-tagged", FI_EP_RDM, "close with tagged receives posted",
	  FT_TRECV, FT_EAGER, CLOSE },
	{ "rdm-directed", FI_EP_RDM, "close with directed receives posted",
	  FT_DIRECTED_RECV, FT_EAGER, CLOSE },
	{ "rdm-multi-recv", FI_EP_RDM,
	  "close with multi-receive buffers posted", FT_MULTI_RECV,
	  FT_SEGMENTED, CLOSE },
	{ "rdm-rendezvous", FI_EP_RDM, "close with 1 MiB sends pending",
	  FT_TSEND, FT_RENDEZVOUS, CLOSE },
	{ "rdm-sleeper", FI_EP_RDM, "close while a thread is in fi_cq_sread",
	  FT_RECV, FT_EAGER, CLOSE_UNDER_SLEEPER },
	{ "rdm-loss-sends", FI_EP_RDM, "peer killed, 1 MiB sends pending",
	  FT_TSEND, FT_RENDEZVOUS, KILL_PEER },
	{ "rdm-loss-directed", FI_EP_RDM,
	  "peer killed, directed receives posted", FT_DIRECTED_RECV, FT_EAGER,
	  KILL_PEER },
	{ "rdm-break", FI_EP_RDM, "link breaks: 1 MiB sends that succeed",
	  FT_TSEND, FT_RENDEZVOUS, BREAK_LINK },
	{ "rdm-cancel", FI_EP_RDM, "fi_cancel of 1 MiB sends", FT_TSEND,
	  FT_RENDEZVOUS, CANCEL },
};

static const struct scenario *playing;

static struct ft_config configuration(void)
{
	struct ft_config config = { .shared_rx = playing->ending ==
						 CLOSE_SHARED_RX };

	if (playing->type == FI_EP_RDM)
		config.caps =
			FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_MULTI_RECV;
	if (playing->ending == BREAK_LINK)
		config.caps |= FI_RMA;
	if (playing->ending == CLOSE_UNDER_SLEEPER)
		config.wait = FI_WAIT_UNSPEC;
	return config;
}

static void await_death(struct ft_peer *parent)
{
	struct ft_config config = configuration();

	ft_ping_recv(ft_welcome(ft_node_open(&config), parent));
	ft_peer_barrier(parent);
	ft_peer_idle(parent);
}

static struct ft_ep *receiver;

static struct ft_ep *set_up(struct ft_peer *victim)
{
	struct ft_config config = configuration();
	struct ft_ep *ep;

	if (!victim) {
		struct ft_pair pair = ft_stalled_pair(&config);

		receiver = pair.b;
		return pair.a;
	}
	ep = ft_ep_open(ft_node_open(&config));
	ft_join(ep, victim);
	ft_ping_send(ep);
	ft_peer_barrier(victim);
	return ep;
}

/* In a way that stock meets too: a bad key puts both queue pairs in error. */
static void break_link(struct ft_ep *ep, const struct ft_op *batch)
{
	receiver->node->ledger.lenient = true;
	receiver->node->paused = false;
	ft_progress_for(100);
	if (ft_provider_has("verbs"))
		ft_post_unmatched(ep, FT_READ, FT_SMALL);
	else
		ft_shut_sockets();
	ft_progress_for(500);
	for (size_t i = 0; i < FT_BATCH; i++)
		ft_post_tagged(receiver, FT_TRECV,
			       ft_buf_open(receiver->node, playing->size),
			       batch[i].tag);
}

static void bring_to_end(struct ft_ep *ep, struct ft_op *batch,
			 struct ft_peer *victim)
{
	if (victim) {
		ft_peer_kill(victim);
	} else if (playing->ending == BREAK_LINK) {
		break_link(ep, batch);
	} else if (playing->ending == CANCEL) {
		for (size_t i = 0; i < FT_BATCH; i++)
			fi_cancel(&ep->ep->fid, batch[i].context);
	} else if (playing->ending == SHUTDOWN) {
		FT_OK(fi_shutdown(ep->ep, 0));
	} else {
		ft_ep_close(ep);
		FT_CLOSE(ep->node->srx);
	}
}

static void await_returns(struct ft_node *node)
{
	int patience = PATIENCE_MS;
	struct ft_wait wait = { 0 };

	if (playing->ending == CANCEL)
		patience += DEFAULT_GRACE_MS;
	if (playing->ending == BREAK_LINK && ft_provider_has("verbs"))
		patience += TRANSFER_MS;
	while (node->ledger.returned < node->ledger.posted &&
	       ft_wait_more(&wait, patience)) {
		ft_progress();
		if (node->eq && playing->ending == KILL_PEER)
			ft_poll_eq(node);
	}
}

/* Leaves all open at the end, since a thread may still be asleep on the CQ. */
static void play(void)
{
	struct ft_peer *victim =
		playing->ending == KILL_PEER ? ft_peer_start() : NULL;
	struct ft_ep *ep = set_up(victim);
	struct ft_node *node = ep->node;
	struct ft_ledger *ledger = &node->ledger;
	struct ft_sleeper sleeper = { .node = node, .wanted = FT_BATCH };
	size_t before = ledger->posted;
	struct ft_op *batch;
	size_t returned;
	size_t posted;

	ledger->lenient = true;
	batch = ft_post_batch(ep, playing->kind, playing->size, FT_BATCH);
	posted = ledger->posted - before;
	if (playing->ending == CLOSE_UNDER_SLEEPER) {
		node->paused = true;
		ft_sleeper_start(&sleeper);
	}
	bring_to_end(ep, batch, victim);
	await_returns(node);
	returned = playing->ending == BREAK_LINK ?
			   ft_ledger_count(ledger, 0) - before :
			   ledger->returned - before;
	printf("posted=%zu returned=%zu lost=%zu\n", posted, returned,
	       posted - returned);
	_exit(0);
}

static void start(const struct scenario *scenario)
{
	playing = scenario;
	ft_opts.type = scenario->type;
	ft_run_with_peers(
		&(struct ft_case){ .run = play, .peer = await_death });
}
int main(int argc, char **argv)
{
	ft_parse_options(argc, argv);
	for (size_t i = 0; i < FT_COUNT(scenarios); i++) {
		const struct scenario *scenario = &scenarios[i];

		if (ft_opts.list)
			printf("%s\t%s\t%s\n", scenario->name,
			       ft_type_name(scenario->type), scenario->about);
		else if (ft_opts.name_count == 1 &&
			 !strcmp(ft_opts.names[0], scenario->name))
			start(scenario);
	}
	if (ft_opts.list)
		return 0;
	fprintf(stderr, "name one scenario: try --list\n");
	return 2;
}
