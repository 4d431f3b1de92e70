/* SPDX-License-Identifier: BSD-2-Clause */
/* Sends that stall together share a line for each peer, up to eight peers. */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define PEERS 10
#define LINES 8
#define SENDS 2
#define STALL_MS 300

static const char *capture_report(struct ft_ep *ep)
{
	ft_capture_start();
	ft_sleep_ms(STALL_MS + 50);
	ft_get_counts(ep);
	ft_progress_for(20);
	ft_get_counts(ep);
	return ft_capture_stop();
}

/* Returns NULL if the machine was too busy to post the sends together. */
static struct ft_ep *post_together(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_node *far = ft_node_open(NULL);
	const struct ft_transfer send = { .kind = FT_TSEND,
					  .buf = ft_filled_buf(ep, FT_LARGE, 0),
					  .size = FT_LARGE };
	fi_addr_t peers[PEERS];
	int64_t start;

	for (int i = 0; i < PEERS; i++) {
		ft_ping(ep, ft_link(ep, far));
		peers[i] = ep->dest;
	}
	start = ft_now_ms();
	for (int i = 0; i < PEERS * SENDS; i++) {
		ep->dest = peers[i % PEERS];
		ft_post(ep, &send);
	}
	ft_get_counts(ep);
	return ft_now_ms() - start < STALL_MS - 10 ? ep : NULL;
}

static void several_peers(void)
{
	const char *text;
	struct ft_ep *ep;

	ft_setting("STALL_REPORT", "0.3");
	FT_REPEAT(ft_close_nodes(), (ep = post_together()));
	text = capture_report(ep);
	if (ft_occurrences(text, " waiting=2 ") != LINES ||
	    ft_occurrences(text, "stall: 4 more ") != 1 ||
	    ft_occurrences(text, "stall: ") != LINES + 1)
		FT_FAIL("the report is \"%s\"", text);
	ft_close_counted(ep);
}

static const struct ft_case cases[] = {
	{ .name = "several_peers", .run = several_peers, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
