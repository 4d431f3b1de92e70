/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Thousands of receives and messages match as two plain lists would have it,
 * whatever their tags, ignore masks, sources and sizes.
 */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define COUNT 3000
#define SENDERS 3
#define ANYONE SENDERS
#define BURST 100
#define TAGS 64

struct entry {
	uint64_t tag;
	uint64_t ignore;
	size_t sender;
	size_t size;
	const struct ft_op *op;
	const struct entry *match;
};

static struct {
	struct ft_ep *receiver;
	struct ft_ep *senders[SENDERS];
	fi_addr_t sources[SENDERS + 1];
	/*
	 * A message starts with its number, and each receive takes only that.
	 */
	struct ft_buf *numbers[SENDERS];
	struct ft_buf *inbox;
	struct entry receives[COUNT];
	struct entry messages[COUNT];
	size_t posted;
	size_t sent;
} world;

static void set_up(void)
{
	struct ft_config config = ft_rdm_config();

	memset(&world, 0, sizeof(world));
	ft_random_seed(ft_first_seed(1));
	world.receiver = ft_lone_ep(&config);
	world.receiver->node->ledger.lenient = true;
	world.inbox =
		ft_buf_open(world.receiver->node, COUNT * sizeof(uint64_t));
	for (size_t i = 0; i < SENDERS; i++) {
		struct ft_node *node = ft_node_open(&config);

		world.senders[i] = ft_link(world.receiver, node);
		world.sources[i] = world.receiver->dest;
		world.numbers[i] = ft_buf_open(node, 2 * (size_t)FT_RENDEZVOUS);
		for (uint64_t n = 0; n < COUNT; n++)
			((uint64_t *)world.numbers[i]->data)[n] = n;
	}
	world.sources[ANYONE] = FI_ADDR_UNSPEC;
}

static bool try_match(struct entry *recv, struct entry *message)
{
	if (recv->match || message->match ||
	    (recv->tag ^ message->tag) & ~recv->ignore ||
	    (recv->sender != ANYONE && recv->sender != message->sender))
		return false;
	recv->match = message;
	message->match = recv;
	return true;
}

static void post_receive(void)
{
	static const uint64_t masks[] = { 0, 0, 0, 0x1, 0x6, 0x38, UINT64_MAX };
	struct entry *recv = &world.receives[world.posted];
	uint64_t *slot = (uint64_t *)world.inbox->data + world.posted++;
	struct ft_op *op = ft_expect(&world.receiver->node->ledger,
				     FI_TAGGED | FI_RECV, 0);

	recv->tag = ft_random_below(TAGS);
	recv->ignore = masks[ft_random_below(FT_COUNT(masks))];
	recv->sender = ft_random_below(SENDERS + 1);
	recv->op = op;
	FT_POST(fi_trecv(world.receiver->ep, slot, sizeof(*slot),
			 world.inbox->desc, world.sources[recv->sender],
			 recv->tag, recv->ignore, op));
	for (size_t i = 0; i < world.sent; i++)
		if (try_match(recv, &world.messages[i]))
			break;
}

static void send_message(size_t sender)
{
	struct entry *message = &world.messages[world.sent];
	size_t offset = world.sent++ * sizeof(uint64_t);

	message->tag = ft_random_below(TAGS);
	message->sender = sender;
	message->size = ft_random_below(25) ?
				sizeof(uint64_t) :
				ft_sizes[ft_random_below(FT_COUNT(ft_sizes))];
	ft_post(world.senders[sender],
		&(struct ft_transfer){ .kind = FT_TSEND,
				       .buf = world.numbers[sender],
				       .offset = offset,
				       .size = message->size,
				       .tag = message->tag });
	for (size_t i = 0; i < world.posted; i++)
		if (try_match(&world.receives[i], message))
			break;
}

static void post_receives(size_t count)
{
	while (count--)
		post_receive();
}

/* The plain message after each burst fixes the order between senders. */
static void send_messages(size_t count)
{
	for (; count; count -= BURST) {
		size_t sender = ft_random_below(SENDERS);

		for (size_t i = 0; i < BURST; i++)
			send_message(sender);
		ft_ping(world.senders[sender], world.receiver);
	}
}

static void verify(void)
{
	const uint64_t *numbers = (uint64_t *)world.inbox->data;
	size_t matches = 0;

	for (size_t i = 0; i < COUNT; i++) {
		const struct entry *recv = &world.receives[i];
		const struct entry *message = recv->match;

		if (!message)
			continue;
		ft_await(recv->op,
			 message->size > sizeof(*numbers) ? FI_ETRUNC : 0);
		FT_EQ(numbers[i], message - world.messages);
		FT_EQ(recv->op->result.tag, message->tag);
		matches++;
	}
	FT_CHECK(matches > COUNT / 2);
	FT_EQ(ft_ledger_pending(&world.receiver->node->ledger),
	      COUNT - matches);
}

static void receives_first(void)
{
	set_up();
	post_receives(COUNT);
	send_messages(COUNT);
	verify();
}

static void messages_first(void)
{
	set_up();
	send_messages(COUNT);
	post_receives(COUNT);
	verify();
}

static void in_turns(void)
{
	set_up();
	while (world.sent < COUNT) {
		post_receives(BURST);
		send_messages(3 * (size_t)BURST);
		post_receives(2 * (size_t)BURST);
	}
	verify();
}

/* MPI libraries post as many as the program asks for, whatever rx_attr says. */
static void fill_in_order(enum ft_kind receive, enum ft_kind send)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *out = ft_buf_open(pair.a->node, COUNT * sizeof(int));
	struct ft_buf *in = ft_buf_open(pair.b->node, out->size);
	struct ft_transfer t = { .kind = receive,
				 .buf = in,
				 .size = sizeof(int) };

	for (int i = 0; i < COUNT; i++)
		((int *)out->data)[i] = i + 1;
	for (t.offset = 0; t.offset < in->size; t.offset += t.size)
		FT_CHECK(ft_try_post(pair.b, &t));
	t.kind = send;
	t.buf = out;
	for (t.offset = 0; t.offset < out->size; t.offset += t.size)
		ft_post(pair.a, &t);
	ft_await_all(pair.b->node);
	FT_OK(memcmp(in->data, out->data, out->size));
}

static void many_posted(void)
{
	fill_in_order(FT_TRECV, FT_TSEND);
	fill_in_order(FT_RECV, FT_SEND);
}

static const struct ft_case cases[] = {
	{ .name = "receives_first", .run = receives_first },
	{ .name = "messages_first", .run = messages_first },
	{ .name = "in_turns", .run = in_turns },
	{ .name = "many_posted", .run = many_posted },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
