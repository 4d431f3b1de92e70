/* SPDX-License-Identifier: BSD-2-Clause */
/* Small sends that are held until a poll, and the sizes that fit a packet. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define AT_ONCE 4
#define BURST 40
#define SIZE 24

struct burst {
	struct ft_pair pair;
	struct ft_buf *out;
	struct ft_buf *in;
	struct ft_op *sends[BURST];
	struct ft_op *recvs[BURST];
};

/* tcp's own endpoint has automatic progress unless it is told otherwise. */
static void ask_for_manual_progress(struct fi_info *hints)
{
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
}

static struct burst prepare(struct ft_config config)
{
	struct burst burst = { 0 };

	if (!config.adjust_hints)
		config.adjust_hints = ask_for_manual_progress;
	burst.pair = ft_pair_open(&config);

	ft_ping(burst.pair.a, burst.pair.b);
	ft_ping(burst.pair.b, burst.pair.a);
	burst.out = ft_buf_open(burst.pair.a->node, (size_t)BURST * SIZE);
	burst.in = ft_buf_open(burst.pair.b->node, (size_t)BURST * SIZE);
	for (size_t i = 0; i < BURST; i++) {
		ft_fill(burst.out->data + i * SIZE, SIZE, (unsigned int)i + 1);
		burst.recvs[i] = ft_post(
			burst.pair.b,
			&(struct ft_transfer){ FT_TRECV, burst.in, i * SIZE,
					       .size = SIZE, .tag = FT_TAG });
	}
	burst.pair.a->node->paused = true;
	return burst;
}

static void post(struct burst *burst, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		burst->sends[i] = ft_try_post(
			burst->pair.a,
			&(struct ft_transfer){ FT_TSEND, burst->out, i * SIZE,
					       .size = SIZE, .tag = FT_TAG });
		FT_CHECK(burst->sends[i]);
	}
}

static void await_arrivals(const struct burst *burst, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		ft_await(burst->recvs[i], 0);
		FT_EQ(burst->recvs[i]->result.len, SIZE);
		FT_CHECK(ft_is_filled(burst->in->data + i * SIZE, SIZE,
				      (unsigned int)i + 1));
	}
}

static void finish(const struct burst *burst)
{
	burst->pair.a->node->paused = false;
	await_arrivals(burst, BURST);
	ft_await_all(burst->pair.a->node);
	ft_carry_on(burst->pair);
}

/* The sender computes, and makes no call. */
static void first_go_at_once(void)
{
	struct burst burst = prepare((struct ft_config){ 0 });
	struct ft_node *sender = burst.pair.a->node;

	post(&burst, 0, AT_ONCE);
	await_arrivals(&burst, AT_ONCE);
	/* Even a poll that is answered from what has piled up. */
	FT_UNTIL(ft_read_one(sender, sender->tx_cq));
	post(&burst, AT_ONCE, 2 * (size_t)AT_ONCE);
	await_arrivals(&burst, 2 * (size_t)AT_ONCE);
	FT_CHECK(ft_read_one(sender, sender->tx_cq));
	post(&burst, 2 * (size_t)AT_ONCE, BURST);
	await_arrivals(&burst, 3 * (size_t)AT_ONCE);
	ft_progress_for(50);
	FT_CHECK(!burst.recvs[3 * (size_t)AT_ONCE]->done);
	FT_CHECK(ft_read_one(sender, sender->tx_cq));
	await_arrivals(&burst, BURST);
	finish(&burst);
}

static void complete_is_sent(void)
{
	struct burst burst = prepare((struct ft_config){ .counters = true });
	struct ft_node *sender = burst.pair.a->node;
	uint64_t before = fi_cntr_read(sender->tx_cntr), counted;

	post(&burst, 0, BURST);
	FT_REPEAT(await_arrivals(&burst, counted),
		  (counted = fi_cntr_read(sender->tx_cntr) - before) == BURST);
	await_arrivals(&burst, BURST);
	finish(&burst);
}

