/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define EACH 3
#define WORD sizeof(uint64_t)

const struct ft_op_class ft_op_classes[FT_OP_CLASSES] = {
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

bool ft_op_class_applies(const struct ft_op_class *class)
{
	return class->types & 1U << ft_opts.type &&
	       !(ft_is_plain_tcp() && ft_flags_of(class->kind) & FI_ATOMIC);
}

/* Plain tcp has a rendezvous only for tagged messages, and only if asked. */
static bool needs_peer(const struct ft_op_class *class)
{
	if (!ft_is_plain_tcp() || !(ft_flags_of(class->kind) & FI_SEND))
		return class->needs_peer;
	return class->needs_peer && class->kind == FT_TSEND &&
	       getenv("FI_TCP_MAX_SAVED_SIZE");
}

static void add(struct ft_workload *workload, struct ft_op *op,
		const char *name)
{
	FT_CHECK(workload->count < FT_COUNT(workload->ops));
	workload->names[workload->count] = name;
	workload->ops[workload->count++] = op;
}

static void post_class(struct ft_workload *workload,
		       const struct ft_op_class *class)
{
	for (int i = 0; i < EACH; i++) {
		struct ft_op *op =
			(workload->late ? ft_try_post_to : ft_post_to)(
				workload->agent, class->kind, class->size,
				FT_UNSENT_TAG);

		if (op)
			add(workload, op, class->name);
		/* A progress thread may have seen the death already. */
		else if (!getenv("LOSS_AUTO_PROGRESS"))
			FT_FAIL("a %s was not accepted", class->name);
	}
}

static void post_classes(struct ft_workload *workload, bool stalled_by_peer)
{
	for (size_t i = 0; i < FT_OP_CLASSES; i++)
		if (needs_peer(&ft_op_classes[i]) == stalled_by_peer &&
		    ft_op_class_applies(&ft_op_classes[i]) &&
		    (!workload->only || workload->only == &ft_op_classes[i]))
			post_class(workload, &ft_op_classes[i]);
}

/* Writes until a write stays unfinished: the socket's buffers are full. */
static void fill_socket(struct ft_workload *workload)
{
	struct ft_agent *agent = workload->agent;
	const struct ft_transfer write = { .kind = FT_WRITE,
					   .buf = agent->buf,
					   .size = FT_RENDEZVOUS,
					   .remote = agent->contact.scratch };
	struct ft_op *last;

	agent->ep->dest = agent->addr;
	last = ft_flood(agent->ep, write, 1);
	FT_CHECK(last);
	add(workload, last, "write that fills the socket");
}

void ft_workload_post(struct ft_workload *workload)
{
	post_classes(workload, true);
	if (ft_provider_has("tcp") &&
	    !(workload->only && needs_peer(workload->only))) {
		fill_socket(workload);
		post_classes(workload, false);
	}
	ft_progress_for(20);
	for (size_t i = 0; i < workload->count; i++)
		if (workload->ops[i]->done)
			FT_FAIL("a %s ended (error %d) while its peer lived",
				workload->names[i],
				workload->ops[i]->result.err);
}

void ft_workload_post_late(struct ft_workload *workload)
{
	workload->late = true;
	if (!ft_provider_has("tcp"))
		post_classes(workload, false);
}

void ft_workload_post_and_kill(struct ft_workload *workload)
{
	ft_agent_stall(workload->agent);
	ft_workload_post(workload);
	ft_agent_kill(workload->agent);
	ft_workload_post_late(workload);
}

void ft_workload_await(const struct ft_workload *workload, int error)
{
	struct ft_wait wait = { 0 };

	FT_CHECK(workload->count);
	for (size_t i = 0; i < workload->count; i++) {
		const struct ft_op *op = workload->ops[i];

		while (!op->done && ft_wait_more(&wait, ft_timeout_ms()))
			ft_progress();
		if (!op->done)
			FT_FAIL("a %s never ended", workload->names[i]);
		if (op->result.err != error)
			FT_FAIL("a %s ended with error %d, expected %d",
				workload->names[i], op->result.err, error);
	}
}

int ft_loss_error(void)
{
	return ft_opts.type == FI_EP_MSG ? FI_ECANCELED : FI_ECONNRESET;
}

void ft_agent_kill_and_notice(struct ft_agent *agent)
{
	const struct ft_op *witness =
		ft_post_to(agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);

	ft_agent_kill(agent);
	ft_await(witness, FI_ECONNRESET);
}

void ft_send_checked(struct ft_agent *agent, size_t size, uint64_t tag)
{
	ft_fill(agent->buf->data, size, tag);
	ft_agent_post(agent, FT_TRECV, size, tag);
	ft_await(ft_post_to(agent, FT_TSEND, size, tag), 0);
	ft_agent_await(agent);
}

void ft_receive_checked(struct ft_agent *agent, enum ft_kind kind, size_t size,
			uint64_t tag)
{
	const struct ft_op *recv;

	memset(agent->buf->data, 0, size);
	recv = ft_post_to(agent, kind, size, tag);
	ft_await(recv, 0);
	FT_EQ(recv->result.len, size);
	FT_CHECK(ft_is_filled(agent->buf->data, size, tag));
}

void ft_read_checked(struct ft_agent *agent)
{
	struct ft_agent reader = *agent;

	reader.contact.scratch = agent->contact.pattern;
	memset(agent->buf->data, 0, FT_SEGMENTED);
	ft_await(ft_post_to(&reader, FT_READ, FT_SEGMENTED, 0), 0);
	FT_CHECK(ft_is_filled(agent->buf->data, FT_SEGMENTED, FT_AGENT_SEED));
}

/* Returns the word that the operation leaves in the local buffer. */
static uint64_t apply(struct ft_agent *agent, enum ft_kind kind, uint64_t word)
{
	memcpy(agent->buf->data, &word, WORD);
	ft_await(ft_post_to(agent, kind, WORD, 0), 0);
	memcpy(&word, agent->buf->data, WORD);
	return word;
}

void ft_exercise(struct ft_agent *agent)
{
	static const size_t sizes[] = { FT_EAGER, FT_SEGMENTED,
					FT_RENDEZVOUS / 4 };

	for (size_t i = 0; i < FT_COUNT(sizes); i++) {
		ft_send_checked(agent, sizes[i], i);
		ft_agent_post(agent, FT_TSEND, sizes[i], i);
		ft_receive_checked(agent, FT_DIRECTED_RECV, sizes[i], i);
		ft_agent_await(agent);
	}
	ft_read_checked(agent);
	apply(agent, FT_WRITE, 100);
	if (ft_is_plain_tcp()) {
		FT_EQ(apply(agent, FT_READ, 0), 100);
		return;
	}
	apply(agent, FT_ATOMIC, 20);
	FT_EQ(apply(agent, FT_FETCH_ATOMIC, 3), 120);
	FT_EQ(apply(agent, FT_READ, 0), 123);
}
