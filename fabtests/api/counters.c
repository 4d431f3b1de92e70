/* SPDX-License-Identifier: BSD-2-Clause */
/* A bound counter sees each operation once, as a success or as an error. */
#include "support.h"

static const struct ft_config config = { .counters = true,
					 .wait = FI_WAIT_UNSPEC };

static void check_counts(struct fid_cntr *counter, int successes, int errors)
{
	FT_EQ(fi_cntr_read(counter), successes);
	FT_EQ(fi_cntr_readerr(counter), errors);
}

static void count_each_once(void)
{
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_node *node = pair.a->node;
	struct ft_op *withdrawn;

	ft_ping(pair.a, pair.b);
	ft_ping(pair.a, pair.b);
	ft_ping(pair.b, pair.a);
	FT_OK(fi_cntr_wait(node->tx_cntr, 2, ft_timeout_ms()));
	FT_EQ(fi_cntr_wait(node->tx_cntr, 3, 10), -FI_ETIMEDOUT);
	check_counts(node->tx_cntr, 2, 0);
	check_counts(node->rx_cntr, 1, 0);

	withdrawn = recv_small(pair.a);
	FT_OK(fi_cancel(&pair.a->ep->fid, withdrawn));
	ft_await(withdrawn, FI_ECANCELED);
	FT_OK(fi_cntr_seterr(node->rx_cntr, 0));

	for (int i = 0; i < 3; i++)
		recv_small(pair.a);
	tsend_filled(pair.a, LARGE, 0);
	settle(pair.a);
	check_counts(node->tx_cntr, 2, 1);
	check_counts(node->rx_cntr, 1, 3);
}

static void set_and_add(void)
{
	struct ft_node *node = ft_node_open(&config);
	struct fid_cntr *counter = node->tx_cntr;

	FT_CHECK(counter->fid.context == node);
	FT_OK(fi_cntr_set(counter, 10));
	FT_OK(fi_cntr_add(counter, 5));
	FT_OK(fi_cntr_seterr(counter, 2));
	FT_OK(fi_cntr_adderr(counter, 1));
	check_counts(counter, 15, 3);
}

static const struct ft_case cases[] = {
	{ .name = "count_each_once", .run = count_each_once },
	{ .name = "set_and_add", .run = set_and_add },
};

int main(int argc, char **argv)
{
	return api_main(argc, argv, cases, FT_COUNT(cases));
}
