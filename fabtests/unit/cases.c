/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Publicly reported failures that need a provider or a device to misbehave.
 * The model checks each completion too, and its directory defines the steps.
 */
#include "model/directed.h"
#include "runner.h"

#define BURST 40

/* Mercury 308, 327 and 347: the real completion came after a made-up one. */
static void cancel_loses_race(void)
{
	given("msg,verbs,open,post,cancel,time.4,drain");
	FT_EQ(count_results(NO_RESULT), 1);
	then("complete,settle");
	FT_CHECK(!model.actors[0]->core->stopped);
	expect_at_end(0, 1);

	given("rdm,no_sessions,verbs,open,open.1,send.1.3.1,cancel,time.4,"
	      "progress");
	FT_EQ(count_results(NO_RESULT), 1);
	then("recv.1.0.1,settle");
	expect_at_end(0, 2);
}

static void success_after_cut(void)
{
	struct sp_entry late = { .entry.flags = FI_MSG | FI_SEND };

	given("msg,verbs,never_flushes,open,post");
	late.entry.op_context =
		sp_nth(&model.actors[0]->core->sends, 0)->context;
	then("cancel,settle,post.0.1");
	FT_EQ(model.ops[0]->err, FI_ECANCELED);
	sp_cq_write(model.actors[0]->core->tx_cq, &late);
	expect_at_end(0, 0);
}

/* libfabric 10405 and 776, SPDK 3592: a disconnect event that never comes. */
static void disconnect_fails(void)
{
	given("msg,verbs,open,post,post.0.4,refuse.0.8");
	FT_EQ(fi_shutdown(model.actors[0]->ep, 0), -FI_EIO);
	then("settle");
	FT_EQ(count_results(NO_RESULT), 2);
	then("close.0.1");
	expect_at_end(FI_ECANCELED, 2);

	given("msg,verbs,open,post,refuse.0.8,cancel,settle");
	FT_EQ(sp_script.fault.hits, 1);
	expect_at_end(FI_ECANCELED, 1);
}

/* SPDK 640, 1697 and 1840. The clock stands still, so a wait would hang. */
static void device_never_flushes(void)
{
	given("msg,verbs,never_flushes,open,post.0.0.7,post.0.4.7,close.0.1");
	expect_at_end(FI_ECANCELED, 2 * BURST);

	given("msg,verbs,never_flushes,srx,open,post.0.4.7,close.0.1,close.3");
	expect_at_end(FI_ECANCELED, BURST);

	given("rdm,no_sessions,verbs,never_flushes,open,open.1,send.1.3,send.1."
	      "2,"
	      "access.1,recv");
	sp_script.closing = SP_CLOSE_FORGETS;
	then("close.0.1");
	expect_at_end(FI_ECANCELED, 4);

	given("rdm,verbs,never_flushes,open,open.1,send.1.3,cancel,settle");
	expect_at_end(FI_ECANCELED, 1);
}

/* libfabric 4913 and 10692. The queue has six slots. */
static void queue_overruns(void)
{
	given("msg,verbs,small_cq,open,open.1,post.0.0.7,post.1.4.7,"
	      "complete_many,drain");
	FT_EQ(count_results(0), 6);
	then("close.0,close.1");
	expect_at_end(FI_ECANCELED, 2 * BURST - 6);
}

/* A provider may write an error for each piece of a transfer. */
static void duplicate_errors(void)
{
	given("msg,open,post,complete.0.0.1,repeat.0.1,repeat.0.1,drain,"
	      "post.0.0.7,repeat.0.1,repeat,drain");
	FT_EQ(count_results(NO_RESULT), BURST);
	expect_at_end(FI_EIO, 1);
}

/* A provider's failure path may name a buffer of its own. */
static void internal_context(void)
{
	given("msg,open,post.0.4,stray.0.1.1,stray.0.1,drain");
	FT_EQ(model.strays, 0);
	FT_EQ(count_results(NO_RESULT), 1);
	then("close");
	expect_at_end(FI_ECANCELED, 1);
}

/* What a shared receive queue of verbs returns when it is full. */
static void positive_eagain(void)
{
	static const char *const starts[] = {
		"msg,verbs,srx,open,post.0.4,refuse.0.5.2",
		"msg,verbs,srx,unlocked,open,post.0.4,refuse.0.5.2",
	};

	for (size_t i = 0; i < FT_COUNT(starts); i++) {
		given(starts[i]);
		FT_EQ(op_post(op_create(model.actors[ACTORS], OP_RECV, 1),
			      NULL),
		      -FI_EAGAIN);
		then("close,close.3");
		expect_at_end(FI_ECANCELED, 1);
	}
}

/* Soft-RoCE gives IBV_WC_REM_OP_ERR while the peer's process is dying. */
static void send_fails_at_peer(void)
{
	const int remote_operation_error = 11;
	struct sp_ep *ep;

	given("rdm,no_sessions,verbs,open,open.1,send.1,settle,send.1");
	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (!sp_nth(&ep->sends, 0))
			continue;
		sp_complete(ep, sp_nth(&ep->sends, 0), FI_EIO,
			    remote_operation_error, 0);
		sp_stop(ep);
	}
	then("settle");
	expect_at_end(FI_ECONNRESET, 1);
}

static const struct ft_case cases[] = {
	{ .name = "cancel_loses_race", .run = cancel_loses_race },
	{ .name = "success_after_cut", .run = success_after_cut },
	{ .name = "disconnect_fails", .run = disconnect_fails },
	{ .name = "device_never_flushes", .run = device_never_flushes },
	{ .name = "queue_overruns", .run = queue_overruns },
	{ .name = "duplicate_errors", .run = duplicate_errors },
	{ .name = "internal_context", .run = internal_context },
	{ .name = "positive_eagain", .run = positive_eagain },
	{ .name = "send_fails_at_peer", .run = send_fails_at_peer },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
