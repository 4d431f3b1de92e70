/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: rxm_cost steady|brief|loss|verbs
 *
 * Workloads on tcp;ofi_rxm for contrib/bench-instructions, which sets FI_HOOK.
 */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "lane.h"

/* 64,000 operations of 4 microseconds span one period of the layer's aging. */
#define MICROSECONDS 4
#define STEADY_ROUNDS 2000
#define BRIEF_ROUNDS 200
#define LARGE_MESSAGE (1 << 20)

static void measure_large_messages(const struct ft_lane *lane,
				   const char *prefix)
{
	ft_lane_exchange(lane, 1, LARGE_MESSAGE);
	ft_meter_start();
	ft_lane_exchange(lane, 1, LARGE_MESSAGE);
	ft_meter_stop(FT_ROUND, "%s.operation_1MiB", prefix);
}

static void measure_steady_state(const char *prefix,
				 enum fi_threading threading, size_t rounds,
				 bool large)
{
	struct ft_site site = ft_site_on_rxm(threading);
	struct ft_lane lane = ft_lane_open(&site, NULL);

	lane.peer = ft_lane_address(&site, &lane);
	lane.microseconds = MICROSECONDS;
	if (large)
		measure_large_messages(&lane, prefix);
	ft_lane_measure(&lane, prefix, rounds, FT_WINDOW);
	ft_lane_close(&lane);
	ft_site_close(&site);
}

static void post_receive(const struct ft_lane *lane, fi_addr_t source,
			 void *context)
{
	FT_OK(fi_trecv(lane->ep, NULL, 0, NULL, source, 1, 0, context));
}

/* They have our port at other loopback addresses, and are never contacted. */
static void await_bystanders(const struct ft_site *site,
			     const struct ft_lane *lane, uint32_t count)
{
	struct sockaddr_in name;
	size_t len = sizeof(name);
	fi_addr_t addr;

	FT_OK(fi_getname(&lane->ep->fid, &name, &len));
	for (uint32_t i = 1; i <= count; i++) {
		name.sin_addr.s_addr = htonl(INADDR_LOOPBACK + i);
		FT_EQ(fi_av_insert(site->av, &name, 1, &addr, 0, NULL), 1);
		post_receive(lane, addr, NULL);
	}
}

/* Tags that no other message or receive has. */
static void measure_crowded(uint32_t others)
{
	struct ft_site site = ft_site_on_rxm(FI_THREAD_DOMAIN);
	struct ft_lane lane = ft_lane_open(&site, NULL);

	lane.peer = ft_lane_address(&site, &lane);
	for (uint64_t i = 1; i <= others; i++) {
		FT_OK(fi_trecv(lane.ep, NULL, 0, NULL, lane.peer, i << 32, 0,
			       NULL));
		FT_REPEAT(ft_lane_idle(&lane, 1),
			  !fi_tinject(lane.ep, NULL, 0, lane.peer,
				      i << 32 | 1U << 31));
	}
	ft_lane_exchange(&lane, BRIEF_ROUNDS, 8);
	ft_meter_start();
	ft_lane_exchange(&lane, BRIEF_ROUNDS, 8);
	ft_meter_stop(BRIEF_ROUNDS * FT_ROUND, "unmatched_%u.operation",
		      others);
	FT_OK(fi_close(&lane.ep->fid));
	FT_OK(fi_close(&lane.cq->fid));
	ft_site_close(&site);
}

static void connect_lanes(const struct ft_lane *lane,
			  const struct ft_lane *peer)
{
	FT_REPEAT((ft_lane_idle(lane, 1), ft_lane_idle(peer, 1)),
		  !fi_tinject(lane->ep, NULL, 0, lane->peer, 0));
}

static void measure_loss(uint32_t peers)
{
	struct ft_site site = ft_site_on_rxm(FI_THREAD_DOMAIN);
	struct ft_site far_site = ft_site_on_rxm(FI_THREAD_DOMAIN);
	struct ft_lane lane = ft_lane_open(&site, NULL);
	struct ft_lane victim = ft_lane_open(&far_site, NULL);

	lane.peer = ft_lane_address(&site, &victim);
	connect_lanes(&lane, &victim);
	for (int i = 0; i < FT_WINDOW; i++)
		post_receive(&lane, lane.peer, &victim);
	await_bystanders(&site, &lane, peers - 1);
	ft_lane_idle(&lane, 1500);
	ft_lane_close(&victim);

	ft_meter_start();
	for (int i = 0; i < FT_WINDOW; i++) {
		FT_REPEAT((void)0, ft_lane_poll_later(&lane, 1) == -FI_EAVAIL);
		FT_CHECK(ft_lane_take_error(&lane, FI_ECONNRESET) == &victim);
	}
	/* Work that the loss only put off counts too. */
	ft_lane_idle(&lane, 1000);
	ft_meter_stop(1, "peers_%u.loss", peers);

	ft_lane_close(&lane);
	ft_site_close(&far_site);
	ft_site_close(&site);
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";
	size_t rounds = strcmp(mode, "brief") ? STEADY_ROUNDS : BRIEF_ROUNDS;

	if (!strcmp(mode, "loss")) {
		ft_shrink_rxm();
		FT_OK(setenv("FI_OFI_RXM_RX_SIZE", "16384", 1));
		measure_loss(10);
		measure_loss(10000);
		measure_crowded(10);
		measure_crowded(10000);
	} else if (!strcmp(mode, "verbs")) {
		measure_steady_state("verbs", FI_THREAD_SAFE, BRIEF_ROUNDS,
				     true);
	} else if (!strcmp(mode, "steady") || !strcmp(mode, "brief")) {
		measure_steady_state("rxm.domain", FI_THREAD_DOMAIN, rounds,
				     rounds == STEADY_ROUNDS);
		measure_steady_state("rxm.safe", FI_THREAD_SAFE, rounds,
				     rounds == STEADY_ROUNDS);
	} else {
		FT_FAIL("usage: rxm_cost steady|brief|loss|verbs");
	}
	return 0;
}
