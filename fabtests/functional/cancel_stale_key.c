/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The key in a cancelled rendezvous request no longer leads to the buffer. A
 * MSG endpoint plays the peer: it keeps the request, and reads with its key.
 */
#include <string.h>

#include "rdm/wire.h"
#include "source.h"

#define PROBE_SIZE 64
#define NO_FLOW_CONTROL 2

static struct ft_node *open_listener(void)
{
	struct ft_config config = {
		.provider = ft_provider_has("verbs") ? "verbs" : "tcp",
		.caps = FI_MSG | FI_RMA,
	};
	struct ft_node *node;

	ft_opts.type = FI_EP_MSG;
	node = ft_node_open(&config);
	ft_opts.type = FI_EP_RDM;
	node->ledger.lenient = true;
	return node;
}

struct connection {
	struct ft_ep *ep;
	const struct ft_op *send;
	struct ft_remote offered;
};

/* Accepts as rxm would, and takes the request of one rendezvous send. */
static struct connection connect_by_sending(struct ft_ep *sender,
					    struct ft_buf *source,
					    struct ft_node *listener)
{
	const uint8_t answer[sizeof(struct settle_accept_data)] = {
		[12] = NO_FLOW_CONTROL
	};
	const struct ft_transfer send = { .kind = FT_TSEND,
					  .buf = source,
					  .size = SOURCE_SIZE };
	struct ft_buf *inbox = ft_buf_open(listener, FT_EAGER);
	const struct settle_header *header = (void *)inbox->data;
	const struct settle_remote_iov *remote = settle_payload(header);
	struct connection made = { .ep = ft_ep_open(listener) };
	const struct ft_op *request;

	ft_ep_close(made.ep);
	FT_UNTIL((FT_CHECK(!ft_try_post(sender, &send)), ft_poll_eq(listener),
		  listener->request));
	FT_OK(fi_endpoint(listener->domain, listener->request, &made.ep->ep,
			  made.ep));
	fi_freeinfo(listener->request);
	listener->request = NULL;
	FT_OK(fi_ep_bind(made.ep->ep, &listener->eq->fid, 0));
	FT_OK(fi_ep_bind(made.ep->ep, &listener->tx_cq->fid,
			 FI_TRANSMIT | FI_RECV));
	FT_OK(fi_enable(made.ep->ep));
	request = ft_recv(made.ep, inbox, FT_EAGER);
	FT_OK(fi_accept(made.ep->ep, answer, sizeof(answer)));
	FT_UNTIL((ft_poll_eq(listener), made.ep->connected));

	made.send = ft_post(sender, &send);
	ft_await(request, 0);
	FT_EQ(header->type, SETTLE_PACKET_RENDEZVOUS);
	made.offered =
		(struct ft_remote){ remote->iov[0].addr, remote->iov[0].key };
	return made;
}

/* The byte that a read brings, or -1 if it fails. */
static int read_with(struct ft_ep *ep, struct ft_remote remote)
{
	struct ft_buf *copy = ft_buf_open(ep->node, PROBE_SIZE);
	const struct ft_op *read =
		ft_post(ep, &(struct ft_transfer){ .kind = FT_READ,
						   .buf = copy,
						   .size = PROBE_SIZE,
						   .remote = remote });

	FT_UNTIL(read->done);
	return read->result.err ? -1 : (uint8_t)copy->data[0];
}

static void key_dies(enum memory memory, bool by_close)
{
	struct ft_ep *sender = ft_ep_open(open_node(memory));
	struct ft_buf *source = open_source(sender->node, memory);
	struct ft_node *listener = open_listener();
	struct ft_name name = ft_listen(listener);
	struct connection first, next;

	ft_aim(sender, &name);
	first = connect_by_sending(sender, source, listener);
	FT_EQ(read_with(first.ep, first.offered), OLD_BYTE);
	if (by_close)
		ft_ep_close(sender);
	else
		ft_cancel(sender, first.send);
	ft_await(first.send, FI_ECANCELED);
	memset(source->data, NEW_BYTE, SOURCE_SIZE);
	if (!by_close) {
		FT_EQ(read_with(first.ep, first.offered),
		      ft_provider_has("tcp") ? OLD_BYTE : -1);
		FT_OK(ft_settle_ops(sender)->disconnect(sender->ep,
							sender->dest));
	}
	ft_ep_close(first.ep);

	if (by_close)
		ft_aim(sender = ft_ep_open(sender->node), &name);
	next = connect_by_sending(sender, open_source(sender->node, memory),
				  listener);
	FT_EQ(read_with(next.ep, next.offered), OLD_BYTE);
	FT_EQ(read_with(next.ep, first.offered), -1);
}

static void own_registration(void)
{
	key_dies(OWN_REGISTRATION, false);
}

static void unregistered(void)
{
	key_dies(UNREGISTERED, false);
}

static void after_close(void)
{
	key_dies(OWN_REGISTRATION, true);
	ft_close_nodes();
	key_dies(ALSO_REGISTERED, true);
}

static const struct ft_case cases[] = {
	{ .name = "own_registration",
	  .run = own_registration,
	  .types = FT_RDM },
	{ .name = "unregistered", .run = unregistered, .types = FT_RDM },
	{ .name = "after_close", .run = after_close, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	return ft_cancel_main(argc, argv, cases, FT_COUNT(cases));
}
