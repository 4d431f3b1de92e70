/* SPDX-License-Identifier: BSD-2-Clause */
/* Sends that stall together share a line for each peer, up to eight peers. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rdma/fi_ext_settle.h>

#include "api_support.h"

#define PEERS 10
#define LINES 8
#define SENDS 2
#define STALL_MS 300

static int occurrences(const char *text, const char *word)
{
	int count = 0;

	for (; (text = strstr(text, word)); text++)
		count++;
	return count;
}

/* Each extension call brings the layer's timers up to date. */
static void run_timers(struct ft_ep *ep)
{
	struct fi_settle_counts counts = { .size = sizeof(counts) };
	struct fi_settle_ops *ops;

	FT_OK(fi_open_ops(&ep->ep->fid, FI_SETTLE_OPS, 0, (void **)&ops, NULL));
	FT_OK(ops->counts(ep->ep, &counts));
}

static void capture_report(struct ft_ep *ep, char *text, size_t size)
{
	int capture = memfd_create("stderr", MFD_CLOEXEC);
	int saved = dup(STDERR_FILENO);

	FT_EQ(dup2(capture, STDERR_FILENO), STDERR_FILENO);
	ft_sleep_ms(STALL_MS + 50);
	run_timers(ep);
	ft_progress_for(20);
	run_timers(ep);
	FT_EQ(dup2(saved, STDERR_FILENO), STDERR_FILENO);
	FT_CHECK(pread(capture, text, size - 1, 0) >= 0);
	close(capture);
	close(saved);
}

static void several_peers(void)
{
	struct ft_transfer send = { .kind = FT_TSEND, .size = LARGE };
	fi_addr_t peers[PEERS];
	char text[8192] = "";
	struct ft_node *far;
	struct ft_ep *ep;
	int64_t start;

	FT_OK(setenv("FI_OFI_SETTLE_STALL_REPORT", "0.3", 1));
	ep = lone_ep(NULL);
	far = ft_node_open(NULL);
	send.buf = filled_buf(ep, LARGE, 0);
	for (int i = 0; i < PEERS; i++) {
		ft_ping(ep, ft_link(ep, far));
		peers[i] = ep->dest;
	}
	start = ft_now_ms();
	for (int i = 0; i < PEERS * SENDS; i++) {
		ep->dest = peers[i % PEERS];
		ft_post(ep, &send);
	}
	run_timers(ep);
	if (ft_now_ms() - start >= STALL_MS - 10)
		ft_skip("too slow to post the sends together");
	capture_report(ep, text, sizeof(text));
	if (occurrences(text, " waiting=2 ") != LINES ||
	    occurrences(text, "stall: 4 more ") != 1 ||
	    occurrences(text, "stall: ") != LINES + 1)
		FT_FAIL("the report is \"%s\"", text);
	settle(ep);
}

static const struct ft_case cases[] = {
	{ .name = "several_peers", .run = several_peers, .fresh = true },
};

int main(int argc, char **argv)
{
	return api_main(argc, argv, cases, FT_COUNT(cases));
}
