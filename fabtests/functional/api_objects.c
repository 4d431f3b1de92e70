/* SPDX-License-Identifier: BSD-2-Clause */
/* Address vectors, memory regions, options, and the order of closing. */
#include <string.h>

#include "fabtest.h"

static void address_vector(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct fid_av *av = pair.a->node->av;
	struct ft_name name = ft_name_of(&pair.b->ep->fid);
	struct ft_name found = { 0 };
	size_t size = sizeof(found.bytes);
	char text[256] = "";

	FT_OK(fi_av_lookup(av, pair.a->dest, found.bytes, &size));
	FT_OK(memcmp(found.bytes, name.bytes, size));
	size = sizeof(text);
	FT_CHECK(fi_av_straddr(av, name.bytes, text, &size) && *text);
	FT_OK(fi_av_remove(av, &pair.a->dest, 1, 0));
	ft_aim(pair.a, &name);
	ft_ping(pair.a, pair.b);
	ft_close_pair_counted(pair);
}

static void send_through(struct ft_pair pair, char *data, struct fid_mr *mr)
{
	struct ft_buf out = { .data = data, .desc = fi_mr_desc(mr) };
	struct ft_buf *in = ft_buf_open(pair.b->node, FT_SMALL);
	struct ft_op *recv = ft_recv(pair.b, in, FT_SMALL);

	ft_await(ft_send(pair.a, &out, FT_SMALL), 0);
	ft_await(recv, 0);
	FT_OK(memcmp(in->data, data, FT_SMALL));
	FT_OK(fi_close(&mr->fid));
}

static void memory_regions(void)
{
	static char data[FT_SMALL] = "registered in three ways";
	const struct iovec iov = { data, sizeof(data) };
	const struct fi_mr_attr attr = { .mr_iov = &iov,
					 .iov_count = 1,
					 .access = FI_SEND,
					 .context = data };
	struct ft_pair pair = ft_pair_open(NULL);
	struct fid_domain *domain = pair.a->node->domain;
	struct fid_mr *mr;

	FT_OK(fi_mr_reg(domain, data, FT_SMALL, FI_SEND, 0, 0, 0, &mr, data));
	send_through(pair, data, mr);
	FT_OK(fi_mr_regv(domain, &iov, 1, FI_SEND, 0, 0, 0, &mr, data));
	send_through(pair, data, mr);
	FT_OK(fi_mr_regattr(domain, &attr, 0, &mr));
	send_through(pair, data, mr);
	ft_close_pair_counted(pair);
}

static size_t get_option(struct fid *fid, int name)
{
	size_t value = 0, size = sizeof(value);

	FT_OK(fi_getopt(fid, FI_OPT_ENDPOINT, name, &value, &size));
	FT_EQ(size, sizeof(value));
	return value;
}

static void options(void)
{
	struct ft_node *node = ft_node_open(NULL);
	size_t value = 4321, size = sizeof(value);
	const int unknown = 0x7777;
	struct fi_info *info =
		ft_opts.type == FI_EP_MSG ?
			ft_info_towards(node, ft_listen(node).bytes) :
			fi_dupinfo(node->info);
	struct fid_ep *ep;

	FT_OK(fi_endpoint(node->domain, info, &ep, NULL));
	fi_freeinfo(info);
	if (ft_opts.type == FI_EP_RDM) {
		FT_OK(fi_setopt(&ep->fid, FI_OPT_ENDPOINT,
				FI_OPT_MIN_MULTI_RECV, &value, size));
		FT_OK(fi_ep_bind(ep, &node->av->fid, 0));
		FT_OK(fi_ep_bind(ep, &node->tx_cq->fid, FI_TRANSMIT | FI_RECV));
		FT_OK(fi_enable(ep));
		FT_EQ(get_option(&ep->fid, FI_OPT_MIN_MULTI_RECV), value);
	} else {
		FT_CHECK(get_option(&ep->fid, FI_OPT_CM_DATA_SIZE));
		FT_EQ(get_option(&node->pep->fid, FI_OPT_CM_DATA_SIZE),
		      get_option(&ep->fid, FI_OPT_CM_DATA_SIZE));
	}
	FT_EQ(fi_getopt(&ep->fid, FI_OPT_ENDPOINT, unknown, &value, &size),
	      -FI_ENOPROTOOPT);
	FT_EQ(fi_setopt(&ep->fid, FI_OPT_ENDPOINT, unknown, &value, size),
	      -FI_ENOPROTOOPT);
	FT_OK(fi_close(&ep->fid));
}

#define CHECK_BUSY(object)                                          \
	do {                                                        \
		if (object) {                                       \
			FT_CHECK((object)->fid.context == node);    \
			FT_EQ(fi_close(&(object)->fid), -FI_EBUSY); \
		}                                                   \
	} while (0)

/* A refused close must also leave the object in working order. */
static void busy_objects_stay_open(void)
{
	const struct ft_config config = { .separate_cqs = true,
					  .counters = ft_opts.type == FI_EP_RDM,
					  .shared_rx =
						  ft_opts.type == FI_EP_MSG };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_node *node = pair.a->node;

	CHECK_BUSY(node->fabric);
	CHECK_BUSY(node->domain);
	CHECK_BUSY(node->eq);
	CHECK_BUSY(node->tx_cq);
	CHECK_BUSY(node->rx_cq);
	CHECK_BUSY(node->tx_cntr);
	CHECK_BUSY(node->srx);
	ft_ping(pair.a, pair.b);
	ft_ping(pair.b, pair.a);
	FT_EQ(ft_close_for_summary(pair.a).failed, 0);
	CHECK_BUSY(node->domain);
}

/* A program that gives up during setup closes an endpoint with no bindings. */
static void unbound_endpoint_closes(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct fid_ep *ep;

	FT_OK(fi_endpoint(node->domain, node->info, &ep, NULL));
	FT_OK(fi_close(&ep->fid));
}

static const struct ft_case cases[] = {
	{ .name = "unbound_endpoint_closes",
	  .run = unbound_endpoint_closes,
	  .types = FT_RDM },
	{ .name = "address_vector",
	  .run = address_vector,
	  .types = FT_RDM | FT_DGRAM },
	{ .name = "memory_regions",
	  .run = memory_regions,
	  .types = FT_RELIABLE },
	{ .name = "options", .run = options, .types = FT_RELIABLE },
	{ .name = "busy_objects_stay_open", .run = busy_objects_stay_open },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
