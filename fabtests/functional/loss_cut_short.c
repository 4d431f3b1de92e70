/* SPDX-License-Identifier: BSD-2-Clause */
/* A tcp peer dies in the middle of a write, or of a message in segments. */
#include <stdlib.h>

#include "usage.h"
#include "workload.h"

/* More than the sockets hold. */
#define SIZE (16 << 20)
#define LIMIT "16777216"
#define TAG 100
/* Of the shared context, which must get its receives back. */
#define QUEUE_SIZE 8
#define ROUNDS (QUEUE_SIZE + 2)

static struct puppet start(void)
{
	const struct ft_config config = { .rx_size = QUEUE_SIZE };

	return puppet_connected(loss_ep_open(&config));
}

static void write_action(const struct order *order)
{
	struct ft_buf *buf = ft_buf_open(puppet_self->node, SIZE);
	const struct ft_remote *remote = &order->contact.scratch;

	ft_fill(buf->data, FT_EAGER, TAG);
	FT_OK(fi_writedata(puppet_self->ep, buf->data, SIZE, buf->desc, TAG,
			   puppet_self->dest, remote->addr, remote->key, NULL));
}

static void send_action(const struct order *order)
{
	const struct ft_transfer send = { .kind = FT_TSEND,
					  .buf = ft_buf_open(puppet_self->node,
							     SIZE),
					  .size = SIZE,
					  .tag = order->tag };

	ft_post(puppet_self, &send);
}

static void die_in(struct puppet *puppet, const struct order *order)
{
	puppet_stall(puppet);
	puppet_order_quietly(puppet, order);
	kill_and_notice(puppet);
	puppet_restart(puppet);
	puppet_connect(puppet);
}

/* tcp reports it with no context. */
static void write_with_data(void)
{
	struct puppet puppet = start();
	struct ft_buf *target = ft_buf_open(puppet.ep->node, SIZE);

	die_in(&puppet, &(struct order){ .action = write_action,
					 .contact.scratch = target->remote });
	FT_CHECK(ft_is_filled(target->data, FT_EAGER, TAG));
	exercise(&puppet);
}

static void matched(void)
{
	struct puppet puppet = start();
	const struct ft_transfer recv = { .kind = FT_TRECV,
					  .buf = ft_buf_open(puppet.ep->node,
							     SIZE),
					  .size = SIZE,
					  .tag = TAG };

	for (int round = 0; round < ROUNDS; round++) {
		const struct ft_op *op = ft_post(puppet.ep, &recv);

		die_in(&puppet,
		       &(struct order){ .action = send_action, .tag = TAG });
		ft_await(op, FI_ECONNRESET);
	}
	send_checked(&puppet, FT_EAGER, TAG);
}

static void unexpected(void)
{
	struct puppet puppet;
	long before;

	puppet = start();
	before = ft_measure_usage().heap;
	for (int round = 0; round < ROUNDS; round++)
		die_in(&puppet,
		       &(struct order){ .action = send_action, .tag = TAG });
	FT_CHECK(ft_measure_usage().heap - before < SIZE);
	send_checked(&puppet, FT_EAGER, TAG);
}

static const struct ft_case cases[] = {
	PUPPET_CASE(write_with_data, FT_RDM, 2),
	PUPPET_CASE(matched, FT_RDM, 1 + ROUNDS),
	PUPPET_CASE(unexpected, FT_RDM, 1 + ROUNDS),
};

int main(int argc, char **argv)
{
	/* Otherwise 1.17 has no segments. */
	FT_OK(setenv("FI_OFI_RXM_ENABLE_DYN_RBUF", "0", 1));
	FT_OK(setenv("FI_OFI_RXM_SAR_LIMIT", LIMIT, 1));
	FT_OK(setenv("FI_OFI_RXM_MSG_RX_SIZE", "8", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