static void inject_behind(void)
{
	struct burst burst = prepare((struct ft_config){ 0 });

	post(&burst, 0, BURST - 1);
	FT_OK(fi_tinject(burst.pair.a->ep,
			 burst.out->data + (size_t)(BURST - 1) * SIZE, SIZE,
			 burst.pair.a->dest, FT_TAG));
	await_arrivals(&burst, BURST);
	finish(&burst);
}

/* The link is down meanwhile, or the burst would finish within the grace. */
static void canceled_within(void)
{
	static const size_t victims[] = { AT_ONCE, AT_ONCE + 1, 20, BURST - 2 };
	struct ft_node *sender;
	struct burst burst;

	ft_setting("CANCEL_GRACE", FT_GRACE);
	burst = prepare((struct ft_config){ 0 });
	sender = burst.pair.a->node;
	burst.pair.b->node->paused = true;
	post(&burst, 0, BURST);
	ft_shut_sockets();
	for (size_t i = 0; i < FT_COUNT(victims); i++)
		FT_OK(fi_cancel(&burst.pair.a->ep->fid,
				burst.sends[victims[i]]->context));
	sender->paused = false;
	for (size_t i = 0; i < FT_COUNT(victims); i++)
		ft_await(burst.sends[victims[i]], FI_ECANCELED);
	burst.pair.b->node->paused = false;
	ft_await_all(sender);
	FT_EQ(ft_ledger_count(&sender->ledger, 0),
	      sender->ledger.posted - FT_COUNT(victims));
	/* A cancelled one may arrive. */
	for (size_t sent = 0, next = 0; sent < BURST; sent++) {
		ft_await(burst.recvs[next], 0);
		if (ft_is_filled(burst.in->data + next * SIZE, SIZE,
				 (unsigned int)sent + 1))
			next++;
		else
			FT_EQ(burst.sends[sent]->result.err, FI_ECANCELED);
	}
}

static void wakes_sleeper(void)
{
	struct burst burst =
		prepare((struct ft_config){ .wait = FI_WAIT_UNSPEC });
	struct ft_sleeper sleeper = { .node = burst.pair.a->node,
				      .wanted = BURST };

	ft_sleeper_start(&sleeper);
	post(&burst, 0, BURST);
	await_arrivals(&burst, BURST);
	ft_sleeper_join(&sleeper);
}

/* On plain tcp, a wait for one endpoint serves its whole domain. */
static void wait_for_another(void)
{
	struct burst burst = prepare((struct ft_config){ .wait = FI_WAIT_FD });
	struct ft_node *sender = burst.pair.a->node;
	struct pollfd wait = { .events = POLLIN };
	struct fid_cq *cq;
	struct fid_ep *ep;

	FT_OK(fi_cq_open(sender->domain,
			 &(struct fi_cq_attr){ .wait_obj = FI_WAIT_FD }, &cq,
			 NULL));
	FT_OK(fi_endpoint(sender->domain, sender->info, &ep, NULL));
	FT_OK(fi_ep_bind(ep, &sender->av->fid, 0));
	FT_OK(fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV));
	FT_OK(fi_enable(ep));
	FT_OK(fi_control(&cq->fid, FI_GETWAIT, &wait.fd));
	post(&burst, 0, AT_ONCE);
	FT_UNTIL(!ft_trywait(sender, &cq->fid) && !poll(&wait, 1, 0));
	post(&burst, AT_ONCE, BURST);
	FT_EQ(poll(&wait, 1, 0), 1);
	ft_trywait(sender, &cq->fid);
	await_arrivals(&burst, BURST);
	FT_CLOSE(ep);
	FT_CLOSE(cq);
}

static void automatic_progress(void)
{
	struct burst burst = prepare(
		(struct ft_config){ .adjust_hints = ft_ask_for_auto_progress });

	post(&burst, 0, BURST);
	await_arrivals(&burst, BURST);
}

static struct ft_buf *doomed;

/* As the stack is, once main has returned. */
static void overwrite(void)
{
	memset(doomed->data, 0, doomed->size);
}

