/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "puppet.h"

#define RDM_CAPS (FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC | FI_DIRECTED_RECV)
#define GREETING_TAG 0x6869

struct ft_ep *puppet_self;

static struct ft_peer *master;
static bool stalled;
static struct ft_transfer latest;
static struct ft_op *latest_op;

static bool is_rdm(void)
{
	return ft_opts.type == FI_EP_RDM;
}

static uint64_t caps(void)
{
	return is_rdm() ? RDM_CAPS : FI_MSG | FI_RMA;
}

static void drop_layer(struct ft_config *config)
{
	static char provider[64];
	char *suffix;

	snprintf(provider, sizeof(provider), "%s", ft_opts.provider);
	suffix = strstr(provider, ";ofi_settle");
	if (suffix)
		*suffix = '\0';
	config->provider = provider;
	FT_OK(unsetenv("FI_HOOK"));
}

/* The port is that of order->contact: zero lets the system choose. */
static void open_action(const struct order *order)
{
	static char service[8];
	struct ft_config config = { .caps = caps(),
				    .source = getenv("LOSS_PEER_ADDRESS"),
				    .service = service };
	struct contact contact = { 0 };
	struct sockaddr_in address;
	struct ft_node *node;
	struct ft_buf *pattern;

	memcpy(&address, order->contact.name.bytes, sizeof(address));
	snprintf(service, sizeof(service), "%u", ntohs(address.sin_port));
	if (getenv("LOSS_STOCK_PEER"))
		drop_layer(&config);
	node = ft_node_open(&config);
	puppet_self = is_rdm() ? ft_ep_open(node) : ft_welcome(node, master);
	if (is_rdm())
		contact.name = ft_name_of(&puppet_self->ep->fid);
	pattern = ft_buf_open(node, FT_SEGMENTED);
	ft_fill(pattern->data, pattern->size, PUPPET_WINDOW_SEED);
	contact.pattern = pattern->remote;
	contact.scratch = ft_buf_open(node, FT_RENDEZVOUS)->remote;
	ft_peer_send(master, &contact, sizeof(contact));
}

static void aim_action(const struct order *order)
{
	ft_aim(puppet_self, &order->contact.name);
}

void puppet_post_action(const struct order *order)
{
	latest = (struct ft_transfer){
		.kind = order->kind,
		.buf = ft_buf_open(puppet_self->node, order->size),
		.size = order->size,
		.tag = order->tag,
	};
	if (order->kind == FT_SEND || order->kind == FT_TSEND)
		ft_fill(latest.buf->data, latest.size, latest.tag);
	latest_op = ft_post(puppet_self, &latest);
}

static void await_action(const struct order *order)
{
	(void)order;
	ft_await(latest_op, 0);
	FT_CHECK(ft_is_filled(latest.buf->data, latest.size, latest.tag));
}

static void stall_action(const struct order *order)
{
	stalled = order->size;
}

static bool next_order(struct order *order)
{
	struct pollfd watch = { .fd = master->fd, .events = POLLIN };

	while (poll(&watch, 1, stalled ? -1 : 1) <= 0)
		if (!stalled)
			ft_progress();
	return recv(master->fd, order, sizeof(*order), MSG_WAITALL) ==
	       sizeof(*order);
}

void puppet_main(struct ft_peer *parent)
{
	struct order order;

	master = parent;
	while (next_order(&order)) {
		order.action(&order);
		ft_peer_send(master, "", 1);
	}
	/* How stock libfabric copes with a close is not under test. */
	if (getenv("LOSS_STOCK_PEER"))
		_exit(0);
}

static void ask_for_auto_progress(struct fi_info *hints)
{
	hints->domain_attr->data_progress = FI_PROGRESS_AUTO;
}

struct ft_ep *loss_ep_open(const struct ft_config *config)
{
	struct ft_config varied = config ? *config : (struct ft_config){ 0 };

	if (ft_opts.oob_port)
		ft_skip("a puppet must be a forked process");
	varied.caps |= caps();
	if (getenv("LOSS_NO_MR_LOCAL"))
		varied.no_mr_local = true;
	if (getenv("LOSS_AUTO_PROGRESS"))
		varied.adjust_hints = ask_for_auto_progress;
	return ft_ep_open(ft_node_open(&varied));
}

