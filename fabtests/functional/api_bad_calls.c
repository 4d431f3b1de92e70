/* SPDX-License-Identifier: BSD-2-Clause */
/* A call that makes no sense returns an error, and leaves all in order. */

#include "fabtest.h"

#define UNKNOWN 0x7777
#define INVALID(call) FT_EQ(call, -FI_EINVAL)
#define ABSENT(call) FT_EQ(call, -FI_ENOSYS)

static void finish(struct ft_pair pair)
{
	ft_ping(pair.a, pair.b);
	ft_close_pair_counted(pair);
}

static void missing_attributes(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct fid_fabric *fabric = pair.a->node->fabric;
	struct fid_domain *domain = pair.a->node->domain;
	struct fi_cq_attr format = { .format = UNKNOWN };
	void *none = NULL;

	INVALID(fi_domain(fabric, NULL, (void *)&none, NULL));
	INVALID(fi_passive_ep(fabric, NULL, (void *)&none, NULL));
	INVALID(fi_eq_open(fabric, NULL, (void *)&none, NULL));
	INVALID(fi_endpoint(domain, NULL, (void *)&none, NULL));
	INVALID(fi_srx_context(domain, NULL, (void *)&none, NULL));
	INVALID(fi_cq_open(domain, NULL, (void *)&none, NULL));
	INVALID(fi_cq_open(domain, &format, (void *)&none, NULL));
	INVALID(fi_cntr_open(domain, NULL, (void *)&none, NULL));
	INVALID(fi_av_open(domain, NULL, (void *)&none, NULL));
	INVALID(fi_mr_regattr(domain, NULL, 0, (void *)&none));
	ABSENT(fi_set_ops(&domain->fid, NULL, 0, NULL, NULL));
	FT_CHECK(!none);
	finish(pair);
}

static void wrong_bindings(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_node *node = pair.a->node;
	struct fid *cq = &node->tx_cq->fid;

	INVALID(fi_ep_bind(pair.a->ep, NULL, 0));
	INVALID(fi_ep_bind(pair.a->ep, &node->domain->fid, 0));
	INVALID(fi_ep_bind(pair.a->ep, &pair.b->node->tx_cq->fid, FI_RECV));
	INVALID(fi_ep_bind(pair.a->ep, &pair.a->ep->fid, 0));
	INVALID(fi_trywait(node->fabric, &cq, 1));
	INVALID(fi_trywait(node->fabric, &(struct fid *){ &pair.a->ep->fid },
			   1));
	ABSENT(cq->ops->bind(cq, &pair.a->ep->fid, 0));
	finish(pair);
}

/* An RDM endpoint takes its bindings in any order, and judges them itself. */
static void wrong_bindings_before_enable(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct fid *cq = &node->tx_cq->fid;
	struct fid_ep *ep;

	FT_OK(fi_endpoint(node->domain, node->info, &ep, NULL));
	FT_EQ(fi_ep_bind(ep, cq, FI_TRANSMIT | FI_READ), -FI_EBADFLAGS);
	FT_OK(fi_ep_bind(ep, cq, FI_TRANSMIT));
	INVALID(fi_ep_bind(ep, cq, FI_TRANSMIT | FI_RECV));
	FT_EQ(fi_enable(ep), -FI_EOPBADSTATE);
	FT_EQ(ft_drain(node), 0);
	FT_OK(fi_ep_bind(ep, &node->av->fid, 0));
	FT_EQ(fi_enable(ep), -FI_ENOCQ);
	FT_OK(fi_ep_bind(ep, cq, FI_RECV));
	FT_OK(fi_enable(ep));
	FT_EQ(ft_drain(node), 0);
	FT_CLOSE(ep);
}

