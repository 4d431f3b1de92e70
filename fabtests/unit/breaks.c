/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The connection breaks at every step of every protocol, in each way, and then
 * again at every step of the resume. The model lets nothing fail, and checks
 * the data and its order. -I N takes every Nth of the second breaks.
 */
#include <stdio.h>

#include "model/directed.h"
#include "runner.h"

#define NEVER 100000U
#define CONNECTED "send.1,recv.1,send.3,recv,progress,"
/* So that each protocol has traffic behind it, in both directions. */
#define CHASERS ",send.1.0.14,recv.1.0.2,send.3.0.14,recv.0.0.2"
#define THRICE(step) step "," step "," step ","
/* The last is too long to join it. */
#define BURST                          \
	THRICE("recv.1,recv.1,recv.1") \
	THRICE("send.1.0.12,send.1.0.12") "send.1.0.12,send.1.1.12"

static const char *const worlds[] = {
	"rdm",
	"rdm,verbs,registers",
	"rdm,srx,sleeps,short_queue",
	"rdm,verbs,srx,sleeps,counter",
	"rdm,by_write,counter",
	"rdm,verbs,by_write,short_queue",
};

static void write_with_data(void);

static const struct protocol {
	const char *name;
	/* Those that are not waited for are refused if the queue is short. */
	const char *steps;
	void (*post)(void);
	unsigned int cancels;
} protocols[] = {
	{ "handshake", .steps = "recv.1,send.1.0.12" },
	{ "crossed handshakes", .steps = "send.1.0.12,send.3.0.12" },
	{ "eager", .steps = CONNECTED "recv.1,send.1.1.12" CHASERS },
	{ "bundle", .steps = CONNECTED "drain," BURST CHASERS },
	{ "segments", .steps = CONNECTED "recv.1,send.1.5.12" CHASERS },
	{ "rendezvous", .steps = CONNECTED "recv.1,send.1.3.12" CHASERS },
	{ "rendezvous in pieces",
	  .steps = CONNECTED "recv.1,send.1.4.12" CHASERS },
	{ "write", .steps = CONNECTED "access.1.0.4" CHASERS },
	{ "write with data", .steps = CONNECTED "drain",
	  .post = write_with_data },
	{ "read", .steps = CONNECTED "access.1.1.4" CHASERS },
	{ "atomics", .steps = CONNECTED "access.1.2.4,access.1.3.4" CHASERS },
	{ "cancel", .steps = CONNECTED "send.1.3.13,cancel" CHASERS,
	  .cancels = 1 },
	{ "cancel of a matched send",
	  .steps = CONNECTED "recv.1.0.1,send.1.3.13,cancel" CHASERS },
};

static void write_with_data(void)
{
	static const uint64_t flags = FI_COMPLETION | FI_REMOTE_CQ_DATA;
	struct op *op = op_create(model.actors[0], OP_WRITE, 200);

	op->peer = 1;
	FT_OK(op_post(op, &flags));
	model.strays++;
}

/* One event, packet or acknowledgement moves, or one process makes progress. */
static bool take_step(void)
{
	static bool moved;
	struct sp_ep *ep;

	for (int i = 0; i < 2; i++) {
		moved = !moved;
		if (!moved) {
			model_advance(1);
			model_read_all();
			continue;
		}
		settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
			for (enum sp_move move = 0; move < SP_MOVES; move++) {
				if (sp_move(ep, move))
					return true;
			}
		}
	}
	return false;
}

/* False if all was quiet before that many. */
static bool take_steps(unsigned int count)
{
	for (int quiet = 0; count; count--) {
		quiet = take_step() ? 0 : quiet + 1;
		if (quiet > 2)
			return false;
	}
	return true;
}

static void check_not_lost(const struct op *send)
{
	struct op *op;

	for_each_op(op)
	{
		if (op_receives(op) && op_pending(op) &&
		    op->owner->slot == send->peer &&
		    op->peer == send->owner->slot && op->tag == send->tag)
			OP_CHECK(send, send->err || send->received,
				 "it was lost");
	}
}

static void check_outcome(const struct protocol *protocol)
{
	uint64_t atomics = 0;
	struct op *op;

	for_each_op(op)
	{
		if (!op->accepted || op->kind == OP_RECV ||
		    op->kind == OP_TRECV)
			continue;
		OP_CHECK(op, op->reported, "it has not ended");
		if (op_flags(op) & FI_SEND)
			check_not_lost(op);
		atomics += op->kind == OP_ATOMIC || op->kind == OP_FETCH;
		if (op->kind == OP_WRITE)
			for (size_t i = 0; i < op->len; i++)
				FT_EQ(model.sites[1].target.writable[i],
				      op_pattern(op->id, i));
	}
	FT_EQ(model.sites[1].target.sum, SUM_AT_START + atomics);
	FT_EQ(count_results(FI_ECANCELED), protocol->cancels);
	FT_EQ(model.strays, 0);
}

struct run {
	const char *world;
	const struct protocol *protocol;
	unsigned int how;
	unsigned int first;
	unsigned int second;
};

static struct run current;
static unsigned int broken;

static void describe_failure(void)
{
	if (current.world)
		printf("%s: %s, break %u after %u steps, and after %u more\n",
		       current.world, current.protocol->name, current.how,
		       current.first, current.second);
}

static void break_link(unsigned int how)
{
	char step[32];

	snprintf(step, sizeof(step), "break.%u.%u", how % 2,
		 how / 2 % SP_BREAKS);
	then(step);
}

/* False if the last break that it was to make came too late to matter. */
static bool try_run(struct run run)
{
	char text[512];
	bool in_time;

	current = run;
	snprintf(text, sizeof(text), "%s,open,open.1,%s", run.world,
		 run.protocol->steps);
	given(text);
	if (run.protocol->post)
		run.protocol->post();
	in_time = take_steps(run.first);
	break_link(run.how);
	if (run.second != NEVER) {
		in_time = take_steps(run.second);
		break_link(run.how + run.first + run.second);
	}
	broken += model.breaks;
	take_steps(NEVER);
	then("send.1.0.1,recv.1.0.1,settle");
	check_outcome(run.protocol);
	model_end();
	current.world = NULL;
	return in_time;
}

static void break_again(struct run run)
{
	static unsigned int turn;
	unsigned int stride = (unsigned int)ft_iterations(1);

	for (run.second = turn++ % stride; try_run(run);)
		run.second += stride;
}

static void sweep(bool twice)
{
	static unsigned int turn;
	struct run run = { .second = NEVER };

	atexit(describe_failure);
	for (size_t i = 0; i < FT_COUNT(worlds) * FT_COUNT(protocols); i++) {
		run.world = worlds[i % FT_COUNT(worlds)];
		run.protocol = &protocols[i / FT_COUNT(worlds)];
		for (run.how = 0; run.how < 2 * SP_BREAKS; run.how++) {
			for (run.first = 0; try_run(run); run.first++) {
				if (twice && turn++ % (2 * SP_BREAKS + 1) == 0)
					break_again(run);
			}
		}
	}
	printf("%u breaks\n", broken);
	FT_CHECK(broken);
}

static void once(void)
{
	sweep(false);
}

static void twice(void)
{
	sweep(true);
}

static const struct ft_case cases[] = {
	{ .name = "once", .run = once },
	{ .name = "twice", .run = twice },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
