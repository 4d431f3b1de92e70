/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libfabric 9123: verbs 1.18.1 raises FI_SHUTDOWN twice. No version under test
 * does, so this writes the second event to tcp's queue, beneath the layer.
 */
#include "fabtest.h"

static struct fi_ops_fabric real_ops;
static struct fid_eq *newest_eq;

static int note_eq(struct fid_fabric *fabric, struct fi_eq_attr *attr,
		   struct fid_eq **eq, void *context)
{
	int ret = real_ops.eq_open(fabric, attr, eq, context);

	newest_eq = *eq;
	return ret;
}

/* All of tcp's fabrics share one table. */
static void watch_tcp(void)
{
	struct fi_ops_fabric *ops = ft_node_open(NULL)->fabric->ops;

	real_ops = *ops;
	ops->eq_open = note_eq;
}

static void given_once(void)
{
	struct fi_eq_cm_entry entry;
	struct ft_pair pair;
	uint32_t type;

	watch_tcp();
	pair = ft_pair_open(
		&(struct ft_config){ .provider = "tcp;ofi_settle" });
	FT_OK(fi_shutdown(pair.b->ep, 0));
	FT_REPEAT((void)0, fi_eq_read(newest_eq, &type, &entry, sizeof(entry),
				      FI_PEEK) > 0);
	FT_EQ(type, FI_SHUTDOWN);
	FT_EQ(fi_eq_write(newest_eq, type, &entry, sizeof(entry), 0),
	      sizeof(entry));
	FT_REPEAT(ft_poll_eq(pair.b->node), pair.b->shut_down);
	FT_EQ(fi_eq_read(pair.b->node->eq, &type, &entry, sizeof(entry), 0),
	      -FI_EAGAIN);
}

static const struct ft_case cases[] = {
	{ "given_once", given_once, .types = FT_MSG },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
