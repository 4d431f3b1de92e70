/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: null_cost [MOST_PENDING [ROUNDS]]
 *
 * What the layer costs over the null provider, where it is all there is.
 */
#include <stdlib.h>

#include "lane.h"

#define CYCLES 2000
/* A prime, so that the operations are visited in a scattered order. */
#define STEP 7919

static size_t rounds = 100000;

static void measure_steady_state(const char *prefix,
				 enum fi_threading threading, bool with_layer)
{
	struct ft_site site = ft_site_on_null(threading, with_layer);
	struct ft_lane lane = ft_lane_open(&site, NULL);

	ft_lane_measure(&lane, prefix, rounds, rounds * FT_WINDOW);
	ft_lane_close(&lane);
	ft_site_close(&site);
}

/* Receive i has tag i, and the address of held[i] as its context. */
struct crowd {
	struct ft_lane lane;
	void **held;
	size_t size;
};

static void post(struct crowd *crowd, size_t i)
{
	FT_OK(fi_trecv(crowd->lane.ep, NULL, 0, NULL, FI_ADDR_UNSPEC, i, 0,
		       &crowd->held[i]));
}

static void complete(struct crowd *crowd, size_t i)
{
	struct fi_cq_tagged_entry entry;

	sp_end_held(crowd->lane.core_cq, crowd->held[i], 0);
	FT_EQ(fi_cq_read(crowd->lane.cq, &entry, 1), 1);
	FT_CHECK(entry.op_context == &crowd->held[i]);
}

static void cancel(struct crowd *crowd, size_t i)
{
	FT_OK(fi_cancel(&crowd->lane.ep->fid, &crowd->held[i]));
	FT_EQ(ft_lane_poll_later(&crowd->lane, 0), -FI_EAVAIL);
	FT_CHECK(ft_lane_take_error(&crowd->lane, FI_ECANCELED) ==
		 &crowd->held[i]);
}

static void measure_turnover(struct crowd *crowd, const char *name,
			     void (*end)(struct crowd *crowd, size_t i))
{
	ft_meter_start();
	for (size_t cycle = 0; cycle < CYCLES; cycle++) {
		size_t i = cycle * STEP % crowd->size;

		end(crowd, i);
		post(crowd, i);
	}
	ft_meter_stop(CYCLES, "pending_%zu.%s_and_post", crowd->size, name);
}

static void measure_close(struct crowd *crowd)
{
	ft_meter_start();
	FT_OK(fi_close(&crowd->lane.ep->fid));
	for (size_t i = 0; i < crowd->size; i++)
		ft_lane_take_error(&crowd->lane, FI_ECANCELED);
	ft_meter_stop(crowd->size, "pending_%zu.close", crowd->size);
	FT_EQ(ft_lane_poll_later(&crowd->lane, 0), -FI_EAGAIN);
	FT_OK(fi_close(&crowd->lane.cq->fid));
}

static void measure_crowd(size_t size)
{
	struct ft_site site = ft_site_on_null(FI_THREAD_DOMAIN, true);
	struct crowd crowd = { .lane = ft_lane_open(&site, NULL),
			       .held = calloc(size, sizeof(void *)),
			       .size = size };

	FT_CHECK(crowd.held);
	sp_script.held = crowd.held;
	/* Paid once for each operation: its memory, its aging, its index. */
	ft_meter_start();
	for (size_t i = 0; i < size; i++)
		post(&crowd, i);
	cancel(&crowd, 0);
	post(&crowd, 0);
	ft_meter_stop(size, "pending_%zu.fill", size);
	measure_turnover(&crowd, "complete", complete);
	measure_turnover(&crowd, "cancel", cancel);
	measure_close(&crowd);
	ft_site_close(&site);
	free(crowd.held);
}

static size_t parse_count(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count <= 0)
		FT_FAIL("\"%s\" is not a positive whole number; usage: "
			"null_cost [MOST_PENDING [ROUNDS]]",
			text);
	return (size_t)count;
}

int main(int argc, char **argv)
{
	size_t most_pending = argc > 1 ? parse_count(argv[1]) : 1000000;

	if (argc > 2)
		rounds = parse_count(argv[2]);
	measure_steady_state("null.bare", FI_THREAD_DOMAIN, false);
	measure_steady_state("null.domain", FI_THREAD_DOMAIN, true);
	measure_steady_state("null.safe", FI_THREAD_SAFE, true);
	for (size_t size = 10; size < most_pending; size *= 100)
		measure_crowd(size);
	measure_crowd(most_pending);
	return 0;
}
