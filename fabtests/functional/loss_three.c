/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Three processes, each connected to the others. One is killed. For both that
 * are left, what depended on it fails, and nothing else is disturbed.
 * Both need the layer, so LOSS_STOCK_PEER does not suit this test.
 */
#include "workload.h"

enum {
	WILDCARD_TAG = 100,
	DIRECTED_TAG,
	RENDEZVOUS_TAG
};

/* Each survivor has its own copy. */
static struct puppet victim;
static struct doomed doomed = { .puppet = &victim };

static void meet_victim(const struct order *order)
{
	fi_addr_t test = puppet_self->dest;

	victim = puppet_at(puppet_self, &order->contact);
	read_checked(&victim);
	puppet_self->dest = test;
}

static void depend_on_victim(const struct order *order)
{
	fi_addr_t test = puppet_self->dest;

	(void)order;
	doom_before_death(&doomed);
	puppet_self->dest = test;
}

static void outlive_victim(const struct order *order)
{
	fi_addr_t test = puppet_self->dest;

	(void)order;
	doom_after_death(&doomed);
	await_doomed(&doomed, FI_ECONNRESET);
	puppet_self->dest = test;
}

static void verify_exact(const struct ft_ledger *ledger)
{
	ft_ledger_verify(ledger);
	FT_EQ(ft_ledger_count(ledger, 0), ledger->posted - doomed.count);
}

static void verify_survivor(const struct order *order)
{
	(void)order;
	verify_exact(&puppet_self->node->ledger);
}

static void kill_victim(struct puppet *survivor)
{
	puppet_stall(&victim);
	puppet_stall(survivor);
	puppet_order(survivor, &(struct order){ .action = depend_on_victim });
	doom_and_kill(&doomed);
	puppet_order(survivor, &(struct order){ .action = outlive_victim });
	await_doomed(&doomed, FI_ECONNRESET);
	puppet_resume(survivor);
}

static void finish(struct puppet *survivor, const struct ft_op *op,
		   enum ft_kind answer, size_t size)
{
	FT_CHECK(!op->done);
	puppet_post(survivor, answer, size, op->tag);
	ft_await(op, 0);
	puppet_await(survivor);
}

static const struct ft_op *receive_into(struct ft_buf *buf, struct puppet from,
					enum ft_kind kind, uint64_t tag)
{
	from.buf = buf;
	return post_to(&from, kind, buf->size, tag);
}

static void one_killed(void)
{
	struct ft_ep *ep = loss_ep_open(NULL);
	struct puppet survivor = puppet_connected(ep);
	struct ft_buf *wildcard_buf = ft_buf_open(ep->node, FT_EAGER);
	struct ft_buf *directed_buf = ft_buf_open(ep->node, FT_EAGER);
	const struct ft_op *wildcard, *directed, *send;

	victim = puppet_connected(ep);
	puppet_order(&survivor, &(struct order){ .action = meet_victim,
						 .contact = victim.contact });
	ft_fill(survivor.buf->data, FT_RENDEZVOUS, RENDEZVOUS_TAG);
	send = post_to(&survivor, FT_TSEND, FT_RENDEZVOUS, RENDEZVOUS_TAG);
	wildcard = receive_into(wildcard_buf, survivor, FT_TRECV, WILDCARD_TAG);
	directed = receive_into(directed_buf, survivor, FT_DIRECTED_RECV,
				DIRECTED_TAG);

	kill_victim(&survivor);

	finish(&survivor, send, FT_TRECV, FT_RENDEZVOUS);
	finish(&survivor, wildcard, FT_TSEND, FT_EAGER);
	FT_CHECK(ft_is_filled(wildcard_buf->data, FT_EAGER, WILDCARD_TAG));
	finish(&survivor, directed, FT_TSEND, FT_EAGER);
	FT_CHECK(ft_is_filled(directed_buf->data, FT_EAGER, DIRECTED_TAG));
	exercise(&survivor);
	verify_exact(&ep->node->ledger);
	puppet_order(&survivor, &(struct order){ .action = verify_survivor });
}

static const struct ft_case cases[] = {
	PUPPET_CASE(one_killed, FT_RDM, 2),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
