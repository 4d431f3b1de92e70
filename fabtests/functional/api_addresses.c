/* SPDX-License-Identifier: BSD-2-Clause */
/* Each way to name a peer or oneself leaves the peer's loss findable. */
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#include "fabtest.h"

/* Headers from 2.0 deprecate FI_EVENT, which older programs still ask for. */
#define ASYNCHRONOUS (1ULL << 24)

static const struct ft_config directed = { .caps = FI_MSG | FI_TAGGED |
						   FI_DIRECTED_RECV };

struct spelling {
	char host[NI_MAXHOST];
	char port[NI_MAXSERV];
};

static unsigned int port_of(const struct ft_name *name)
{
	struct sockaddr_in address;

	memcpy(&address, name->bytes, sizeof(address));
	return ntohs(address.sin_port);
}

static struct spelling spell(const struct ft_name *name, int port_offset)
{
	struct sockaddr_storage address;
	struct spelling text;

	memcpy(&address, name->bytes, sizeof(address));
	FT_OK(getnameinfo((void *)&address, sizeof(address), text.host,
			  sizeof(text.host), NULL, 0, NI_NUMERICHOST));
	snprintf(text.port, sizeof(text.port), "%u",
		 port_of(name) + port_offset);
	return text;
}

static struct ft_pair open_strangers(struct ft_node *node)
{
	struct ft_pair pair = { ft_ep_open(node), ft_lone_ep(&directed) };
	struct ft_name name = ft_name_of(&pair.a->ep->fid);

	ft_aim(pair.b, &name);
	return pair;
}

static void lose_partner(struct ft_pair pair)
{
	const struct ft_transfer receive = { .kind = FT_DIRECTED_RECV,
					     .buf = ft_buf_open(pair.a->node,
								FT_SMALL),
					     .size = FT_SMALL };
	struct fi_settle_lost_peer lost = { .size = sizeof(lost) };
	struct ft_op *op;

	ft_ping(pair.a, pair.b);
	op = ft_post(pair.a, &receive);
	ft_ep_close(pair.b);
	ft_await(op, FI_ECONNRESET);
	FT_OK(ft_settle_ops(pair.a)->read_lost_peer(pair.a->ep, &lost));
	FT_EQ(lost.addr, pair.a->dest);
	ft_close_counted(pair.a);
}

static void by_service(void)
{
	struct ft_pair pair = open_strangers(ft_node_open(&directed));
	struct ft_name name = ft_name_of(&pair.b->ep->fid);
	struct spelling text = spell(&name, 0);

	FT_EQ(fi_av_insertsvc(pair.a->node->av, text.host, text.port,
			      &pair.a->dest, 0, NULL),
	      1);
	lose_partner(pair);
}

/* The partner is the last of the range. Nothing is sent to the others. */
static void by_range(void)
{
	struct ft_pair pair = open_strangers(ft_node_open(&directed));
	struct ft_name name = ft_name_of(&pair.b->ep->fid);
	struct spelling text = spell(&name, -2);
	struct fid_av *av = pair.a->node->av;
	fi_addr_t addrs[3];

	FT_EQ(fi_av_insertsym(av, text.host, 1, text.port, 3, addrs, 0, NULL),
	      3);
	pair.a->dest = addrs[2];
	lose_partner(pair);
}

static struct ft_node *node_with_table(uint64_t flags)
{
	struct fi_av_attr attr = { .type = FI_AV_TABLE, .flags = flags };
	struct ft_node *node = ft_node_open(&directed);

	FT_CLOSE(node->av);
	FT_OK(fi_av_open(node->domain, &attr, &node->av, node));
	return node;
}

static void by_index(void)
{
	struct ft_pair pair = open_strangers(node_with_table(0));
	struct ft_name name = ft_name_of(&pair.b->ep->fid);
	struct spelling text = spell(&name, -1);

	FT_EQ(fi_av_insertsym(pair.a->node->av, text.host, 1, text.port, 2,
			      NULL, 0, NULL),
	      2);
	pair.a->dest = 1;
	lose_partner(pair);
}

