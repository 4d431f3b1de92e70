/* SPDX-License-Identifier: BSD-2-Clause */
/* A peer's death ends each operation that depends on it, exactly once. */
#include "workload.h"

static void lose(struct ft_ep *ep, const struct shape *only)
{
	struct puppet puppet = puppet_connected(ep);
	struct doomed doomed = { .puppet = &puppet, .only = only };

	doom_and_kill(&doomed);
	await_doomed(&doomed, loss_error());
	/* A second completion would fail in the ledger. */
	ft_progress_for(100);
	ft_ledger_verify(&ep->node->ledger);
}

/* On MSG, the EQ is not read until all is over; the event must be there. */
static void every_operation(void)
{
	struct ft_ep *ep = loss_ep_open(NULL);

	lose(ep, NULL);
	if (ft_opts.type == FI_EP_MSG)
		FT_REPEAT(ft_poll_eq(ep->node), ep->shut_down);
}

/* No other operation's failure can give the death away. */
static void each_operation_alone(void)
{
	for (size_t i = 0; i < SHAPE_COUNT; i++) {
		if (shape_applies(&shapes[i]))
			lose(loss_ep_open(NULL), &shapes[i]);
		ft_close_nodes();
	}
}

static void event_read_first(void)
{
	struct ft_ep *ep = loss_ep_open(NULL);
	struct puppet puppet = puppet_connected(ep);
	struct doomed doomed = { .puppet = &puppet };

	doom_and_kill(&doomed);
	/* tcp looks at its sockets only when a CQ is read. */
	FT_REPEAT((fi_cq_read(ep->node->rx_cq, NULL, 0), ft_poll_eq(ep->node)),
		  ep->shut_down);
	await_doomed(&doomed, FI_ECANCELED);
}

static void within_a_second(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	struct doomed doomed = { .puppet = &puppet };
	int64_t death;

	doom_and_kill(&doomed);
	death = ft_now_ms();
	await_doomed(&doomed, loss_error());
	FT_CHECK(ft_now_ms() - death <= 1000);
}

static void post_receives(struct puppet *puppet)
{
	enum ft_kind kind =
		ft_opts.type == FI_EP_MSG ? FT_RECV : FT_DIRECTED_RECV;

	for (int i = 0; i < FT_BATCH; i++)
		post_to(puppet, kind, FT_EAGER, UNSENT_TAG);
}

static void wake(enum ft_sleep how)
{
	const struct ft_config config = {
		.wait = how == FT_ON_WAIT_FD ? FI_WAIT_FD : FI_WAIT_UNSPEC,
		.counters = how == FT_ON_COUNTER,
	};
	struct puppet puppet = puppet_connected(loss_ep_open(&config));
	struct ft_node *node = puppet.ep->node;
	struct ft_sleeper sleeper = { .node = node,
				      .how = how,
				      .wanted = FT_BATCH };

	post_receives(&puppet);
	ft_sleeper_start(&sleeper);
	puppet_kill(&puppet);
	ft_sleeper_join(&sleeper);
	if (how == FT_ON_COUNTER)
		FT_EQ(sleeper.counter_result, -FI_EAVAIL);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, loss_error()), FT_BATCH);
}

static void wakes_sread(void)
{
	wake(FT_IN_SREAD);
}

static void wakes_wait_fd(void)
{
	wake(FT_ON_WAIT_FD);
}

static void wakes_counter(void)
{
	wake(FT_ON_COUNTER);
}

/* The CQ is not read until the counters have shown every failure. */
static void counters_alone(void)
{
	const struct ft_config config = { .counters = true };
	struct puppet puppet = puppet_connected(loss_ep_open(&config));
	const struct ft_node *node = puppet.ep->node;
	struct doomed doomed = { .puppet = &puppet };
	size_t receives = 0;

	doom_and_kill(&doomed);
	for (size_t i = 0; i < doomed.count; i++)
		receives += ft_is_receive(doomed.ops[i]);
	FT_REPEAT((void)0, fi_cntr_readerr(node->rx_cntr) >= receives);
	FT_REPEAT((void)0,
		  fi_cntr_readerr(node->tx_cntr) >= doomed.count - receives);
	await_doomed(&doomed, FI_ECONNRESET);
	FT_EQ(fi_cntr_readerr(node->rx_cntr), receives);
	FT_EQ(fi_cntr_readerr(node->tx_cntr), doomed.count - receives);
	FT_EQ(fi_cntr_read(node->rx_cntr) + fi_cntr_read(node->tx_cntr),
	      ft_ledger_count(&node->ledger, 0));
}

static const struct ft_case cases[] = {
	PUPPET_CASE(every_operation, FT_RELIABLE, 1),
	PUPPET_CASE(each_operation_alone, FT_RELIABLE, SHAPE_COUNT),
	PUPPET_CASE(event_read_first, FT_MSG, 1),
	PUPPET_CASE(within_a_second, FT_RELIABLE, 1),
	PUPPET_CASE(wakes_sread, FT_RELIABLE, 1),
	PUPPET_CASE(wakes_wait_fd, FT_RELIABLE, 1),
	PUPPET_CASE(wakes_counter, FT_RDM, 1),
	PUPPET_CASE(counters_alone, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
