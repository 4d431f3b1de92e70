/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Three processes, each connected to the others. One is killed. For both that
 * are left, what depended on it fails, and nothing else is disturbed.
 * Both need the layer, so LOSS_STOCK_PEER does not suit this test.
 */
#include "fabtest.h"

enum {
	WILDCARD_TAG = 100,
	DIRECTED_TAG,
	RENDEZVOUS_TAG
};

/* Each survivor has its own copy. */
static struct ft_agent victim;
static struct ft_workload workload = { .agent = &victim };

static void meet_victim(const struct ft_command *command)
{
	fi_addr_t test = ft_agent_self->dest;

	victim = ft_agent_at(ft_agent_self, &command->contact);
	ft_read_checked(&victim);
	/* An adapter serves a read before its process has granted credits. */
	ft_await(ft_post_to(&victim, FT_TSEND, FT_SMALL, FT_UNSENT_TAG), 0);
	ft_agent_self->dest = test;
}

static void depend_on_victim(const struct ft_command *command)
{
	fi_addr_t test = ft_agent_self->dest;

	(void)command;
	ft_workload_post(&workload);
	ft_agent_self->dest = test;
}

static void outlive_victim(const struct ft_command *command)
{
	fi_addr_t test = ft_agent_self->dest;

	(void)command;
	ft_workload_post_late(&workload);
	ft_workload_await(&workload, FI_ECONNRESET);
	ft_agent_self->dest = test;
}

static void verify_exact(const struct ft_ledger *ledger)
{
	ft_ledger_verify(ledger);
	FT_EQ(ft_ledger_count(ledger, 0), ledger->posted - workload.count);
}

static void verify_survivor(const struct ft_command *command)
{
	(void)command;
	verify_exact(&ft_agent_self->node->ledger);
}

static void kill_victim(struct ft_agent *survivor)
{
	ft_agent_stall(&victim);
	ft_agent_stall(survivor);
	ft_agent_run(survivor,
		     &(struct ft_command){ .action = depend_on_victim });
	ft_workload_post_and_kill(&workload);
	ft_agent_run(survivor,
		     &(struct ft_command){ .action = outlive_victim });
	ft_workload_await(&workload, FI_ECONNRESET);
	ft_agent_resume(survivor);
}

static void finish(struct ft_agent *survivor, const struct ft_op *op,
		   enum ft_kind answer, size_t size)
{
	FT_CHECK(!op->done);
	ft_agent_post(survivor, answer, size, op->tag);
	ft_await(op, 0);
	ft_agent_await(survivor);
}

static const struct ft_op *receive_into(struct ft_buf *buf,
					struct ft_agent from, enum ft_kind kind,
					uint64_t tag)
{
	from.buf = buf;
	return ft_post_to(&from, kind, buf->size, tag);
}

static void one_killed(void)
{
	struct ft_ep *ep = ft_loss_ep(NULL);
	struct ft_agent survivor = ft_agent_connected(ep);
	struct ft_buf *wildcard_buf = ft_buf_open(ep->node, FT_EAGER);
	struct ft_buf *directed_buf = ft_buf_open(ep->node, FT_EAGER);
	const struct ft_op *wildcard, *directed, *send;

	victim = ft_agent_connected(ep);
	ft_agent_run(&survivor,
		     &(struct ft_command){ .action = meet_victim,
					   .contact = victim.contact });
	ft_fill(survivor.buf->data, FT_RENDEZVOUS, RENDEZVOUS_TAG);
	send = ft_post_to(&survivor, FT_TSEND, FT_RENDEZVOUS, RENDEZVOUS_TAG);
	wildcard = receive_into(wildcard_buf, survivor, FT_TRECV, WILDCARD_TAG);
	directed = receive_into(directed_buf, survivor, FT_DIRECTED_RECV,
				DIRECTED_TAG);

	kill_victim(&survivor);

	finish(&survivor, send, FT_TRECV, FT_RENDEZVOUS);
	finish(&survivor, wildcard, FT_TSEND, FT_EAGER);
	FT_CHECK(ft_is_filled(wildcard_buf->data, FT_EAGER, WILDCARD_TAG));
	finish(&survivor, directed, FT_TSEND, FT_EAGER);
	FT_CHECK(ft_is_filled(directed_buf->data, FT_EAGER, DIRECTED_TAG));
	ft_exercise(&survivor);
	verify_exact(&ep->node->ledger);
	ft_agent_run(&survivor,
		     &(struct ft_command){ .action = verify_survivor });
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(one_killed, FT_RDM, 2),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