static void by_event(void)
{
	struct fi_eq_attr attr = { .wait_obj = FI_WAIT_UNSPEC };
	struct fi_eq_entry entry;
	struct ft_node *node;
	struct ft_pair pair;
	struct ft_name name;
	struct fid_eq *eq;
	uint32_t type;

	if (FI_MAJOR(fi_version()) > 1)
		ft_skip("libfabric 2 has no asynchronous address vectors");
	node = node_with_table(ASYNCHRONOUS);
	FT_OK(fi_eq_open(node->fabric, &attr, &eq, NULL));
	FT_EQ(node->av->fid.ops->bind(&node->av->fid, &node->tx_cq->fid, 0),
	      -FI_EINVAL);
	FT_EQ(node->av->fid.ops->bind(&node->av->fid, &eq->fid, FI_RECV),
	      -FI_EINVAL);
	FT_OK(node->av->fid.ops->bind(&node->av->fid, &eq->fid, 0));
	pair = open_strangers(node);
	name = ft_name_of(&pair.b->ep->fid);
	FT_OK(fi_av_insert(node->av, name.bytes, 1, &pair.a->dest, 0, &name));
	FT_EQ(fi_eq_sread(eq, &type, &entry, sizeof(entry), ft_timeout_ms(), 0),
	      sizeof(entry));
	FT_EQ(type, FI_AV_COMPLETE);
	FT_CHECK(entry.fid == &node->av->fid && entry.context == &name);
	FT_EQ(entry.data, 1);
	FT_EQ(fi_close(&node->av->fid), -FI_EBUSY);
	lose_partner(pair);
	FT_EQ(fi_close(&eq->fid), -FI_EBUSY);
	FT_CLOSE(node->av);
	FT_CLOSE(eq);
}

/* An address that was free a moment ago. */
static struct ft_name free_name(struct ft_node *node)
{
	struct ft_name name;
	struct ft_ep *ep;

	if (node->eq) {
		name = ft_listen(node);
		FT_CLOSE(node->pep);
		return name;
	}
	ep = ft_ep_open(node);
	name = ft_name_of(&ep->ep->fid);
	ft_ep_close(ep);
	return name;
}

static void named_endpoint(void)
{
	struct ft_pair pair = { ft_lone_ep(&directed), ft_lone_ep(&directed) };
	struct ft_name wanted = free_name(pair.a->node), name;
	struct ft_node *node = pair.b->node;

	if (ft_provider_has("verbs"))
		ft_skip("on stock too, a renamed endpoint hears no connection");
	ft_ep_close(pair.b);
	FT_OK(fi_endpoint(node->domain, node->info, &pair.b->ep, pair.b));
	FT_OK(fi_setname(&pair.b->ep->fid, wanted.bytes,
			 node->info->src_addrlen));
	FT_OK(fi_ep_bind(pair.b->ep, &node->av->fid, 0));
	FT_OK(fi_ep_bind(pair.b->ep, &node->tx_cq->fid, FI_TRANSMIT | FI_RECV));
	FT_OK(fi_enable(pair.b->ep));
	name = ft_name_of(&pair.b->ep->fid);
	FT_EQ(port_of(&name), port_of(&wanted));
	ft_aim(pair.a, &wanted);
	lose_partner(pair);
}

static void named_listener(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct ft_name wanted = free_name(node), name;
	struct ft_pair pair = { .a = ft_lone_ep(NULL) };

	FT_OK(fi_passive_ep(node->fabric, node->info, &node->pep, node));
	FT_OK(fi_setname(&node->pep->fid, wanted.bytes,
			 node->info->src_addrlen));
	FT_OK(fi_pep_bind(node->pep, &node->eq->fid, 0));
	FT_OK(fi_listen(node->pep));
	name = ft_name_of(&node->pep->fid);
	FT_EQ(port_of(&name), port_of(&wanted));
	pair.b = ft_link(pair.a, node);
	ft_ping(pair.a, pair.b);
	ft_close_pair_counted(pair);
}

static const struct ft_case cases[] = {
	{ .name = "by_service", .run = by_service, .types = FT_RDM },
	{ .name = "by_range", .run = by_range, .types = FT_RDM },
	{ .name = "by_index", .run = by_index, .types = FT_RDM },
	{ .name = "named_endpoint", .run = named_endpoint, .types = FT_RDM },
	{ .name = "by_event", .run = by_event, .types = FT_RDM },
	{ .name = "named_listener", .run = named_listener, .types = FT_MSG },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
