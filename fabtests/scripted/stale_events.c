/* SPDX-License-Identifier: BSD-2-Clause */
/* verbs keeps a queued event when the endpoint that it names is closed. */
#include "model/directed.h"
#include "model/rdm.h"
#include "runner.h"

/* As verbs does at a failed transfer, from 1.20 on. */
static void queue_shutdown(struct sp_ep *ep)
{
	sp_hear_shutdown(ep);
	FT_CHECK(sp_move(ep, SP_MOVE_EVENT));
}

/* Returns the first actor's queue, with an event for a closed connection. */
static struct sp_queue *given_closed_connection(bool reuses_addresses)
{
	struct sp_queue *eq;
	fi_addr_t peer = 1;

	given("rdm,verbs,open,open.1,open.2,send.1,recv.1,settle");
	sp_script.reuses_addresses = reuses_addresses;
	eq = sp_newest()->peer->eq;
	queue_shutdown(sp_newest()->peer);
	rdm_trouble(model.actors[0], peer);
	FT_OK(fi_av_remove(model.sites->av, &peer, 1, 0));
	FT_EQ(eq->count, 1);
	return eq;
}

static void names_closed_connection(void)
{
	struct sp_queue *eq = given_closed_connection(false);

	/* In the place of freed memory, which does not always fault. */
	settle_list_first(&eq->entries, struct sp_event, link)->fid =
		(struct fid *)sizeof(void *);
	then("settle");
	FT_EQ(eq->count, 0);
	expect_at_end(0, 2);
}

/* rxm would close that one too, and open a third. */
static void names_next_connection(void)
{
	given_closed_connection(true);
	then("send.2,recv.2,settle");
	FT_EQ(sp_script.addresses_reused, 1);
	FT_EQ(count_results(0), 4);
	then("close.2,settle");
	model_end();
}

/* No connection is better than one that the old event would end. */
static void fence_fails(void)
{
	struct sp_ep *ep;

	given_closed_connection(true);
	sp_script.failing_calls = 1U << SP_WRITE_EQ;
	sp_script.failure = -FI_ENOMEM;
	sp_script.fault.count = 1;
	then("send.2.0.12");
	FT_EQ(sp_script.fault.hits, 1);
	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link)
		FT_CHECK(!ep->listening || settle_list_empty(&ep->inbox));
	then("send.2,recv.2,settle");
	FT_EQ(count_results(0), 4);
	then("close.2,settle");
	model_end();
}

/* verbs would follow the event's pointer when it closes another endpoint. */
static void teardown_leaves_none(void)
{
	struct sp_ep *ep;

	given("rdm,verbs,open,open.1,send.1,recv.1,settle");
	ep = sp_newest()->peer;
	then("disconnect.1,read");
	FT_CHECK(ep->stopped);
	queue_shutdown(ep);
	then("read,read,read,read,settle");
	FT_EQ(sp_script.stale_events, 0);
	expect_at_end(0, 2);
}

static void reopen_after(const char *closing)
{
	given("msg,verbs,open");
	sp_script.reuses_addresses = true;
	queue_shutdown(model.actors[0]->core);
	then(closing);
	then("open");
	FT_EQ(sp_script.addresses_reused, 1);
	then("events,post,complete,settle");
	FT_EQ(model.actors[0]->shutdown_events, 0);
}

static void names_next_endpoint(void)
{
	reopen_after("close");
	expect_at_end(0, 1);
}

static void no_memory_at_close(void)
{
	reopen_after("starve.0.1,close");
	FT_EQ(host_shortage.hits, 1);
	expect_at_end(0, 1);
}

static const struct ft_case cases[] = {
	{ .name = "names_closed_connection", .run = names_closed_connection },
	{ .name = "names_next_connection", .run = names_next_connection },
	{ .name = "fence_fails", .run = fence_fails },
	{ .name = "teardown_leaves_none", .run = teardown_leaves_none },
	{ .name = "names_next_endpoint", .run = names_next_endpoint },
	{ .name = "no_memory_at_close", .run = no_memory_at_close },
};

int main(int argc, char **argv)
{
	FT_OK(setenv("FI_AV_REMOVE_CLEANUP", "1", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
