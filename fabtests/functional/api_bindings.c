/* SPDX-License-Identifier: BSD-2-Clause */
/* Bindings that are inherited, replaced, or outlive what they led to. */
#include "fabtest.h"

#define CLIENTS 3

static struct fid_eq *open_eq(struct ft_node *node)
{
	struct fi_eq_attr attr = { .wait_obj = FI_WAIT_UNSPEC };
	struct fid_eq *eq;

	FT_OK(fi_eq_open(node->fabric, &attr, &eq, NULL));
	return eq;
}

static void domain_holds_its_queue(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct fid_eq *eq = open_eq(node);
	struct fid_domain *domain;
	struct fid_mr *mr;
	char data[FT_SMALL];

	FT_OK(fi_domain(node->fabric, node->info, &domain, NULL));
	FT_EQ(fi_domain_bind(domain, &node->tx_cq->fid, 0), -FI_EINVAL);
	FT_OK(fi_domain_bind(domain, &eq->fid, 0));
	FT_EQ(fi_domain_bind(domain, &node->eq->fid, 0), -FI_EINVAL);
	FT_OK(fi_mr_reg(domain, data, FT_SMALL, FI_SEND, 0, 0, 0, &mr, NULL));
	FT_EQ(fi_close(&domain->fid), -FI_EBUSY);
	FT_CLOSE(mr);
	FT_EQ(fi_close(&eq->fid), -FI_EBUSY);
	FT_CLOSE(domain);
	FT_CLOSE(eq);
}

/* Replaces the fid of ep with one that has its completion queue and no more. */
static void reopen(struct ft_ep *ep, const struct ft_name *server)
{
	struct fi_info *info = ft_info_towards(ep->node, server->bytes);

	ft_ep_close(ep);
	FT_OK(fi_endpoint(ep->node->domain, info, &ep->ep, ep));
	fi_freeinfo(info);
	FT_OK(fi_ep_bind(ep->ep, &ep->node->tx_cq->fid, FI_TRANSMIT | FI_RECV));
}

static void poll_all(struct ft_node *server, struct ft_node *client)
{
	ft_progress();
	ft_poll_eq(server);
	ft_poll_eq(client);
}

/* The fixture fails an event that does not name the application's own fid. */
static void connect_and_be_rejected(struct ft_ep *ep, struct ft_node *server)
{
	struct ft_name name = ft_listen(server);
	struct ft_op *op;

	FT_OK(fi_enable(ep->ep));
	op = ft_recv_small(ep);
	FT_OK(fi_connect(ep->ep, name.bytes, NULL, 0));
	FT_REPEAT(poll_all(server, ep->node), server->request);
	FT_OK(fi_reject(server->pep, server->request->handle, NULL, 0));
	fi_freeinfo(server->request);
	server->request = NULL;
	FT_REPEAT(poll_all(server, ep->node), ep->cm_error);
	FT_EQ(ep->cm_error, FI_ECONNREFUSED);
	ft_close_counted(ep);
	FT_EQ(op->result.err, FI_ECANCELED);
}

static void endpoint_inherits_queue(void)
{
	struct ft_node *server = ft_node_open(NULL);
	struct ft_name name = ft_listen(server);
	struct ft_ep *ep = ft_lone_ep(NULL);

	if (ft_provider_has("verbs"))
		ft_skip("a verbs endpoint does not inherit its domain's queue");
	FT_OK(fi_domain_bind(ep->node->domain, &ep->node->eq->fid, 0));
	reopen(ep, &name);
	connect_and_be_rejected(ep, server);
}

static void endpoint_changes_queue(void)
{
	struct ft_node *server = ft_node_open(NULL);
	struct ft_name name = ft_listen(server);
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct fid_eq *first = open_eq(ep->node);

	reopen(ep, &name);
	FT_OK(fi_ep_bind(ep->ep, &first->fid, 0));
	FT_EQ(fi_close(&first->fid), -FI_EBUSY);
	FT_OK(fi_ep_bind(ep->ep, &ep->node->eq->fid, 0));
	FT_CLOSE(first);
	connect_and_be_rejected(ep, server);
}

