/* SPDX-License-Identifier: BSD-2-Clause */
/* Events that verbs repeats, or keeps when their endpoint is closed. */
#include "model/directed.h"
#include "runner.h"

/* As verbs does at a failed transfer, from 1.20 on. */
static void queue_shutdown(struct sp_ep *ep)
{
	sp_hear_shutdown(ep);
	FT_CHECK(sp_move(ep, SP_MOVE_EVENT));
}

static struct sp_queue *given_connection(void)
{
	given("rdm,verbs,open,open.1,open.2,send.1,recv.1,settle");
	return sp_newest()->peer->eq;
}

static void names_closed_connection(void)
{
	struct sp_queue *eq = given_connection();
	/* In the place of freed memory, which does not always fault. */
	struct fi_eq_entry event = { .fid = (struct fid *)sizeof(void *) };

	FT_EQ(fi_eq_write(&eq->eq, FI_SHUTDOWN, &event, sizeof(event), 0),
	      sizeof(event));
	then("settle,send.1,recv.1,settle");
	FT_EQ(eq->count, 0);
	expect_at_end(0, 4);
}

/* The old event must not end a connection that lies at the same address. */
static void names_next_connection(void)
{
	struct sp_ep *next;

	given_connection();
	sp_script.reuses_addresses = sp_script.shutdown_at_close = true;
	then("disconnect.1");
	FT_EQ(sp_script.stale_events, 1);
	sp_script.shutdown_at_close = false;
	then("send.2.0.12");
	FT_EQ(sp_script.addresses_reused, 1);
	next = sp_newest();
	sp_script.reuses_addresses = false;
	then("settle");
	FT_CHECK(sp_newest()->peer == next);
	then("send.2,recv.2,settle");
	expect_at_end(0, 4);
}

/* verbs would follow the event's pointer when it closes another endpoint. */
static void teardown_leaves_none(void)
{
	given_connection();
	then("send.2,recv.2,settle");
	sp_script.shutdown_at_close = true;
	then("close.0.1");
	FT_EQ(sp_script.stale_events, 2);
	FT_EQ(sp_script.stale_followed, 0);
	expect_at_end(0, 4);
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

/* libfabric 9123: verbs 1.18.1 raises FI_SHUTDOWN twice. */
static void repeated_shutdown(void)
{
	static const char *const starts[] = {
		"msg,open,lose",
		"msg,verbs,open,lose",
		"msg,verbs,open,lose,events",
	};

	for (size_t i = 0; i < FT_COUNT(starts); i++) {
		struct sp_ep *core;

		given(starts[i]);
		core = model.actors[0]->core;
		sp_send_event(core, FI_SHUTDOWN, NULL, 0);
		FT_CHECK(sp_move(core, SP_MOVE_EVENT));
		then("events");
		FT_EQ(core->eq->count, 0);
		FT_EQ(model.actors[0]->shutdown_events, 1);
		model_end();
	}
}

static const struct ft_case cases[] = {
	{ .name = "names_closed_connection", .run = names_closed_connection },
	{ .name = "names_next_connection", .run = names_next_connection },
	{ .name = "teardown_leaves_none", .run = teardown_leaves_none },
	{ .name = "names_next_endpoint", .run = names_next_endpoint },
	{ .name = "no_memory_at_close", .run = no_memory_at_close },
	{ .name = "repeated_shutdown", .run = repeated_shutdown },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
