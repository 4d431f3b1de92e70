/* SPDX-License-Identifier: BSD-2-Clause */
/* Many MSG endpoints on one queue: on the null provider, and on a real one. */
#include <stdlib.h>

#include "fabtest.h"
#include "limits_support.h"

#define MANY ((size_t)10000)
#define RECEIVES_EACH 100

struct crowd {
	struct ft_site site;
	struct ft_lane first;
	struct fid_ep *eps[MANY];
	size_t count;
	/* The provider's context of each endpoint's latest receive. */
	void *held[MANY];
	struct account account;
};

static struct crowd crowd;

static void crowd_open(void)
{
	crowd.site = ft_site_on_null(FI_THREAD_SAFE, true);
	crowd.first = ft_lane_open(&crowd.site, NULL);
	crowd.account = account_open(MANY * RECEIVES_EACH);
	sp_script.held = crowd.held;
}

static void crowd_fill(void)
{
	for (; crowd.count < MANY; crowd.count++) {
		struct ft_lane lane = ft_lane_open(&crowd.site, crowd.first.cq);

		crowd.eps[crowd.count] = lane.ep;
		for (int i = 0; i < RECEIVES_EACH; i++)
			FT_OK(account_receive(&crowd.account, &lane,
					      FI_ADDR_UNSPEC, crowd.count));
	}
}

static void crowd_close(void)
{
	while (crowd.count)
		FT_OK(fi_close(&crowd.eps[--crowd.count]->fid));
	FT_OK(fi_close(&crowd.first.ep->fid));
	account_collect(&crowd.account, crowd.first.cq);
	account_close(&crowd.account);
	FT_OK(fi_close(&crowd.first.cq->fid));
	ft_site_close(&crowd.site);
}

/* After an outage each has a failure unread, and they are closed in a row. */
static void ten_thousand(void)
{
	crowd_open();
	expect_to_fit_in(160 * MIB);
	crowd_fill();
	ft_lane_idle(&crowd.first, 600);
	while (crowd.count) {
		sp_end_held(crowd.first.core_cq, crowd.held[--crowd.count],
			    FI_EIO);
		FT_OK(fi_close(&crowd.eps[crowd.count]->fid));
	}
	crowd_close();
	FT_EQ(crowd.account.failed, MANY);
}

static void ten_thousand_in_the_tool(void)
{
	crowd_open();
	crowd_fill();
	expect_tool_to_see(MANY + 1, MANY * RECEIVES_EACH);
	crowd_close();
}

static int open_another(void)
{
	int ret;

	FT_CHECK(crowd.count < MANY);
	ret = fi_endpoint(crowd.site.domain, crowd.site.info,
			  &crowd.eps[crowd.count], NULL);
	crowd.count += !ret;
	return ret;
}

static void out_of_memory(void)
{
	int ret;

	crowd_open();
	for (int i = 0; i < RECEIVES_EACH; i++)
		FT_OK(account_receive(&crowd.account, &crowd.first,
				      FI_ADDR_UNSPEC, 0));
	allow_only(5 * MIB);
	while (!(ret = open_another()))
		continue;
	FT_EQ(ret, -FI_ENOMEM);
	FT_OK(fi_close(&crowd.eps[--crowd.count]->fid));
	FT_OK(open_another());
	crowd_close();
}

static void close_all_with_receives(struct ft_node *node, size_t count)
{
	for (struct ft_ep *ep = node->eps; ep; ep = ep->next)
		ft_ep_close(ep);
	ft_drain(node);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECANCELED), count * FT_BATCH);
	ft_ledger_verify(&node->ledger);
}

static void open_with_receives(struct ft_node *node, size_t count)
{
	struct ft_buf *buf = ft_buf_open(node, FT_EAGER);

	while (count--) {
		struct ft_ep *ep = ft_ep_open(node);

		for (int i = 0; i < FT_BATCH; i++)
			FT_CHECK(ft_try_post(ep, &(struct ft_transfer){
							 .kind = FT_RECV,
							 .buf = buf,
							 .size = buf->size }));
	}
}

static void ten_thousand_sockets(void)
{
	struct ft_node *node;

	/* From 1.18, tcp would add 16 KiB to each receive. */
	FT_OK(setenv("FI_TCP_MAX_RX_SIZE", "128", 1));
	node = ft_node_open(NULL);
	allow_descriptors(MANY + 100);
	expect_to_fit_in(512 * MIB);
	open_with_receives(node, MANY);
	close_all_with_receives(node, MANY);
}

static void out_of_descriptors(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct fid_ep *ep;

	open_with_receives(node, FT_BATCH);
	allow_descriptors(0);
	FT_EQ(fi_endpoint(node->domain, node->info, &ep, NULL), -FI_EMFILE);
	close_all_with_receives(node, FT_BATCH);
	allow_descriptors(256);
}

static const struct ft_case cases[] = {
	{ "ten_thousand", ten_thousand, .fresh = true },
	{ "ten_thousand_in_the_tool", ten_thousand_in_the_tool, .fresh = true },
	{ "out_of_memory", out_of_memory, .fresh = true },
	{ "ten_thousand_sockets", ten_thousand_sockets, FT_MSG, .fresh = true },
	{ "out_of_descriptors", out_of_descriptors, FT_MSG, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
