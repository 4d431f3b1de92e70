/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A process for fi_settle to read. It leaves known operations pending, prints
 * "PID OWN_ADDRESS PEER_ADDRESS...", and waits in the way that its case names.
 */
#include <arpa/inet.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <rdma/fi_tagged.h>

#include "fabtest.h"

#define PAYLOAD "PRIVATE-PAYLOAD."

static struct ft_ep *ep;
static struct ft_name peers[2];

static struct ft_buf *private_buffer(size_t size)
{
	struct ft_buf *buf = ft_buf_open(ep->node, size);

	for (size_t i = 0; i < size; i++)
		buf->data[i] = PAYLOAD[i % strlen(PAYLOAD)];
	return buf;
}

/* Asking for the counts stamps what is pending, so later posts are younger. */
static void let_time_pass(void)
{
	ft_sleep_ms(30);
	ft_get_counts(ep);
}

static void post(enum ft_kind kind, size_t size, uint64_t tag, size_t count)
{
	struct ft_transfer transfer = { .kind = kind,
					.buf = private_buffer(size),
					.size = size };

	for (size_t i = 0; i < count; i++) {
		transfer.tag = tag + i;
		ft_post(ep, &transfer);
	}
	let_time_pass();
}

static struct ft_ep *add_peer(struct ft_name *name)
{
	struct ft_ep *peer = ft_link(ep, ft_node_open(&ep->node->config));
	size_t size = sizeof(*name);

	ft_ping(ep, peer);
	peer->node->paused = true;
	if (ft_opts.type == FI_EP_MSG)
		FT_OK(fi_getpeer(ep->ep, name, &size));
	else
		*name = ft_name_of(&peer->ep->fid);
	let_time_pass();
	return peer;
}

/* The peer with the higher fi_addr waits longest, so order is not by index. */
static void post_to_two_peers(void)
{
	fi_addr_t first = ep->dest, second;

	add_peer(&peers[1]);
	second = ep->dest;
	post(FT_DIRECTED_RECV, 100, 0xfedcba9876543211, 1);
	ep->dest = first;
	post(FT_TSEND, FT_RENDEZVOUS, 0x22, 1);
	ep->dest = second;
	post(FT_TSEND, FT_RENDEZVOUS / 2, 0x33, 1);
	post(FT_TRECV, 300, 0x40, 10);
	post(FT_RECV, 400, 0, 1);
}

static void get_stuck(enum fi_wait_obj wait)
{
	struct ft_config config = { .wait = wait };

	if (ft_opts.type == FI_EP_RDM)
		config.caps = FI_MSG | FI_TAGGED | FI_DIRECTED_RECV;
	ep = ft_lone_ep(&config);
	add_peer(&peers[0]);
	if (ft_opts.type == FI_EP_RDM)
		post_to_two_peers();
	else
		post(FT_RECV, 400, 0, 2);
}

static void print_address(const struct ft_name *name)
{
	struct sockaddr_in address;

	memcpy(&address, name, sizeof(address));
	printf(" %s:%u", inet_ntoa(address.sin_addr), ntohs(address.sin_port));
}

static void announce(void)
{
	struct ft_name own = ft_name_of(&ep->ep->fid);

	printf("%d", getpid());
	print_address(&own);
	print_address(&peers[0]);
	print_address(&peers[1]);
	putchar('\n');
	fflush(stdout);
}

static bool input_ended(int timeout_ms)
{
	return poll(&(struct pollfd){ .events = POLLIN }, 1, timeout_ms) > 0;
}

static void spin(void)
{
	get_stuck(FI_WAIT_NONE);
	announce();
	while (!input_ended(0)) {
		ft_progress();
		sched_yield();
	}
}

static void block(void)
{
	struct fi_cq_tagged_entry entry;

	get_stuck(FI_WAIT_UNSPEC);
	announce();
	while (fi_cq_sread(ep->node->rx_cq, &entry, 1, NULL, -1) < 0)
		continue;
	FT_FAIL("an operation completed");
}

/* Keeps changing its lists under the reader. */
static void churn(void)
{
	struct fi_cq_err_entry error = { 0 };
	struct fi_context2 context;

	get_stuck(FI_WAIT_NONE);
	announce();
	while (!input_ended(0)) {
		FT_OK(fi_trecv(ep->ep, NULL, 0, NULL, FI_ADDR_UNSPEC, 1, 0,
			       &context));
		FT_OK(fi_cancel(&ep->ep->fid, &context));
		FT_REPEAT(fi_cq_read(ep->node->rx_cq, NULL, 0),
			  fi_cq_readerr(ep->node->rx_cq, &error, 0) == 1);
	}
}

/* Without FI_DIRECTED_RECV, the source of a receive means nothing. */
static void undirected(void)
{
	ep = ft_lone_ep(&(struct ft_config){ .caps = FI_MSG | FI_TAGGED });
	add_peer(&peers[0]);
	post(FT_DIRECTED_RECV, 100, 0x11, 1);
	announce();
	input_ended(-1);
}

/* The child posts on the endpoint that it inherited, and announces itself. */
static void with_child(void)
{
	get_stuck(FI_WAIT_NONE);
	if (!ft_fork()) {
		post(FT_RECV, 500, 0, 3);
		announce();
		input_ended(-1);
		_exit(0);
	}
	input_ended(-1);
}

/* One peer has sent more than is listed, and the other never answers. */
static void retry(void)
{
	const struct fi_msg_tagged probe = { .addr = FI_ADDR_UNSPEC,
					     .tag = 0x66 };
	struct ft_ep *sender, *deaf;
	fi_addr_t addr;

	ep = ft_lone_ep(&(struct ft_config){ .caps = FI_MSG | FI_TAGGED });
	sender = add_peer(&peers[0]);
	sender->node->paused = false;
	for (int i = 0; i < 130; i++)
		FT_POST(fi_tinject(sender->ep, PAYLOAD, 5, sender->dest, 0x55));
	ft_flush(sender, ep);
	ft_node_close(sender->node);
	deaf = ft_lone_ep(NULL);
	deaf->node->paused = true;
	peers[1] = ft_name_of(&deaf->ep->fid);
	FT_EQ(fi_av_insert(ep->node->av, &peers[1], 1, &addr, 0, NULL), 1);
	for (int round = 0; !input_ended(10); round++) {
		struct fi_cq_err_entry error = { 0 };

		FT_EQ(fi_tinject(ep->ep, PAYLOAD, 7, addr, 0x77), -FI_EAGAIN);
		FT_OK(fi_trecvmsg(ep->ep, &probe, FI_PEEK));
		FT_EQ(fi_cq_readerr(ep->node->rx_cq, &error, 0), 1);
		if (round == 10)
			announce();
	}
}

int main(int argc, char **argv)
{
	static const struct ft_case cases[] = {
		{ .name = "spin", .run = spin },
		{ .name = "block", .run = block },
		{ .name = "churn", .run = churn },
		{ .name = "undirected", .run = undirected },
		{ .name = "retry", .run = retry },
		{ .name = "fork", .run = with_child },
	};

	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
