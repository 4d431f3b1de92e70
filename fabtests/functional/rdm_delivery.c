/* SPDX-License-Identifier: BSD-2-Clause */
/* A send that completes with FI_DELIVERY_COMPLETE needs its sender no more. */
#include <stdio.h>

#include "fabtest.h"

#define COUNT 64
/* More than the receiver's socket holds. */
#define INJECTS 4000
/* So that some have succeeded, whatever the transport does in a stall. */
#define BEFORE_STALL 4
#define STALL_MS 100

struct message {
	const struct ft_op *send;
	const struct ft_op *recv;
	struct ft_buf *inbox;
};

static const struct ft_op *try_send(struct ft_ep *ep, struct ft_buf *buf,
				    uint64_t tag)
{
	struct ft_ledger *ledger = &ep->node->ledger;
	struct ft_op *op = ft_expect(ledger, FI_TAGGED | FI_SEND, tag);
	const struct fi_msg_tagged msg = {
		.msg_iov = &(struct iovec){ buf->data, buf->size },
		.desc = &buf->desc,
		.iov_count = 1,
		.addr = ep->dest,
		.tag = tag,
		.context = op,
	};
	ssize_t ret =
		fi_tsendmsg(ep->ep, &msg, FI_DELIVERY_COMPLETE | FI_COMPLETION);

	if (ret == -FI_EAGAIN) {
		ft_retract(ledger, op);
		return NULL;
	}
	FT_OK(ret);
	return op;
}

static void expect(struct ft_ep *ep, struct message *message, size_t size,
		   uint64_t tag)
{
	message->inbox = ft_buf_open(ep->node, size);
	message->recv = ft_post_tagged(ep, FT_TRECV, message->inbox, tag);
}

static void close_on_stalled(size_t size, enum ft_timing timing)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *out = ft_buf_open(pair.a->node, size);
	struct ft_buf *word = ft_buf_open(pair.b->node, 8);
	size_t early = timing == FT_POSTED_BEFORE ? COUNT : BEFORE_STALL;
	struct message messages[COUNT] = { 0 };
	struct ft_wait stall = { 0 };
	size_t sent;

	printf("%zu bytes\n", size);
	ft_fill(out->data, size, 1);
	for (size_t i = 0; i < early; i++)
		expect(pair.b, &messages[i], size, i);
	for (sent = 0; sent < BEFORE_STALL; sent++) {
		FT_UNTIL((messages[sent].send = try_send(pair.a, out, sent)));
		ft_await(messages[sent].send, 0);
	}
	pair.b->node->paused = true;
	while (ft_wait_more(&stall, STALL_MS)) {
		while (sent < COUNT &&
		       (messages[sent].send = try_send(pair.a, out, sent)))
			sent++;
		ft_progress();
	}
	ft_ep_close(pair.a);
	ft_drain(pair.a->node);
	ft_ledger_verify(&pair.a->node->ledger);

	/* Over tcp, this makes the kernel drop what it has yet to transmit. */
	ft_try_post(pair.b, &(struct ft_transfer){ .kind = FT_SEND,
						   .buf = word,
						   .size = word->size });
	pair.b->node->paused = false;
	for (size_t i = 0; i < sent; i++) {
		if (messages[i].send->result.err)
			continue;
		if (!messages[i].recv)
			expect(pair.b, &messages[i], size, i);
		ft_await(messages[i].recv, 0);
		FT_CHECK(ft_is_filled(messages[i].inbox->data, size, 1));
	}
	ft_close_nodes();
}

static void each_size(enum ft_timing timing)
{
	const size_t sizes[] = { 64, 16000, FT_SEGMENTED, 200000 };

	for (size_t i = 0; i < FT_COUNT(sizes); i++)
		close_on_stalled(sizes[i], timing);
}

static void posted_before(void)
{
	each_size(FT_POSTED_BEFORE);
}

static void posted_after(void)
{
	each_size(FT_POSTED_AFTER);
}

/*
 * An inject behind such a send is refused for now, or else arrives. Over tcp,
 * the send's acknowledgement would reset the closed socket.
 */
static void injects_behind(void)
{
	struct ft_pair pair = ft_rdm_pair();
	size_t size = pair.a->node->info->tx_attr->inject_size;
	struct ft_buf *out = ft_buf_open(pair.a->node, size);
	struct ft_buf *in;
	size_t sent = 0;

	pair.b->node->paused = true;
	FT_UNTIL(try_send(pair.a, out, 0));
	for (; sent < INJECTS; sent++) {
		ssize_t ret = fi_tinject(pair.a->ep, out->data, size,
					 pair.a->dest, FT_TAG);

		if (ret == -FI_EAGAIN)
			break;
		FT_OK(ret);
	}
	ft_progress_for(STALL_MS);
	ft_ep_close(pair.a);
	in = ft_buf_open(pair.b->node, size);
	for (size_t i = 0; i < sent; i++)
		ft_post_tagged(pair.b, FT_TRECV, in, FT_TAG);
	pair.b->node->paused = false;
	ft_await_all(pair.b->node);
	FT_EQ(ft_ledger_count(&pair.b->node->ledger, 0),
	      pair.b->node->ledger.posted);
}

static const struct ft_op *send_to_stalled(struct ft_pair pair)
{
	const struct ft_op *send;

	ft_ping(pair.a, pair.b);
	pair.b->node->paused = true;
	FT_UNTIL((send = try_send(pair.a, ft_buf_open(pair.a->node, 64), 0)));
	return send;
}

/* The peer's close is enough, since it takes the message first. */
static void awaits_the_process(void)
{
	struct ft_config config = ft_rdm_config();
	const struct ft_op *send;
	struct ft_pair pair;

	config.provider = ft_core_with(";ofi_settle");
	pair = ft_pair_open(&config);
	send = send_to_stalled(pair);
	ft_progress_for(3 * STALL_MS);
	FT_CHECK(!send->done);
	ft_ep_close(pair.b);
	ft_await(send, 0);
}

/* As on stock, for MPICH, which asks for this level with every send. */
static void awaits_the_adapter(void)
{
	ft_await(send_to_stalled(ft_rdm_pair()), 0);
}

static const struct ft_case cases[] = {
	{ .name = "posted_before", .run = posted_before },
	{ .name = "posted_after", .run = posted_after },
	{ .name = "injects_behind", .run = injects_behind },
	{ .name = "awaits_the_process", .run = awaits_the_process },
	{ .name = "awaits_the_adapter", .run = awaits_the_adapter },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