void puppet_order(struct puppet *puppet, const struct order *order)
{
	char done;

	ft_peer_send(puppet->process, order, sizeof(*order));
	ft_peer_recv(puppet->process, &done, 1);
}

void puppet_order_quietly(struct puppet *puppet, const struct order *order)
{
	puppet->ep->node->paused = true;
	puppet_order(puppet, order);
	puppet->ep->node->paused = false;
}

static void launch(struct puppet *puppet)
{
	struct order order = { .action = open_action,
			       .contact = puppet->contact };
	struct ft_node *node = puppet->ep->node;
	char done;

	puppet->process = ft_peer_start();
	ft_peer_send(puppet->process, &order, sizeof(order));
	if (!is_rdm())
		ft_join(puppet->ep, puppet->process);
	node->paused = true;
	ft_peer_recv(puppet->process, &puppet->contact,
		     sizeof(puppet->contact));
	ft_peer_recv(puppet->process, &done, 1);
	node->paused = false;
	if (!is_rdm())
		return;
	order.action = aim_action;
	order.contact.name = ft_name_of(&puppet->ep->ep->fid);
	puppet_order_quietly(puppet, &order);
}

struct puppet puppet_at(struct ft_ep *ep, const struct contact *contact)
{
	if (is_rdm())
		ft_aim(ep, &contact->name);
	return (struct puppet){ .contact = *contact,
				.ep = ep,
				.addr = ep->dest,
				.buf = ft_buf_open(ep->node, FT_RENDEZVOUS) };
}

struct puppet puppet_start(struct ft_ep *ep)
{
	struct puppet launched = { .ep = ep };
	struct puppet puppet;

	launch(&launched);
	puppet = puppet_at(ep, &launched.contact);
	puppet.process = launched.process;
	return puppet;
}

void puppet_restart(struct puppet *puppet)
{
	const struct ft_name old = puppet->contact.name;

	launch(puppet);
	FT_OK(memcmp(&old, &puppet->contact.name, sizeof(old)));
}

void puppet_connect(struct puppet *puppet)
{
	bool inward = getenv("LOSS_PEER_CONNECTS");
	enum ft_kind send = is_rdm() ? FT_TSEND : FT_SEND;
	enum ft_kind recv = is_rdm() ? FT_TRECV : FT_RECV;

	ft_fill(puppet->buf->data, FT_EAGER, GREETING_TAG);
	puppet_post(puppet, inward ? send : recv, FT_EAGER, GREETING_TAG);
	ft_await(post_to(puppet, inward ? recv : send, FT_EAGER, GREETING_TAG),
		 0);
	puppet_await(puppet);
}

struct puppet puppet_connected(struct ft_ep *ep)
{
	struct puppet puppet = puppet_start(ep);

	puppet_connect(&puppet);
	return puppet;
}

void puppet_post(struct puppet *puppet, enum ft_kind kind, size_t size,
		 uint64_t tag)
{
	puppet_order(puppet, &(struct order){ .action = puppet_post_action,
					      .kind = kind,
					      .size = size,
					      .tag = tag });
}

void puppet_await(struct puppet *puppet)
{
	puppet_order(puppet, &(struct order){ .action = await_action });
}

void puppet_stall(struct puppet *puppet)
{
	puppet_order(puppet,
		     &(struct order){ .action = stall_action, .size = true });
}

void puppet_resume(struct puppet *puppet)
{
	puppet_order(puppet, &(struct order){ .action = stall_action });
}

void puppet_kill(struct puppet *puppet)
{
	ft_peer_kill(puppet->process);
}

struct ft_op *try_post_to(struct puppet *puppet, enum ft_kind kind, size_t size,
			  uint64_t tag)
{
	const struct ft_transfer transfer = {
		.kind = kind,
		.buf = puppet->buf,
		.size = size,
		.tag = tag,
		.remote = puppet->contact.scratch,
	};

	puppet->ep->dest = puppet->addr;
	return ft_try_post(puppet->ep, &transfer);
}

struct ft_op *post_to(struct puppet *puppet, enum ft_kind kind, size_t size,
		      uint64_t tag)
{
	struct ft_op *op;

	FT_UNTIL((op = try_post_to(puppet, kind, size, tag)));
	return op;
}
