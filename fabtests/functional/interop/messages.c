/* SPDX-License-Identifier: BSD-2-Clause */
/* Sends and receives between the two processes. */
#include "exchange.h"

/* Several times the 128 receives, and so credits, that a connection has. */
#define BURST 600
#define BURST_LARGE_EVERY 50

static const struct style styles[] = {
	{ PLAIN, 0 },
	{ PLAIN, FI_REMOTE_CQ_DATA },
	{ VECTOR, 0 },
	{ INJECT, 0 },
	{ INJECT, FI_REMOTE_CQ_DATA },
	{ MESSAGE, FI_INJECT },
	{ MESSAGE, FI_TRANSMIT_COMPLETE },
	{ MESSAGE, FI_DELIVERY_COMPLETE | FI_REMOTE_CQ_DATA },
};

struct message {
	struct call send;
	struct call receive;
	unsigned int seed;
	struct ft_op *op;
};

static bool describe(struct party *party, struct message *message, bool tagged,
		     const struct style *style, size_t size)
{
	struct call *receive = &message->receive;
	bool allowed;

	message->send = (struct call){ .verb = SEND, .tagged = tagged };
	allowed = party_describe(party, &message->send, style, size);
	message->seed = party->seed;
	*receive = (struct call){ .verb = RECV,
				  .form = party->seed % 3,
				  .tagged = tagged,
				  .tag = message->send.tag };
	receive->span = (struct span){
		party->buf->data, size + party->seed % 5 * 9,
		receive->form == PLAIN ? 1 : 1 + party->seed / 7 % MOST_PIECES
	};
	return allowed;
}

static void post_send(struct party *party, struct message *message)
{
	span_fill(&message->send.span, message->seed);
	party_post(party, &message->send);
}

static void post_receive(struct party *party, struct message *message)
{
	span_blank(&message->receive.span);
	message->op = party_post(party, &message->receive);
}

static void check(const struct party *party, const struct message *message)
{
	const struct fi_cq_err_entry *result = &message->op->result;
	const struct call *send = &message->send;

	ft_await(message->op, 0);
	FT_EQ(result->len, send->span.size);
	FT_EQ(message->op->source, party->ep->dest);
	FT_EQ(result->flags & FI_REMOTE_CQ_DATA,
	      send->flags & FI_REMOTE_CQ_DATA);
	if (send->flags & FI_REMOTE_CQ_DATA)
		FT_EQ(result->data, send->data);
	if (!span_holds(&message->receive.span, result->len, message->seed))
		FT_FAIL("side %d got wrong data: %zu bytes, from %zu pieces to "
			"%zu",
			party->turn, result->len, send->span.pieces,
			message->receive.span.pieces);
}

static void finish(struct party *party)
{
	ft_await_all(party->node);
	FT_EQ(ft_ledger_count(&party->node->ledger, 0),
	      party->node->ledger.posted);
}

/*
 * Stock's plain tcp reads nothing behind an untagged message that has no
 * receive, nor before 1.20 behind a long tagged one.
 */
static void flush(struct party *party, int sender, bool expected, bool tagged)
{
	if (ft_is_plain_tcp() && sender == 0 && !expected &&
	    (!tagged || FI_VERSION_LT(fi_version(), FI_VERSION(1, 20))))
		ft_progress_for(2);
	else
		party_flush(party, sender);
}

static void pass(struct party *party, struct message *message, int sender,
		 bool expected)
{
	bool sends = party->turn == sender;

	if (!sends && expected)
		post_receive(party, message);
	ft_peer_barrier(party->other);
	if (sends)
		post_send(party, message);
	flush(party, sender, expected, message->send.tagged);
	if (!sends && !expected)
		post_receive(party, message);
	if (!sends)
		check(party, message);
	finish(party);
}

/* The three bits of `way` choose the sender, the kind and who posts first. */
static void pass_each_way(struct party *party, const struct style *style,
			  size_t size)
{
	struct message message;

	for (int way = 0; way < 8; way++)
		if (describe(party, &message, way & 2, style, size))
			pass(party, &message, way & 1, way & 4);
	/* So that no way always meets the same number of pieces. */
	party->seed++;
}

void script_messages(struct party *party)
{
	const size_t *sizes;
	size_t count = party_sizes(party, &sizes);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < FT_COUNT(styles); j++)
			pass_each_way(party, &styles[j], sizes[i]);
}

/* With no barrier between the two first sends, the requests cross. */
static void connect_at_once(struct party *party, struct message *message)
{
	message->receive.span.base += party->buf->size / 2;
	post_receive(party, message);
	party->node->paused = true;
	ft_peer_barrier(party->other);
	span_fill(&message->send.span, message->seed);
	message->send.form = INJECT;
	message->send.addr = party->ep->dest;
	FT_EQ(call_post(party->ep->ep, &message->send), -FI_EAGAIN);
	ft_peer_barrier(party->other);
	party->node->paused = false;
	post_send(party, message);
	check(party, message);
	finish(party);
}

/* The ports decide whose request wins, and they vary from round to round. */
void script_connections(struct party *party)
{
	struct message message;

	for (int round = 0; round < ft_iterations(8); round++) {
		if (round)
			party_meet(party);
		describe(party, &message, true, &styles[0], 8);
		if (round < 2)
			pass(party, &message, round, true);
		else
			connect_at_once(party, &message);
		for (int i = 0; i < 2; i++) {
			describe(party, &message, true, &styles[0],
				 segment_limit() + 1);
			pass(party, &message, (round + i + 1) % 2, true);
		}
	}
}

/* Untagged, so that the data shows their order too. */
static void describe_burst(struct party *party, struct message *messages)
{
	size_t half = party->buf->size / 2, offset = 0;

	for (int i = 0; i < BURST; i++) {
		size_t size = i % 60;

		if (i % BURST_LARGE_EVERY == 1)
			size = i / BURST_LARGE_EVERY % 4 ? eager_limit() + 1 :
							   segment_limit() + 1;
		if (!describe(party, &messages[i], false,
			      &styles[i % FT_COUNT(styles)], size))
			describe(party, &messages[i], false, &styles[0], size);
		messages[i].send.span.base += offset;
		messages[i].receive.span.base += half + offset;
		offset += messages[i].receive.span.size + SPAN_SLACK;
		FT_CHECK(offset <= half);
	}
}

/* `senders` has a bit for each side. */
static void burst(struct party *party, int senders, bool expected)
{
	bool sends = senders >> party->turn & 1;
	bool receives = senders >> !party->turn & 1;
	static struct message messages[BURST];

	describe_burst(party, messages);
	for (int i = 0; receives && expected && i < BURST; i++)
		post_receive(party, &messages[i]);
	ft_peer_barrier(party->other);
	for (int i = 0; sends && i < BURST; i++)
		post_send(party, &messages[i]);
	for (int side = 0; side < 2; side++)
		if (senders >> side & 1)
			flush(party, side, expected, false);
	for (int i = 0; receives && !expected && i < BURST; i++)
		post_receive(party, &messages[i]);
	for (int i = 0; receives && i < BURST; i++)
		check(party, &messages[i]);
	finish(party);
}

void script_bursts(struct party *party)
{
	for (int round = 0; round < ft_iterations(1); round++) {
		for (int senders = 1; senders <= 3; senders++) {
			burst(party, senders, true);
			burst(party, senders, false);
		}
	}
}
