/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The scenarios of contrib/demo. Each posts operations, closes something and
 * prints how many came back. It judges nothing, so stock libfabric can run it.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fabtest.h"

#define PATIENCE_MS 2000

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
		CLOSE_UNDER_SLEEPER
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
};

static struct ft_ep *set_up(const struct scenario *scenario)
{
	struct ft_config config = { .shared_rx = scenario->ending ==
						 CLOSE_SHARED_RX };

	ft_opts.type = scenario->type;
	if (scenario->type == FI_EP_RDM)
		config.caps =
			FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_MULTI_RECV;
	if (scenario->ending == CLOSE_UNDER_SLEEPER)
		config.wait = FI_WAIT_UNSPEC;
	return ft_stalled_pair(&config).a;
}

/* Leaves all open at the end, since a thread may still be asleep on the CQ. */
static _Noreturn void play(const struct scenario *scenario)
{
	struct ft_ep *ep = set_up(scenario);
	struct ft_node *node = ep->node;
	struct ft_ledger *ledger = &node->ledger;
	struct ft_sleeper sleeper = { .node = node, .wanted = FT_BATCH };
	size_t before = ledger->posted;
	struct ft_wait wait = { 0 };
	size_t returned;
	size_t posted;

	ledger->lenient = true;
	ft_post_batch(ep, scenario->kind, scenario->size, FT_BATCH);
	posted = ledger->posted - before;
	if (scenario->ending == CLOSE_UNDER_SLEEPER) {
		node->paused = true;
		ft_sleeper_start(&sleeper);
	}
	if (scenario->ending == SHUTDOWN)
		FT_OK(fi_shutdown(ep->ep, 0));
	else
		ft_ep_close(ep);
	FT_CLOSE(node->srx);
	while (ledger->returned < ledger->posted &&
	       ft_wait_more(&wait, PATIENCE_MS))
		ft_progress();
	returned = ledger->returned - before;
	printf("posted=%zu returned=%zu lost=%zu\n", posted, returned,
	       posted - returned);
	_exit(0);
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
			play(scenario);
	}
	if (ft_opts.list)
		return 0;
	fprintf(stderr, "name one scenario: try --list\n");
	return 2;
}
