/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

static void bind_queues(const struct ft_node *node, struct fid_ep *ep)
{
	uint64_t flags = node->config.selective ? FI_SELECTIVE_COMPLETION : 0;

	if (node->eq)
		FT_OK(fi_ep_bind(ep, &node->eq->fid, 0));
	if (node->av)
		FT_OK(fi_ep_bind(ep, &node->av->fid, 0));
	if (node->srx)
		FT_OK(fi_ep_bind(ep, &node->srx->fid, 0));
	FT_OK(fi_ep_bind(ep, &node->tx_cq->fid, FI_TRANSMIT | flags));
	FT_OK(fi_ep_bind(ep, &node->rx_cq->fid, FI_RECV | flags));
	if (node->config.counters) {
		FT_OK(fi_ep_bind(ep, &node->tx_cntr->fid,
				 FI_SEND | FI_READ | FI_WRITE));
		FT_OK(fi_ep_bind(ep, &node->rx_cntr->fid, FI_RECV));
	}
}

static struct ft_ep *add_endpoint(struct ft_node *node)
{
	struct ft_ep *ep = calloc(1, sizeof(*ep));

	FT_CHECK(ep);
	ep->node = node;
	ep->dest = FI_ADDR_UNSPEC;
	ep->next = node->eps;
	node->eps = ep;
	return ep;
}

static void open_fid(struct ft_ep *ep, struct fi_info *info)
{
	const struct ft_node *node = ep->node;

	if (node->srx)
		info->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
	FT_OK(fi_endpoint(node->domain, info, &ep->ep, ep));
	bind_queues(node, ep->ep);
	FT_OK(fi_enable(ep->ep));
}

struct fi_info *ft_info_towards(const struct ft_node *node, const void *address)
{
	struct fi_info *info = fi_dupinfo(node->info);

	FT_CHECK(info && info->src_addr && !info->dest_addr);
	info->dest_addrlen = info->src_addrlen;
	info->dest_addr = malloc(info->dest_addrlen);
	FT_CHECK(info->dest_addr);
	memcpy(info->dest_addr, address, info->dest_addrlen);
	return info;
}

static void open_towards(struct ft_ep *ep, const void *address)
{
	struct fi_info *info = ft_info_towards(ep->node, address);

	open_fid(ep, info);
	fi_freeinfo(info);
}

struct ft_ep *ft_ep_open(struct ft_node *node)
{
	struct ft_ep *ep = add_endpoint(node);

	if (node->eq)
		open_towards(ep, node->info->src_addr);
	else
		open_fid(ep, node->info);
	return ep;
}

struct ft_ep *ft_ep_open_with(struct ft_node *node, struct fi_info *info)
{
	struct ft_ep *ep = add_endpoint(node);

	open_fid(ep, info);
	return ep;
}

struct ft_ep *ft_lone_ep(const struct ft_config *config)
{
	return ft_ep_open(ft_node_open(config));
}

void ft_ep_close(struct ft_ep *ep)
{
	FT_CLOSE(ep->ep);
}

struct ft_name ft_name_of(struct fid *fid)
{
	struct ft_name name = { 0 };
	size_t size = sizeof(name.bytes);

	FT_OK(fi_getname(fid, name.bytes, &size));
	return name;
}

void ft_aim(struct ft_ep *ep, const struct ft_name *name)
{
	struct fid_av *av = ep->node->av;

	if (av) {
		FT_EQ(fi_av_insert(av, name->bytes, 1, &ep->dest, 0, NULL), 1);
		return;
	}
	ft_ep_close(ep);
	open_towards(ep, name->bytes);
	FT_OK(fi_connect(ep->ep, name->bytes, NULL, 0));
}

struct ft_name ft_listen(struct ft_node *node)
{
	if (!node->pep) {
		FT_OK(fi_passive_ep(node->fabric, node->info, &node->pep,
				    node));
		FT_OK(fi_pep_bind(node->pep, &node->eq->fid, 0));
		FT_OK(fi_listen(node->pep));
	}
	return ft_name_of(&node->pep->fid);
}

