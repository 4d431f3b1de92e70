/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * brpc issue 3261: endpoints close and reopen on one CQ, with traffic in flight
 * and the old entries unread. No old completion may reach a new operation.
 */
#include "fabtest.h"

#define QUEUE_SIZE 32
#define RECEIVES 8
#define MESSAGES 4
#define SLOT 256

struct round {
	unsigned int number;
	struct ft_buf *in;
	struct ft_buf *out;
	struct ft_buf *reply; /* never received */
	struct ft_op *recvs;
};

static void post_receives(struct ft_ep *ep, struct round *round)
{
	struct ft_transfer recv = { .kind = FT_RECV,
				    .buf = round->in,
				    .size = SLOT };

	round->recvs = ft_post(ep, &recv);
	for (int i = 1; i < RECEIVES; i++) {
		recv.offset += SLOT;
		ft_post(ep, &recv);
	}
}

/* Only this round's messages may have arrived, and no more than were sent. */
static void verify_closed(const struct round *round)
{
	for (size_t i = 0; i < RECEIVES; i++) {
		const struct ft_op *op = &round->recvs[i];

		FT_CHECK(op->done);
		if (op->result.err) {
			FT_EQ(op->result.err, FI_ECANCELED);
			continue;
		}
		FT_CHECK(i < MESSAGES);
		FT_EQ(op->result.len, SLOT);
		FT_CHECK(ft_is_filled(round->in->data + i * SLOT, SLOT,
				      round->number));
	}
}

static void forget_partner(struct ft_ep *ep)
{
	if (ep->node->av)
		FT_OK(fi_av_remove(ep->node->av, &ep->dest, 1, 0));
}

static void play(struct round *round, struct ft_node *node,
		 struct ft_node *other)
{
	struct ft_ep *ep = ft_ep_open(node);
	struct ft_ep *sender = ft_link(ep, other);

	/* The last round's entries are still unread while these are posted. */
	post_receives(ep, round);
	ft_fill(round->out->data, SLOT, round->number);
	for (int i = 0; i < MESSAGES; i++) {
		ft_send(sender, round->out, SLOT);
		ft_send(ep, round->reply, SLOT);
	}
	ft_progress();
	if (round->number % 2)
		ft_await(&round->recvs[round->number / 2 % MESSAGES], 0);
	for (int i = MESSAGES; i < RECEIVES; i++)
		FT_CHECK(!round->recvs[i].done);
	ft_ep_close(ep);
	ft_ep_close(sender);
	forget_partner(ep);
	forget_partner(sender);
}

static void reopen(void)
{
	const struct ft_config config = { .tx_size = QUEUE_SIZE,
					  .rx_size = QUEUE_SIZE };
	struct ft_node *node = ft_node_open(&config);
	struct ft_node *other = ft_node_open(&config);
	int count = ft_iterations(3000);
	struct round rounds[2];

	for (size_t i = 0; i < FT_COUNT(rounds); i++) {
		rounds[i].in = ft_buf_open(node, (size_t)RECEIVES * SLOT);
		rounds[i].out = ft_buf_open(other, SLOT);
		rounds[i].reply = ft_buf_open(node, SLOT);
	}
	for (int i = 0; i < count; i++) {
		rounds[i % 2].number = i;
		play(&rounds[i % 2], node, other);
		if (i)
			verify_closed(&rounds[(i - 1) % 2]);
	}
	ft_progress();
	ft_ledger_verify(&node->ledger);
	ft_ledger_verify(&other->ledger);
}

static const struct ft_case cases[] = {
	{ .name = "reopen", .run = reopen, .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
