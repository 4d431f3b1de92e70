/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

static struct ft_node *nodes;

static bool is_plain_tcp(const struct ft_config *config)
{
	return ft_is_plain_tcp() && !strcmp(config->provider, "tcp");
}

static struct ft_config with_defaults(const struct ft_config *given)
{
	struct ft_config config = given ? *given : (struct ft_config){ 0 };
	bool rdm = ft_opts.type == FI_EP_RDM;

	if (!config.api_version)
		config.api_version = FI_VERSION(1, 17);
	if (!config.provider)
		config.provider = ft_opts.provider;
	if (!config.source)
		config.source = ft_opts.source;
	if (!config.caps)
		config.caps = rdm ? FI_MSG | FI_TAGGED : FI_MSG;
	if (!config.threading)
		config.threading = getenv("FT_THREAD_DOMAIN") ?
					   FI_THREAD_DOMAIN :
					   FI_THREAD_SAFE;
	if (!config.format)
		config.format = rdm ? FI_CQ_FORMAT_TAGGED : FI_CQ_FORMAT_DATA;
	/* It has no atomics, and ofi_rxm would step in to supply them. */
	if (is_plain_tcp(&config))
		config.caps &= ~FI_ATOMIC;
	return config;
}

/*
 * Before 1.18 only ofi_rxm answers for RDM on tcp. The layer can speak tcp's
 * own protocol all the same, so make the answer that later releases give.
 */
static void stand_in_for_plain_tcp(struct fi_info *info)
{
	info->fabric_attr->prov_name[strlen("tcp")] = '\0';
	info->ep_attr->protocol = FI_PROTO_XNET;
	info->tx_attr->inject_size = 128;
}

struct fi_info *ft_hints(const struct ft_config *given)
{
	struct ft_config config = with_defaults(given);
	struct fi_info *hints = fi_allocinfo();

	FT_CHECK(hints);
	hints->caps = config.caps;
	hints->mode = FI_CONTEXT | FI_RX_CQ_DATA;
	if (ft_opts.type == FI_EP_DGRAM)
		hints->mode |= FI_MSG_PREFIX;
	hints->fabric_attr->prov_name = strdup(config.provider);
	hints->ep_attr->type = ft_opts.type;
	if (config.shared_rx)
		hints->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
	hints->domain_attr->threading = config.threading;
	/* With automatic progress, an RDM domain is always FI_THREAD_SAFE. */
	if (config.threading != FI_THREAD_SAFE && ft_opts.type == FI_EP_RDM)
		hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	hints->domain_attr->mr_mode =
		FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	if (!config.no_mr_local)
		hints->domain_attr->mr_mode |= FI_MR_LOCAL;
	hints->tx_attr->size = config.tx_size;
	hints->tx_attr->op_flags = config.tx_op_flags;
	hints->rx_attr->size = config.rx_size;
	hints->rx_attr->op_flags = config.rx_op_flags;
	if (is_plain_tcp(&config) && ft_stock_has_plain_tcp())
		hints->ep_attr->protocol = FI_PROTO_XNET;
	else if (is_plain_tcp(&config))
		hints->caps &= ~FI_RMA_EVENT;
	if (config.adjust_hints)
		config.adjust_hints(hints);
	return hints;
}

void ft_ask_for_auto_progress(struct fi_info *hints)
{
	hints->domain_attr->data_progress = FI_PROGRESS_AUTO;
}

int ft_getinfo(const struct ft_config *given, struct fi_info **info)
{
	struct ft_config config = with_defaults(given);
	struct fi_info *hints = ft_hints(&config);
	int ret;

	/* Datagram endpoints on verbs have GIDs, not IP addresses. */
	if (ft_opts.type == FI_EP_DGRAM && ft_provider_has("verbs"))
		config.source = NULL;
	ret = fi_getinfo(config.api_version, config.source, config.service,
			 config.source ? FI_SOURCE : 0, hints, info);
	fi_freeinfo(hints);
	if (!ret && is_plain_tcp(&config) && !ft_stock_has_plain_tcp())
		stand_in_for_plain_tcp(*info);
	return ret;
}

