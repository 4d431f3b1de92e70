/* SPDX-License-Identifier: BSD-2-Clause */
/* Each call of fi_settle_ops(3). */
#include <netinet/in.h>
#include <string.h>

#include "fabtest.h"

#define UNTOUCHED 0x5a

static int read_lost(const struct ft_ep *ep, struct fi_settle_lost_peer *lost)
{
	lost->size = sizeof(*lost);
	return ft_settle_ops(ep)->read_lost_peer(ep->ep, lost);
}

static void status(void)
{
	const uint64_t always =
		FI_SETTLE_CLOSE | FI_SETTLE_PEER_LOSS | FI_SETTLE_CANCEL;
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct fi_settle_ops *ops = ft_settle_ops(ep);

	FT_EQ(ops->size, sizeof(*ops));
	FT_CHECK(FI_CHECK_OP(ops, struct fi_settle_ops, read_lost_peer));
	FT_EQ(ft_get_status(ep).promises & always, always);
	if (ft_opts.type == FI_EP_RDM)
		FT_EQ(ft_get_status(ep).promises,
		      always | FI_SETTLE_KEEPALIVE | FI_SETTLE_RESUME);
	FT_EQ(ft_get_status(ep).deadline_ms, 0);
	FT_OK(ops->set_deadline(ep->ep, 1500));
	FT_EQ(ft_get_status(ep).deadline_ms, 1500);
	FT_CHECK(ft_get_status(ep).promises & FI_SETTLE_DEADLINE);
	FT_OK(ops->set_deadline(ep->ep, 0));
	FT_CHECK(!(ft_get_status(ep).promises & FI_SETTLE_DEADLINE));
}

static void struct_sizes(void)
{
	const size_t older = offsetof(struct fi_settle_status, deadline_ms);
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct fi_settle_ops *ops = ft_settle_ops(ep);
	struct {
		struct fi_settle_status known;
		uint64_t newer;
	} grown = { { .size = older, .deadline_ms = UNTOUCHED }, UNTOUCHED };

	FT_OK(ops->status(ep->ep, &grown.known));
	FT_EQ(grown.known.size, older);
	FT_CHECK(grown.known.promises & FI_SETTLE_CLOSE);
	FT_EQ(grown.known.deadline_ms, UNTOUCHED);

	grown.known.size = sizeof(grown);
	FT_OK(ops->status(ep->ep, &grown.known));
	FT_EQ(grown.known.size, sizeof(grown.known));
	FT_EQ(grown.known.deadline_ms, 0);
	FT_EQ(grown.newer, UNTOUCHED);
}

static void bad_arguments(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct fi_settle_ops *ops = ft_settle_ops(ep);
	struct fi_settle_status unsized = { 0 };
	void *other;

	FT_EQ(ops->status(ep->ep, &unsized), -FI_EINVAL);
	FT_EQ(ops->status(ep->ep, NULL), -FI_EINVAL);
	FT_EQ(ops->read_lost_peer(ep->ep, NULL), -FI_EINVAL);
	FT_EQ(fi_open_ops(&ep->ep->fid, "ofi_settle", 0, &other, NULL),
	      -FI_ENOSYS);
	if (ft_opts.type == FI_EP_RDM)
		FT_EQ(ops->disconnect(ep->ep, FI_ADDR_UNSPEC), -FI_EINVAL);
}

static void disconnect(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ep *a = pair.a;
	const struct ft_op *send = ft_stuck_send(a);
	const struct ft_op *directed =
		ft_post_unmatched(a, FT_DIRECTED_RECV, FT_EAGER);
	const struct ft_op *wildcard = ft_post_unmatched(a, FT_TRECV, FT_EAGER);
	struct fi_settle_lost_peer lost;

	ft_disconnect(a);
	ft_await(send, FI_ECONNRESET);
	ft_await(directed, FI_ECONNRESET);
	FT_EQ(read_lost(a, &lost), -FI_EAGAIN);
	ft_disconnect(a);
	ft_carry_on(pair);
	FT_CHECK(!wildcard->done);
}

static void cancel_all(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ep *a = pair.a;
	struct ft_ledger *ledger = &a->node->ledger;
	size_t pending;

	ft_post_receives(a);
	if (ft_opts.type == FI_EP_RDM) {
		ft_post_batch(a, FT_TSEND, FT_RENDEZVOUS, 4);
		ft_post_batch(a, FT_DIRECTED_RECV, FT_EAGER, 4);
		ft_post_batch(a, FT_MULTI_RECV, FT_SEGMENTED, 2);
	}
	pending = ft_ledger_pending(ledger);
	FT_OK(ft_settle_ops(a)->cancel_all(a->ep));
	ft_await_all(a->node);
	FT_EQ(ft_ledger_count(ledger, FI_ECANCELED), pending);
	FT_OK(ft_settle_ops(a)->cancel_all(a->ep));
	if (ft_opts.type == FI_EP_RDM)
		ft_carry_on(pair);
}

/* Returns the address that the lost peer had. */
static struct ft_name lose_new_peer(struct ft_ep *ep)
{
	struct ft_ep *peer = ft_link(ep, ft_node_open(&ep->node->config));
	struct ft_name name = ft_name_of(&peer->ep->fid);
	const struct ft_op *send = ft_stuck_send(ep);

	ft_ping(ep, peer);
	ft_ep_close(peer);
	ft_await(send, FI_ECONNRESET);
	return name;
}

static void read_lost_peer(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_name name = lose_new_peer(ep);
	fi_addr_t first = ep->dest;
	struct fi_settle_lost_peer lost;

	lose_new_peer(ep);
	FT_OK(read_lost(ep, &lost));
	FT_EQ(lost.size, sizeof(lost));
	FT_EQ(lost.addr, first);
	FT_EQ(lost.err, FI_ECONNRESET);
	FT_OK(memcmp(&lost.name, name.bytes,
		     offsetof(struct sockaddr_in, sin_zero)));

	lost.size = offsetof(struct fi_settle_lost_peer, err);
	lost.err = UNTOUCHED;
	FT_OK(ft_settle_ops(ep)->read_lost_peer(ep->ep, &lost));
	FT_EQ(lost.addr, ep->dest);
	FT_EQ(lost.err, UNTOUCHED);
	FT_EQ(read_lost(ep, &lost), -FI_EAGAIN);
}

static const struct ft_case cases[] = {
	{ "status", status, .types = FT_RELIABLE },
	{ "struct_sizes", struct_sizes, .types = FT_ANY },
	{ "bad_arguments", bad_arguments, .types = FT_ANY },
	{ "disconnect", disconnect, .types = FT_RDM },
	{ "cancel_all", cancel_all, .types = FT_RELIABLE },
	{ "read_lost_peer", read_lost_peer, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
