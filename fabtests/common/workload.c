/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "workload.h"

#define EACH 3
#define MARKER_TAG 0x6d61726b
#define WORD sizeof(uint64_t)

const struct shape shapes[SHAPE_COUNT] = {
	{ "directed receive", FT_DIRECTED_RECV, FT_EAGER, FT_RDM, true },
	{ "untagged directed receive", FT_UNTAGGED_DIRECTED_RECV, FT_EAGER,
	  FT_RDM, true },
	{ "receive", FT_RECV, FT_EAGER, FT_MSG, true },
	{ "tagged rendezvous send", FT_TSEND, FT_RENDEZVOUS, FT_RDM, true },
	{ "rendezvous send", FT_SEND, FT_RENDEZVOUS, FT_RDM, true },
	{ "atomic", FT_ATOMIC, WORD, FT_RDM, true },
	{ "fetching atomic", FT_FETCH_ATOMIC, WORD, FT_RDM, true },
	{ "tiny send", FT_SEND, WORD, FT_RELIABLE, false },
	{ "eager send", FT_SEND, FT_EAGER, FT_RELIABLE, false },
	{ "tagged eager send", FT_TSEND, FT_EAGER, FT_RDM, false },
	{ "segmented send", FT_SEND, FT_SEGMENTED, FT_RELIABLE, false },
	{ "tagged segmented send", FT_TSEND, FT_SEGMENTED, FT_RDM, false },
	{ "write", FT_WRITE, FT_SEGMENTED, FT_RELIABLE, false },
	{ "read", FT_READ, FT_SEGMENTED, FT_RELIABLE, false },
};

bool shape_applies(const struct shape *shape)
{
	return shape->types & 1U << ft_opts.type;
}

static void add(struct doomed *doomed, struct ft_op *op, const char *name)
{
	FT_CHECK(doomed->count < FT_COUNT(doomed->ops));
	doomed->names[doomed->count] = name;
	doomed->ops[doomed->count++] = op;
}

static void post_shape(struct doomed *doomed, const struct shape *shape)
{
	for (int i = 0; i < EACH; i++) {
		struct ft_op *op = try_post_to(doomed->puppet, shape->kind,
					       shape->size, UNSENT_TAG);

		if (op)
			add(doomed, op, shape->name);
		/* A progress thread may have seen the death already. */
		else if (!getenv("LOSS_AUTO_PROGRESS"))
			FT_FAIL("a %s was not accepted", shape->name);
	}
}

static void post_shapes(struct doomed *doomed, bool needs_peer)
{
	for (size_t i = 0; i < SHAPE_COUNT; i++)
		if (shapes[i].needs_peer == needs_peer &&
		    shape_applies(&shapes[i]) &&
		    (!doomed->only || doomed->only == &shapes[i]))
			post_shape(doomed, &shapes[i]);
}

/* Writes until a write stays unfinished: the socket's buffers are full. */
static void clog_socket(struct doomed *doomed)
{
	struct ft_op *op;

	do {
		struct ft_wait wait = { 0 };

		op = post_to(doomed->puppet, FT_WRITE, FT_RENDEZVOUS, 0);
		while (!op->done && ft_wait_more(&wait, 100))
			ft_progress();
	} while (op->done);
	add(doomed, op, "write that fills the socket");
}

void doom_before_death(struct doomed *doomed)
{
	post_shapes(doomed, true);
	if (ft_provider_has("tcp") &&
	    !(doomed->only && doomed->only->needs_peer)) {
		clog_socket(doomed);
		post_shapes(doomed, false);
	}
	ft_progress_for(20);
	for (size_t i = 0; i < doomed->count; i++)
		if (doomed->ops[i]->done)
			FT_FAIL("a %s ended (error %d) while its peer lived",
				doomed->names[i], doomed->ops[i]->result.err);
}

void doom_after_death(struct doomed *doomed)
{
	if (!ft_provider_has("tcp"))
		post_shapes(doomed, false);
}