static void open_queues(struct ft_node *node)
{
	const struct ft_config *config = &node->config;
	struct fi_cq_attr cq = { .format = config->format,
				 .wait_obj = config->wait,
				 .size = config->cq_size };
	struct fi_cntr_attr cntr = { .wait_obj = config->wait };

	FT_OK(fi_cq_open(node->domain, &cq, &node->tx_cq, node));
	node->rx_cq = node->tx_cq;
	if (config->separate_cqs)
		FT_OK(fi_cq_open(node->domain, &cq, &node->rx_cq, node));
	if (config->counters) {
		FT_OK(fi_cntr_open(node->domain, &cntr, &node->tx_cntr, node));
		FT_OK(fi_cntr_open(node->domain, &cntr, &node->rx_cntr, node));
	}
	if (config->shared_rx)
		FT_OK(fi_srx_context(node->domain, node->info->rx_attr,
				     &node->srx, node));
}

/*
 * FT_OVER_RXM keeps ofi_rxm beneath the layer, as FI_HMEM does where there is a
 * GPU: the layer looks at a domain's protocol, and ofi_rxm does not.
 */
static void open_domain(struct ft_node *node)
{
	struct fi_ep_attr ep = *node->info->ep_attr;
	struct fi_info info = *node->info;

	if (getenv("FT_OVER_RXM"))
		ep.protocol = FI_PROTO_RXD;
	info.ep_attr = &ep;
	FT_OK(fi_domain(node->fabric, &info, &node->domain, node));
}

struct ft_node *ft_node_open(const struct ft_config *config)
{
	struct fi_eq_attr eq = { .wait_obj = FI_WAIT_UNSPEC,
				 .flags = FI_WRITE };
	struct fi_av_attr av = { .type = FI_AV_UNSPEC };
	struct ft_node *node = calloc(1, sizeof(*node));

	FT_CHECK(node);
	node->config = with_defaults(config);
	ft_ledger_init(&node->ledger);
	/* Stock 2.0 gives no flags for a message that was unexpected. */
	node->ledger.lenient =
		getenv("FT_OVER_RXM") && fi_version() == FI_VERSION(2, 0);
	FT_OK(ft_getinfo(config, &node->info));
	FT_OK(fi_fabric(node->info->fabric_attr, &node->fabric, node));
	open_domain(node);
	av.type = node->info->domain_attr->av_type;
	if (ft_opts.type == FI_EP_MSG)
		FT_OK(fi_eq_open(node->fabric, &eq, &node->eq, node));
	else
		FT_OK(fi_av_open(node->domain, &av, &node->av, node));
	open_queues(node);
	node->next = nodes;
	nodes = node;
	return node;
}

void ft_replace_cq(struct ft_node *node, struct fi_cq_attr *attr)
{
	node->config.format = attr->format;
	FT_CLOSE(node->tx_cq);
	FT_OK(fi_cq_open(node->domain, attr, &node->tx_cq, node));
	node->rx_cq = node->tx_cq;
}

static void close_endpoints(struct ft_node *node)
{
	while (node->eps) {
		struct ft_ep *ep = node->eps;

		node->eps = ep->next;
		ft_ep_close(ep);
		free(ep);
	}
	FT_CLOSE(node->pep);
	FT_CLOSE(node->srx);
}

static void close_queues(struct ft_node *node)
{
	if (node->config.separate_cqs)
		FT_CLOSE(node->rx_cq);
	FT_CLOSE(node->tx_cq);
	FT_CLOSE(node->tx_cntr);
	FT_CLOSE(node->rx_cntr);
}

void ft_node_close(struct ft_node *node)
{
	struct ft_node **link = &nodes;

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;

	close_endpoints(node);
	close_queues(node);
	while (node->bufs) {
		struct ft_buf *buf = node->bufs;

		node->bufs = buf->next;
		ft_buf_free(buf);
	}
	FT_CLOSE(node->av);
	FT_CLOSE(node->domain);
	FT_CLOSE(node->eq);
	FT_CLOSE(node->fabric);
	fi_freeinfo(node->info);
	ft_ledger_free(&node->ledger);
	free(node);
}

void ft_close_nodes(void)
{
	while (nodes)
		ft_node_close(nodes);
}

void ft_progress(void)
{
	for (struct ft_node *node = nodes; node; node = node->next)
		if (!node->paused)
			ft_drain(node);
}
