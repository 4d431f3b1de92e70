/* SPDX-License-Identifier: BSD-2-Clause */
/* Whatever would get round the tracking is refused, and the log says so. */
#include <stdlib.h>
#include <string.h>

#include <rdma/fi_collective.h>
#include <rdma/fi_trigger.h>

#include "fabtest.h"

/* Newer headers deprecate much of what is refused here, or have dropped it. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define BUFFERED_RECV (1ULL << 51)

static void check_refusal(const char *call, ssize_t ret)
{
	const char *text = ft_capture_stop();

	if (ret != -FI_ENOSYS || !strstr(text, "settle"))
		FT_FAIL("%s returned %zd and logged \"%s\"", call, ret, text);
}

#define REFUSED(call) (ft_capture_start(), check_refusal(#call, call))

static void refuse_waiting(struct ft_node *node)
{
	struct fi_wait_attr wait_attr = { .wait_obj = FI_WAIT_UNSPEC };
	struct fi_cq_attr mutex = { .wait_obj = FI_WAIT_MUTEX_COND };
	struct fi_cq_attr peer = { .flags = FI_PEER };
	struct fid_wait *wait;
	struct fid_cq *cq;

	REFUSED(fi_wait_open(node->fabric, &wait_attr, &wait));
	REFUSED(fi_cq_open(node->domain, &mutex, &cq, NULL));
	REFUSED(fi_cq_open(node->domain, &peer, &cq, NULL));
}

static void refuse_endpoints(struct ft_node *node)
{
	struct fi_info *info = fi_dupinfo(node->info);
	struct fid_stx *stx;
	struct fid_ep *ep;

	FT_CHECK(info);
	REFUSED(fi_scalable_ep(node->domain, info, &ep, NULL));
	REFUSED(fi_stx_context(node->domain, info->tx_attr, &stx, NULL));
	info->mode |= BUFFERED_RECV;
	REFUSED(fi_endpoint(node->domain, info, &ep, NULL));
	info->mode = node->info->mode;
	info->tx_attr->op_flags = FI_TRIGGER;
	REFUSED(fi_endpoint(node->domain, info, &ep, NULL));
	info->tx_attr->op_flags = 0;
	info->ep_attr->protocol = FI_PROTO_RDMA_CM_IB_XRC;
	REFUSED(fi_endpoint(node->domain, info, &ep, NULL));
	fi_freeinfo(info);
}

static void refuse_calls(struct ft_ep *ep)
{
	struct fi_context2 context = { 0 };
	const struct fi_msg msg = { .addr = ep->dest, .context = &context };
	struct fid_ep *alias;
	struct fid_mc *group;
	void *ops;

	REFUSED(fi_ep_alias(ep->ep, &alias, FI_TRANSMIT));
	REFUSED(fi_open_ops(&ep->ep->fid, "unknown", 0, &ops, NULL));
	REFUSED(fi_join(ep->ep, &context, 0, &group, NULL));
	REFUSED(fi_barrier(ep->ep, ep->dest, &context));
	REFUSED(fi_sendmsg(ep->ep, &msg, FI_TRIGGER));
}

static void refuse_peer_objects(struct ft_node *node)
{
	struct fi_cntr_attr cntr = { .flags = FI_PEER };
	struct fi_rx_attr rx = { .op_flags = FI_PEER };
	struct fi_av_attr av = { .flags = FI_PEER };
	struct fi_eq_attr eq = { .flags = FI_PEER };
	void *none;

	REFUSED(fi_cntr_open(node->domain, &cntr, (void *)&none, NULL));
	REFUSED(fi_srx_context(node->domain, &rx, (void *)&none, NULL));
	REFUSED(fi_av_open(node->domain, &av, (void *)&none, NULL));
	REFUSED(fi_eq_open(node->fabric, &eq, (void *)&none, NULL));
	REFUSED(fi_domain2(node->fabric, node->info, (void *)&none, FI_PEER,
			   NULL));
	REFUSED(fi_endpoint2(node->domain, node->info, (void *)&none, FI_PEER,
			     NULL));
}

static void refuse_controls(struct ft_ep *ep)
{
	struct fid_domain *domain = ep->node->domain;
	struct fi_collective_attr collective = { 0 };
	uint64_t flags = FI_TRANSMIT | FI_COMPLETION;
	struct fi_deferred_work work = { 0 };
	struct fid_ep *context;

	REFUSED(fi_control(&ep->ep->fid, FI_SETOPSFLAG, &flags));
	REFUSED(fi_tx_context(ep->ep, 0, NULL, &context, NULL));
	REFUSED(fi_control(&domain->fid, FI_QUEUE_WORK, &work));
	REFUSED(fi_set_ops(&domain->fid, "unknown", 0, &flags, NULL));
	REFUSED(fi_query_collective(domain, FI_BARRIER, &collective, 0));
}

/* Each form of post has its own way out. */
static void refuse_triggers(struct ft_ep *ep)
{
	const struct fi_msg_tagged tagged = { .addr = ep->dest };
	const struct fi_msg_atomic atomic = { .addr = ep->dest };
	const struct fi_msg_rma rma = { .addr = ep->dest };
	const struct fi_msg msg = { .addr = ep->dest };

	REFUSED(fi_recvmsg(ep->ep, &msg, FI_TRIGGER));
	REFUSED(fi_tsendmsg(ep->ep, &tagged, FI_TRIGGER));
	REFUSED(fi_trecvmsg(ep->ep, &tagged, FI_TRIGGER));
	REFUSED(fi_readmsg(ep->ep, &rma, FI_TRIGGER));
	REFUSED(fi_writemsg(ep->ep, &rma, FI_TRIGGER));
	REFUSED(fi_atomicmsg(ep->ep, &atomic, FI_TRIGGER));
}

static void refused_with_a_reason(void)
{
	struct ft_pair pair;

	FT_OK(setenv("FI_LOG_LEVEL", "warn", 1));
	pair = ft_pair_open(NULL);
	refuse_waiting(pair.a->node);
	refuse_endpoints(pair.a->node);
	refuse_calls(pair.a);
	refuse_peer_objects(pair.a->node);
	refuse_controls(pair.a);
	refuse_triggers(pair.a);
	ft_ping(pair.a, pair.b);
	ft_close_pair_counted(pair);
}

static void escape_codes_stay_text(void)
{
	struct fid_fabric *fabric;
	struct fi_info *info;
	const char *text;
	int ret;

	FT_OK(setenv("FI_LOG_LEVEL", "warn", 1));
	FT_OK(ft_getinfo(NULL, &info));
	free(info->fabric_attr->prov_name);
	info->fabric_attr->prov_name = strdup("\033[2J;ofi_settle");
	ft_capture_start();
	ret = fi_fabric(info->fabric_attr, &fabric, NULL);
	text = ft_capture_stop();
	FT_EQ(ret, -FI_ENODEV);
	FT_CHECK(strstr(text, "\\x1b[2J;ofi_settle"));
	fi_freeinfo(info);
}

static const struct ft_case cases[] = {
	{ .name = "escape_codes_stay_text",
	  .run = escape_codes_stay_text,
	  .fresh = true },
	{ .name = "refused_with_a_reason",
	  .run = refused_with_a_reason,
	  .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
