/* SPDX-License-Identifier: BSD-2-Clause */
/* A bound counter sees each operation once, as a success or as an error. */
#include <poll.h>

#include "fabtest.h"

static const struct ft_config config = { .counters = true,
					 .wait = FI_WAIT_UNSPEC };

static void check_counts(struct fid_cntr *counter, int successes, int errors)
{
	FT_EQ(fi_cntr_read(counter), successes);
	FT_EQ(fi_cntr_readerr(counter), errors);
}

static void count_each_once(void)
{
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_node *node = pair.a->node;
	struct ft_op *withdrawn;

	ft_ping(pair.a, pair.b);
	ft_ping(pair.a, pair.b);
	ft_ping(pair.b, pair.a);
	FT_OK(fi_cntr_wait(node->tx_cntr, 2, ft_timeout_ms()));
	FT_EQ(fi_cntr_wait(node->tx_cntr, 3, 10), -FI_ETIMEDOUT);
	check_counts(node->tx_cntr, 2, 0);
	check_counts(node->rx_cntr, 1, 0);

	withdrawn = ft_recv_small(pair.a);
	FT_OK(fi_cancel(&pair.a->ep->fid, withdrawn));
	ft_await(withdrawn, FI_ECANCELED);
	FT_OK(fi_cntr_seterr(node->rx_cntr, 0));

	for (int i = 0; i < 3; i++)
		ft_recv_small(pair.a);
	ft_tsend_filled(pair.a, FT_LARGE, FT_TAG, 0);
	ft_close_counted(pair.a);
	check_counts(node->tx_cntr, 2, 1);
	check_counts(node->rx_cntr, 1, 3);
}

static void set_and_add(void)
{
	struct ft_node *node = ft_node_open(&config);
	struct fid_cntr *counter = node->tx_cntr;

	FT_CHECK(counter->fid.context == node);
	FT_OK(fi_cntr_set(counter, 10));
	FT_OK(fi_cntr_add(counter, 5));
	FT_OK(fi_cntr_seterr(counter, 2));
	FT_OK(fi_cntr_adderr(counter, 1));
	check_counts(counter, 15, 3);
}

static void descriptor(void)
{
	struct ft_pair pair = ft_pair_open(
		&(struct ft_config){ .counters = true, .wait = FI_WAIT_FD });
	struct ft_node *node = pair.b->node;
	struct pollfd waiter = { .events = POLLIN };

	FT_OK(fi_control(&node->rx_cntr->fid, FI_GETWAIT, &waiter.fd));
	ft_ping(pair.a, pair.b);
	ft_recv_small(pair.b);
	FT_UNTIL(!ft_trywait(node, &node->rx_cntr->fid));
	node->paused = true;
	ft_send(pair.a, ft_buf_open(pair.a->node, FT_SMALL), FT_SMALL);
	FT_EQ(poll(&waiter, 1, ft_timeout_ms()), 1);
	FT_UNTIL(fi_cntr_read(node->rx_cntr) == 2);
	node->paused = false;
	ft_close_pair_counted(pair);
}

/* The target of RMA needs no completion queue: its counter drives it. */
static struct ft_ep *open_target(struct fid_cntr **counter)
{
	struct ft_ep *ep = ft_lone_ep(&(struct ft_config){
		.caps = FI_MSG | FI_RMA, .counters = true });
	struct ft_node *node = ep->node;

	ft_ep_close(ep);
	*counter = node->rx_cntr;
	node->info->caps = FI_RMA | FI_REMOTE_WRITE;
	node->info->domain_attr->cq_data_size = 0;
	FT_OK(fi_endpoint(node->domain, node->info, &ep->ep, ep));
	FT_OK(fi_ep_bind(ep->ep, &node->av->fid, 0));
	FT_OK(fi_ep_bind(ep->ep, &(*counter)->fid, FI_REMOTE_WRITE));
	FT_OK(fi_enable(ep->ep));
	return ep;
}

static struct ft_ep *write_to(struct ft_ep *target, struct fid_cntr *counter)
{
	struct ft_ep *ep = ft_lone_ep(&(struct ft_config){
		.caps = FI_MSG | FI_TAGGED | FI_RMA | FI_DIRECTED_RECV });
	struct ft_buf *window = ft_buf_open(target->node, FT_SMALL);
	const struct ft_transfer write = { .kind = FT_WRITE,
					   .buf = ft_filled_buf(ep, FT_SMALL,
								5),
					   .size = FT_SMALL,
					   .remote = window->remote };
	struct ft_name name = ft_name_of(&target->ep->fid);
	struct ft_op *op;

	ft_aim(ep, &name);
	FT_REPEAT((ft_progress(), fi_cntr_read(counter)),
		  (op = ft_try_post(ep, &write)));
	FT_REPEAT((ft_progress(), fi_cntr_read(counter)),
		  op->done && ft_is_filled(window->data, FT_SMALL, 5));
	FT_EQ(op->result.err, 0);
	return ep;
}

static void without_a_queue(void)
{
	struct ft_transfer receive = { .kind = FT_DIRECTED_RECV,
				       .size = FT_SMALL };
	struct ft_ep *target, *writer;
	struct fid_cntr *counter;
	struct ft_op *op;

	target = open_target(&counter);
	ft_close_counted(write_to(target, counter));
	writer = write_to(target, counter);
	FT_EQ(fi_cntr_readerr(counter), 0);
	receive.buf = ft_buf_open(writer->node, FT_SMALL);
	op = ft_post(writer, &receive);
	ft_close_counted(target);
	ft_await(op, FI_ECONNRESET);
	ft_close_counted(writer);
}

static const struct ft_case cases[] = {
	{ .name = "count_each_once", .run = count_each_once },
	{ .name = "set_and_add", .run = set_and_add },
	{ .name = "without_a_queue", .run = without_a_queue },
	{ .name = "descriptor", .run = descriptor },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
