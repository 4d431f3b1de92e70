/* SPDX-License-Identifier: BSD-2-Clause */
/* A peer's death ends each operation that depends on it, exactly once. */
#include "fabtest.h"

static void lose(struct ft_ep *ep, const struct ft_op_class *only)
{
	struct ft_agent agent = ft_agent_connected(ep);
	struct ft_workload workload = { .agent = &agent, .only = only };

	ft_workload_post_and_kill(&workload);
	ft_workload_await(&workload, ft_loss_error());
	/* A second completion would fail in the ledger. */
	ft_progress_for(100);
	ft_ledger_verify(&ep->node->ledger);
}

/* On MSG, the EQ is not read until all is over; the event must be there. */
static void every_operation(void)
{
	struct ft_ep *ep = ft_loss_ep(NULL);

	lose(ep, NULL);
	if (ft_opts.type == FI_EP_MSG)
		FT_REPEAT(ft_poll_eq(ep->node), ep->shut_down);
}

/* No other operation's failure can give the death away. */
static void each_operation_alone(void)
{
	for (size_t i = 0; i < FT_OP_CLASSES; i++) {
		if (ft_op_class_applies(&ft_op_classes[i]))
			lose(ft_loss_ep(NULL), &ft_op_classes[i]);
		ft_close_nodes();
	}
}

static void event_read_first(void)
{
	struct ft_ep *ep = ft_loss_ep(NULL);
	struct ft_agent agent = ft_agent_connected(ep);
	struct ft_workload workload = { .agent = &agent };

	ft_workload_post_and_kill(&workload);
	/* tcp looks at its sockets only when a CQ is read. */
	FT_REPEAT((fi_cq_read(ep->node->rx_cq, NULL, 0), ft_poll_eq(ep->node)),
		  ep->shut_down);
	ft_workload_await(&workload, FI_ECANCELED);
}

static void within_a_second(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	struct ft_workload workload = { .agent = &agent };
	int64_t death;

	ft_workload_post_and_kill(&workload);
	death = ft_now_ms();
	ft_workload_await(&workload, ft_loss_error());
	FT_CHECK(ft_now_ms() - death <= 1000);
}

static void post_receives(struct ft_agent *agent)
{
	enum ft_kind kind =
		ft_opts.type == FI_EP_MSG ? FT_RECV : FT_DIRECTED_RECV;

	for (int i = 0; i < FT_BATCH; i++)
		ft_post_to(agent, kind, FT_EAGER, FT_UNSENT_TAG);
}

static void wake(enum ft_sleep how)
{
	const struct ft_config config = {
		.wait = how == FT_ON_WAIT_FD ? FI_WAIT_FD : FI_WAIT_UNSPEC,
		.counters = how == FT_ON_COUNTER,
	};
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(&config));
	struct ft_node *node = agent.ep->node;
	struct ft_sleeper sleeper = { .node = node,
				      .how = how,
				      .wanted = FT_BATCH };

	post_receives(&agent);
	ft_sleeper_start(&sleeper);
	ft_agent_kill(&agent);
	ft_sleeper_join(&sleeper);
	if (how == FT_ON_COUNTER)
		FT_EQ(sleeper.counter_result, -FI_EAVAIL);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, ft_loss_error()), FT_BATCH);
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
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(&config));
	const struct ft_node *node = agent.ep->node;
	struct ft_workload workload = { .agent = &agent };
	size_t receives = 0;

	ft_workload_post_and_kill(&workload);
	for (size_t i = 0; i < workload.count; i++)
		receives += ft_is_receive(workload.ops[i]);
	FT_REPEAT((void)0, fi_cntr_readerr(node->rx_cntr) >= receives);
	FT_REPEAT((void)0,
		  fi_cntr_readerr(node->tx_cntr) >= workload.count - receives);
	ft_workload_await(&workload, FI_ECONNRESET);
	FT_EQ(fi_cntr_readerr(node->rx_cntr), receives);
	FT_EQ(fi_cntr_readerr(node->tx_cntr), workload.count - receives);
	FT_EQ(fi_cntr_read(node->rx_cntr) + fi_cntr_read(node->tx_cntr),
	      ft_ledger_count(&node->ledger, 0));
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(every_operation, FT_RELIABLE, 1),
	FT_AGENT_CASE(each_operation_alone, FT_RELIABLE, FT_OP_CLASSES),
	FT_AGENT_CASE(event_read_first, FT_MSG, 1),
	FT_AGENT_CASE(within_a_second, FT_RELIABLE, 1),
	FT_AGENT_CASE(wakes_sread, FT_RELIABLE, 1),
	FT_AGENT_CASE(wakes_wait_fd, FT_RELIABLE, 1),
	FT_AGENT_CASE(wakes_counter, FT_RDM, 1),
	FT_AGENT_CASE(counters_alone, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