static struct ft_ep *owner_of(const struct ft_node *node, const struct fid *fid)
{
	for (struct ft_ep *ep = node->eps; ep; ep = ep->next)
		if (ep->ep && &ep->ep->fid == fid)
			return ep;
	FT_FAIL("an event names %p, which is no open endpoint", (void *)fid);
}

void ft_poll_eq(struct ft_node *node)
{
	struct fi_eq_err_entry error = { 0 };
	struct fi_eq_cm_entry entry;
	uint32_t event;
	ssize_t ret;

	if (node->request)
		return;
	ret = fi_eq_read(node->eq, &event, &entry, sizeof(entry), 0);
	if (ret == -FI_EAGAIN)
		return;
	if (ret == -FI_EAVAIL) {
		FT_CHECK(fi_eq_readerr(node->eq, &error, 0) > 0);
		owner_of(node, error.fid)->cm_error = error.err;
		return;
	}
	FT_EQ(ret, sizeof(entry));
	if (event == FI_CONNREQ) {
		FT_CHECK(entry.fid == &node->pep->fid);
		node->request = entry.info;
	} else if (event == FI_CONNECTED) {
		owner_of(node, entry.fid)->connected = true;
	} else {
		FT_EQ(event, FI_SHUTDOWN);
		owner_of(node, entry.fid)->shut_down = true;
	}
}

/* caller, the connecting endpoint, is NULL if it is in another process. */
static void poll_both(struct ft_node *node, const struct ft_ep *caller)
{
	ft_poll_eq(node);
	if (caller) {
		ft_poll_eq(caller->node);
		FT_EQ(caller->cm_error, 0);
	}
}

static struct ft_ep *accept_one(struct ft_node *node,
				const struct ft_ep *caller)
{
	struct ft_ep *ep;

	FT_REPEAT(poll_both(node, caller), node->request);
	ep = ft_ep_open_with(node, node->request);
	FT_OK(fi_accept(ep->ep, NULL, 0));
	fi_freeinfo(node->request);
	node->request = NULL;
	FT_REPEAT(poll_both(node, caller),
		  ep->connected && (!caller || caller->connected));
	return ep;
}

struct ft_ep *ft_link(struct ft_ep *ep, struct ft_node *other)
{
	struct ft_ep *partner;
	struct ft_name name;

	if (other->eq) {
		name = ft_listen(other);
		ft_aim(ep, &name);
		return accept_one(other, ep);
	}
	partner = ft_ep_open(other);
	name = ft_name_of(&partner->ep->fid);
	ft_aim(ep, &name);
	name = ft_name_of(&ep->ep->fid);
	ft_aim(partner, &name);
	return partner;
}

static void swap_names(struct ft_ep *ep, struct ft_peer *peer)
{
	struct ft_name name = ft_name_of(&ep->ep->fid);

	ft_peer_send(peer, &name, sizeof(name));
	ft_peer_recv(peer, &name, sizeof(name));
	ft_aim(ep, &name);
}

void ft_join(struct ft_ep *ep, struct ft_peer *peer)
{
	struct ft_name name;

	if (ep->node->eq) {
		ft_peer_recv(peer, &name, sizeof(name));
		ft_aim(ep, &name);
		FT_REPEAT(poll_both(ep->node, ep), ep->connected);
	} else {
		swap_names(ep, peer);
	}
	ft_peer_barrier(peer);
}

struct ft_ep *ft_welcome(struct ft_node *node, struct ft_peer *peer)
{
	struct ft_name name;
	struct ft_ep *ep;

	if (node->eq) {
		name = ft_listen(node);
		ft_peer_send(peer, &name, sizeof(name));
		ep = accept_one(node, NULL);
	} else {
		ep = ft_ep_open(node);
		swap_names(ep, peer);
	}
	ft_peer_barrier(peer);
	return ep;
}

struct ft_pair ft_pair_open(const struct ft_config *config)
{
	struct ft_node *node = ft_node_open(config);
	struct ft_ep *a = node->eq ? add_endpoint(node) : ft_ep_open(node);

	return (struct ft_pair){ a, ft_link(a, ft_node_open(config)) };
}