void doom_and_kill(struct doomed *doomed)
{
	puppet_stall(doomed->puppet);
	doom_before_death(doomed);
	puppet_kill(doomed->puppet);
	doom_after_death(doomed);
}

void await_doomed(const struct doomed *doomed, int error)
{
	struct ft_wait wait = { 0 };

	FT_CHECK(doomed->count);
	for (size_t i = 0; i < doomed->count; i++) {
		const struct ft_op *op = doomed->ops[i];

		while (!op->done && ft_wait_more(&wait, ft_timeout_ms()))
			ft_progress();
		if (!op->done)
			FT_FAIL("a %s never ended", doomed->names[i]);
		if (op->result.err != error)
			FT_FAIL("a %s ended with error %d, expected %d",
				doomed->names[i], op->result.err, error);
	}
}

int loss_error(void)
{
	return ft_opts.type == FI_EP_MSG ? FI_ECANCELED : FI_ECONNRESET;
}

void kill_and_notice(struct puppet *puppet)
{
	const struct ft_op *witness =
		post_to(puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);

	puppet_kill(puppet);
	ft_await(witness, FI_ECONNRESET);
}

void send_checked(struct puppet *puppet, size_t size, uint64_t tag)
{
	ft_fill(puppet->buf->data, size, tag);
	puppet_post(puppet, FT_TRECV, size, tag);
	ft_await(post_to(puppet, FT_TSEND, size, tag), 0);
	puppet_await(puppet);
}

void receive_checked(struct puppet *puppet, enum ft_kind kind, size_t size,
		     uint64_t tag)
{
	const struct ft_op *recv;

	memset(puppet->buf->data, 0, size);
	recv = post_to(puppet, kind, size, tag);
	ft_await(recv, 0);
	FT_EQ(recv->result.len, size);
	FT_CHECK(ft_is_filled(puppet->buf->data, size, tag));
}

void await_arrival(struct puppet *puppet)
{
	struct puppet spare = *puppet;

	spare.buf = ft_buf_open(puppet->ep->node, FT_EAGER);
	puppet_post(puppet, FT_TSEND, FT_EAGER, MARKER_TAG);
	receive_checked(&spare, FT_TRECV, FT_EAGER, MARKER_TAG);
}

void read_checked(struct puppet *puppet)
{
	struct puppet reader = *puppet;

	reader.contact.scratch = puppet->contact.pattern;
	memset(puppet->buf->data, 0, FT_SEGMENTED);
	ft_await(post_to(&reader, FT_READ, FT_SEGMENTED, 0), 0);
	FT_CHECK(ft_is_filled(puppet->buf->data, FT_SEGMENTED,
			      PUPPET_WINDOW_SEED));
}

/* Returns the word that the operation leaves in the local buffer. */
static uint64_t apply(struct puppet *puppet, enum ft_kind kind, uint64_t word)
{
	memcpy(puppet->buf->data, &word, WORD);
	ft_await(post_to(puppet, kind, WORD, 0), 0);
	memcpy(&word, puppet->buf->data, WORD);
	return word;
}

void exercise(struct puppet *puppet)
{
	static const size_t sizes[] = { FT_EAGER, FT_SEGMENTED,
					FT_RENDEZVOUS / 4 };

	for (size_t i = 0; i < FT_COUNT(sizes); i++) {
		send_checked(puppet, sizes[i], i);
		puppet_post(puppet, FT_TSEND, sizes[i], i);
		receive_checked(puppet, FT_DIRECTED_RECV, sizes[i], i);
		puppet_await(puppet);
	}
	read_checked(puppet);
	apply(puppet, FT_WRITE, 100);
	apply(puppet, FT_ATOMIC, 20);
	FT_EQ(apply(puppet, FT_FETCH_ATOMIC, 3), 120);
	FT_EQ(apply(puppet, FT_READ, 0), 123);
}