/* Neither tcp nor verbs has these, and their answer comes through. */
static void absent_below(void)
{
	const struct ft_config config = { .counters = ft_provider_has("tcp") };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_node *node = pair.a->node;
	struct fid_mr *mr = ft_buf_open(node, FT_SMALL)->mr;
	uint64_t value = FI_TRANSMIT, key = fi_mr_key(mr);

	INVALID(fi_mr_bind(mr, &node->tx_cq->fid, 0));
	ABSENT(fi_mr_bind(mr, &pair.a->ep->fid, 0));
	if (config.counters)
		ABSENT(fi_mr_bind(mr, &node->rx_cntr->fid, FI_REMOTE_WRITE));
	ABSENT(fi_mr_enable(mr));
	FT_EQ(fi_mr_key(mr), key);
	ABSENT(fi_control(&pair.a->ep->fid, FI_GETOPSFLAG, &value));
	ABSENT(fi_get_val(&node->domain->fid, UNKNOWN, &value));
	ABSENT(fi_control(&node->fabric->fid, UNKNOWN, &value));
	ABSENT(fi_control(&node->tx_cq->fid, UNKNOWN, &value));
	ABSENT(fi_cq_sread(node->tx_cq, &value, 1, NULL, 0));
	ABSENT(fi_cq_signal(node->tx_cq));
	ABSENT(fi_listen((struct fid_pep *)pair.a->ep));
	if (ft_opts.type == FI_EP_RDM)
		ABSENT(fi_shutdown(pair.a->ep, 0));
	finish(pair);
}

static void on_a_listener(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct ft_name name = ft_listen(node);
	struct ft_pair pair = { .a = ft_lone_ep(NULL) };
	struct fid *pep = &node->pep->fid;
	size_t size = sizeof(name.bytes);

	INVALID(fi_pep_bind(node->pep, &node->tx_cq->fid, 0));
	ABSENT(fi_control(pep, FI_ALIAS, NULL));
	ABSENT(fi_control(pep, UNKNOWN, NULL));
	ABSENT(fi_cancel(pep, node));
	ABSENT(fi_getpeer((struct fid_ep *)node->pep, name.bytes, &size));
	FT_CHECK(fi_setopt(pep, FI_OPT_ENDPOINT, UNKNOWN, &size, sizeof(size)) <
		 0);
	pair.b = ft_link(pair.a, node);
	finish(pair);
}

static void check_not_an_endpoint(struct fi_settle_ops *ops, void *fid)
{
	struct fi_settle_status status = { .size = sizeof(status) };
	struct fi_settle_counts counts = { .size = sizeof(counts) };
	struct fi_settle_lost_peer lost = { .size = sizeof(lost) };

	INVALID(ops->status(fid, &status));
	INVALID(ops->disconnect(fid, 0));
	INVALID(ops->cancel_all(fid));
	INVALID(ops->set_deadline(fid, 1));
	INVALID(ops->read_lost_peer(fid, &lost));
	INVALID(ops->counts(fid, &counts));
}

/* Also run under another hook, whose endpoints wrap the layer's. */
static void extension(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct fi_settle_counts counts = { 0 };
	struct fid_ep *ep = pair.a->ep;
	struct ft_op *op = ft_recv_small(pair.a);
	struct fi_settle_ops *ops;

	FT_EQ(fi_open_ops(&ep->fid, FI_SETTLE_OPS, 1, (void **)&ops, NULL),
	      -FI_EBADFLAGS);
	FT_OK(fi_open_ops(&ep->fid, FI_SETTLE_OPS, 0, (void **)&ops, NULL));
	check_not_an_endpoint(ops, NULL);
	check_not_an_endpoint(ops, pair.a->node->tx_cq);
	INVALID(ops->status(ep, NULL));
	INVALID(ops->read_lost_peer(ep, NULL));
	INVALID(ops->counts(ep, &counts));
	counts.size = sizeof(counts);
	FT_OK(ops->counts(ep, &counts));
	FT_EQ(counts.pending, 1);
	FT_OK(ops->cancel_all(ep));
	ft_await(op, FI_ECANCELED);
	finish(pair);
}

static const struct ft_case cases[] = {
	{ .name = "missing_attributes", .run = missing_attributes },
	{ .name = "wrong_bindings", .run = wrong_bindings },
	{ .name = "wrong_bindings_before_enable",
	  .run = wrong_bindings_before_enable,
	  .types = FT_RDM },
	{ .name = "absent_below", .run = absent_below },
	{ .name = "on_a_listener", .run = on_a_listener, .types = FT_MSG },
	{ .name = "extension", .run = extension, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