static bool has_request(struct ft_node *server)
{
	struct fi_eq_cm_entry entry;
	uint32_t type;

	return fi_eq_read(server->eq, &type, &entry, sizeof(entry), FI_PEEK) >
	       0;
}

static void poll_for(struct ft_node *node, int ms)
{
	struct ft_wait wait = { 0 };

	while (ft_wait_more(&wait, ms))
		ft_poll_eq(node);
}

/* One request has been peeked at, and the others wait in the queue below. */
static void listener_closes_unread(void)
{
	struct ft_node *server = ft_node_open(NULL), *node = ft_node_open(NULL);
	struct ft_name name = ft_listen(server);
	struct ft_ep *clients[CLIENTS];

	/* An endpoint lets the completion queue drive the listener too. */
	ft_ep_open(server);
	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = ft_ep_open(node);
		ft_aim(clients[i], &name);
	}
	poll_for(node, 50);
	FT_REPEAT(ft_poll_eq(node), has_request(server));
	ft_progress_for(20);
	FT_CLOSE(server->pep);
	for (int i = 0; i < CLIENTS; i++)
		FT_REPEAT((ft_poll_eq(node), FT_CHECK(!has_request(server))),
			  clients[i]->cm_error);
}

/* A read at the close would make tcp accept the socket, and then lose it. */
static void listener_closes_unpolled(void)
{
	struct ft_node *server = ft_node_open(NULL), *node = ft_node_open(NULL);
	struct ft_name name = ft_listen(server);
	struct ft_ep *client = ft_ep_open(node);

	ft_aim(client, &name);
	poll_for(node, 50);
	FT_CLOSE(server->pep);
	FT_REPEAT((ft_poll_eq(node), FT_CHECK(!has_request(server))),
		  client->cm_error);
}

static void no_connection_after_shutdown(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_name name = ft_listen(pair.b->node);
	struct ft_op *op = ft_recv_small(pair.a);

	FT_OK(fi_shutdown(pair.a->ep, 0));
	ft_await(op, FI_ECANCELED);
	FT_EQ(fi_connect(pair.a->ep, name.bytes, NULL, 0), -FI_EOPBADSTATE);
	FT_EQ(fi_accept(pair.a->ep, NULL, 0), -FI_EOPBADSTATE);
	ft_close_pair_counted(pair);
}

static void shared_context_outlives_a_queue(void)
{
	struct ft_ep *ep = ft_lone_ep(&(struct ft_config){ .shared_rx = true });
	struct ft_node *node = ep->node;
	struct fi_cq_attr attr = { .format = node->config.format };
	struct fid_cq *older = node->rx_cq;
	struct ft_op *op = ft_recv_small(ep);

	FT_OK(fi_cq_open(node->domain, &attr, &node->rx_cq, node));
	node->tx_cq = node->rx_cq;
	ft_ep_close(ft_ep_open(node));
	FT_CLOSE(node->rx_cq);
	node->tx_cq = node->rx_cq = older;
	ft_ep_close(ep);
	FT_CLOSE(node->srx);
	FT_EQ(ft_drain(node), 1);
	FT_EQ(op->result.err, FI_ECANCELED);
}

static const struct ft_case cases[] = {
	{ .name = "domain_holds_its_queue", .run = domain_holds_its_queue },
	{ .name = "endpoint_changes_queue", .run = endpoint_changes_queue },
	{ .name = "listener_closes_unread", .run = listener_closes_unread },
	{ .name = "listener_closes_unpolled", .run = listener_closes_unpolled },
	{ .name = "no_connection_after_shutdown",
	  .run = no_connection_after_shutdown },
	{ .name = "shared_context_outlives_a_queue",
	  .run = shared_context_outlives_a_queue },
	{ .name = "endpoint_inherits_queue", .run = endpoint_inherits_queue },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
