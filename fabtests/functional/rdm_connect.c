/* SPDX-License-Identifier: BSD-2-Clause */
/* Opening the endpoint by its short name, and many connections at once. */
#include <string.h>

#include "fabtest.h"

#define MOST_PEERS 100

static void short_name(void)
{
	const uint64_t promises =
		FI_SETTLE_CLOSE | FI_SETTLE_PEER_LOSS | FI_SETTLE_CANCEL;
	struct ft_config config = ft_rdm_config();
	const struct ft_op *send;
	struct ft_pair pair;

	config.provider = ft_core_with(";ofi_settle");
	pair = ft_pair_open(&config);
	FT_OK(strcmp(pair.a->node->info->fabric_attr->prov_name,
		     config.provider));
	FT_EQ(pair.a->node->info->ep_attr->type, FI_EP_RDM);
	FT_EQ(ft_get_status(pair.a).promises & promises, promises);
	ft_for_each_variant(pair, ft_check_passes);

	send = ft_stuck_send(pair.a);
	ft_cancel(pair.a, send);
	ft_await(send, FI_ECANCELED);
	send = ft_stuck_send(pair.a);
	ft_ep_close(pair.b);
	ft_await(send, FI_ECONNRESET);
}

/* One message, between endpoints that are aimed at each other. */
struct route {
	struct ft_ep from;
	struct ft_transfer transfer;
	const struct ft_op *send;
	const struct ft_op *recv;
	const struct ft_buf *inbox;
};

static struct route routes[2 * MOST_PEERS];
static size_t route_count;

static void add_route(struct ft_ep *from, struct ft_ep *to)
{
	struct route *route = &routes[route_count];
	size_t size = ft_sizes[route_count++ % (FT_COUNT(ft_sizes) - 1)];
	struct ft_buf *out = ft_buf_open(from->node, size);
	struct ft_buf *in = ft_buf_open(to->node, size);
	struct ft_name name = ft_name_of(&to->ep->fid);

	ft_aim(from, &name);
	name = ft_name_of(&from->ep->fid);
	ft_aim(to, &name);
	ft_fill(out->data, size, route - routes);
	*route = (struct route){
		.from = *from,
		.transfer = { .kind = FT_TSEND, .buf = out, .size = size },
		.recv = ft_post_tagged(to, FT_DIRECTED_RECV, in, 0),
		.inbox = in,
	};
}

/* Every connection is asked for before any is answered. */
static bool post_all(void)
{
	bool all = true;

	for (struct route *r = routes; r < routes + route_count; r++) {
		if (!r->send)
			r->send = ft_try_post(&r->from, &r->transfer);
		all = all && r->send;
	}
	return all;
}

static void run_routes(void)
{
	FT_UNTIL(post_all());
	for (size_t i = 0; i < route_count; i++) {
		ft_await(routes[i].send, 0);
		ft_await(routes[i].recv, 0);
		FT_CHECK(ft_is_filled(routes[i].inbox->data,
				      routes[i].inbox->size, i));
	}
}

static void star(bool both_ways)
{
	struct ft_config config = ft_rdm_config();
	struct ft_ep *hub = ft_lone_ep(&config);
	struct ft_node *rim = ft_node_open(&config);
	int count = ft_iterations(MOST_PEERS);

	FT_CHECK(count <= MOST_PEERS);
	route_count = 0;
	while (count--) {
		struct ft_ep *peer = ft_ep_open(rim);

		add_route(peer, hub);
		if (both_ways)
			add_route(hub, peer);
	}
	run_routes();
}

static void many_arrive(void)
{
	star(false);
}

static void many_cross(void)
{
	star(true);
}

static const struct ft_case cases[] = {
	{ .name = "short_name", .run = short_name },
	{ .name = "many_arrive", .run = many_arrive },
	{ .name = "many_cross", .run = many_cross },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