static void send_and_exit(const struct ft_command *command)
{
	doomed = ft_filled_buf(ft_agent_self, command->size, 1);
	for (int i = 0; i < BURST; i++)
		FT_CHECK(ft_try_post(
			ft_agent_self,
			&(struct ft_transfer){ FT_TSEND, doomed,
					       .size = command->size,
					       .tag = FT_TAG }));
	atexit(overwrite);
	ft_exit_open();
}

static void exit_unpolled(void)
{
	for (size_t size = SIZE; size <= FT_EAGER; size += FT_EAGER - SIZE) {
		struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
		struct ft_buf *in = ft_buf_open(agent.ep->node, size);

		ft_peer_send(
			agent.process,
			&(struct ft_command){ send_and_exit, .size = size },
			sizeof(struct ft_command));
		ft_peer_finish(agent.process);
		for (int i = 0; i < BURST; i++) {
			ft_await(ft_post_tagged(agent.ep, FT_TRECV, in, FT_TAG),
				 0);
			FT_CHECK(ft_is_filled(in->data, size, 1));
		}
	}
}

static void closed(void)
{
	struct burst burst = prepare((struct ft_config){ 0 });
	struct ft_node *sender = burst.pair.a->node;

	post(&burst, 0, BURST);
	ft_ep_close(burst.pair.a);
	ft_drain(sender);
	ft_ledger_verify(&sender->ledger);
	for (size_t i = 0; i < BURST; i++) {
		if (!burst.sends[i]->result.err)
			await_arrivals(&burst, i + 1);
	}
}

static void broken(void)
{
	struct burst burst = prepare((struct ft_config){ 0 });
	const struct ft_ledger *ledger = &burst.pair.a->node->ledger;

	post(&burst, 0, BURST);
	ft_break(burst.pair.a);
	finish(&burst);
	ft_await_resumes(burst.pair.a, 1);
	FT_EQ(ft_ledger_count(ledger, 0), ledger->posted);
}

static void pass_sizes(struct ft_ep *from, struct ft_ep *to)
{
	static const size_t limits[] = { 8000, 16384, 65536, 131072 };
	struct ft_buf *in = ft_buf_open(to->node, FT_LARGE);

	for (unsigned int i = 0; i < 3 * FT_COUNT(limits); i++) {
		size_t size = limits[i / 3] - 1 + i % 3;
		const struct ft_op *recv = ft_recv(to, in, in->size);

		ft_await(ft_send_filled(from, size, i), 0);
		ft_await(recv, 0);
		FT_EQ(recv->result.len, size);
		FT_CHECK(ft_is_filled(in->data, size, i));
	}
}

/* One end has chosen a limit, and so takes no wide packets. */
static void around_limits(void)
{
	struct ft_pair pair = ft_rdm_pair();

	pass_sizes(pair.a, pair.b);
	pair.a = ft_lone_ep(NULL);
	FT_OK(setenv("FI_OFI_RXM_SAR_LIMIT", "131072", 1));
	pair.b = ft_link(pair.a, ft_node_open(NULL));
	pass_sizes(pair.a, pair.b);
	pass_sizes(pair.b, pair.a);
	FT_EQ(ft_get_status(pair.a).breaks, 0);
}

static const struct ft_case cases[] = {
	{ "first_go_at_once", first_go_at_once, .types = FT_RDM },
	{ "complete_is_sent", complete_is_sent, .types = FT_RDM },
	{ "inject_behind", inject_behind, .types = FT_RDM },
	{ "canceled_within", canceled_within, FT_RDM, .fresh = true },
	{ "wakes_sleeper", wakes_sleeper, .types = FT_RDM },
	{ "wait_for_another", wait_for_another, .types = FT_RDM },
	{ "automatic_progress", automatic_progress, .types = FT_RDM },
	FT_AGENT_CASE(exit_unpolled, FT_RDM, 2),
	{ "closed", closed, .types = FT_RDM },
	{ "broken", broken, .types = FT_RDM },
	{ "around_limits", around_limits, FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
