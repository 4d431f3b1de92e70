/* SPDX-License-Identifier: BSD-2-Clause */
/* Running one sequence, and the steps that every world has. */
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "model.h"
#include "runner.h"

#define TICK 100
/* After a burst a reader skips 255 looks at the clock. Then the timers run. */
#define QUIET_TICKS (256 + 150)
#define FOR_EVER 0

struct model model;

/* Without FI_PROVIDER_PATH, the layer is this build tree's, as a hook. */
static void find_plugins(void)
{
	const char *layer = getenv("FI_PROVIDER_PATH");
	char program[PATH_MAX] = "", *here, *path;

	FT_CHECK(readlink("/proc/self/exe", program, sizeof(program) - 1) > 0);
	here = dirname(program);
	FT_CHECK(asprintf(&path, "%s%s:%s/../scripted/.libs",
			  layer ? layer : here,
			  layer ? "" : "/../../prov/settle/.libs", here) > 0);
	if (!layer && !ft_provider_has("ofi_settle"))
		FT_OK(setenv("FI_HOOK", "settle", 1));
	FT_OK(setenv("FI_PROVIDER_PATH", path, 1));
	free(path);
}

void model_prepare(void)
{
	static const char *const settings[][2] = {
		{ "FI_OFI_RXM_BUFFER_SIZE", "256" },
		{ "FI_OFI_RXM_TX_SIZE", "32" },
		{ "FI_OFI_RXM_RX_SIZE", "256" },
		{ "FI_OFI_RXM_MSG_RX_SIZE", "8" },
		{ "FI_UNIVERSE_SIZE", "8" },
	};
	static bool prepared;
	struct fi_param *params;
	int count;

	if (prepared)
		return;
	prepared = true;
	/* Or each run spends most of its time faulting rxm's pools in. */
	mallopt(M_MMAP_THRESHOLD, 32 << 20);
	mallopt(M_TRIM_THRESHOLD, 256 << 20);
	find_plugins();
	for (size_t i = 0; i < FT_COUNT(settings); i++)
		FT_OK(setenv(settings[i][0], settings[i][1], 1));
	/* This makes libfabric load its plugins. */
	FT_OK(fi_getparams(&params, &count));
	fi_freeparams(params);
	host_take_memory();
	host_take_timers();
}

static void mark_overdue(void)
{
	struct op *op;

	for_each_op(op)
	{
		uint64_t deadline = op->owner->deadline;

		if (!op_pending(op))
			continue;
		op->may_expire |= deadline && !op_receives(op) &&
				  host_now() >= op->posted_at + deadline;
		if (op->may_expire ||
		    (op->may_cancel &&
		     host_now() >= op->canceled_at + CANCEL_GRACE))
			model.world->overdue(op);
	}
}

void model_advance(uint64_t milliseconds)
{
	host_set_time(host_now() + milliseconds);
	mark_overdue();
}

bool model_progress(void)
{
	bool moved, read, any = false;

	do {
		moved = sp_move_all();
		read = model_read_all();
		any |= read;
	} while (moved || read);
	return any;
}

static void settle(unsigned int a settle_unused, unsigned int b settle_unused,
		   unsigned int c settle_unused)
{
	for (int quiet = 0; quiet < QUIET_TICKS; quiet++) {
		model_advance(TICK);
		if (model_progress())
			quiet = 0;
	}
	model_drain();
	if (!host_shortage.count && !sp_script.fault.count)
		model.world->settled();
}

static void pass_time(unsigned int span, unsigned int b settle_unused,
		      unsigned int c settle_unused)
{
	static const unsigned int spans[] = {
		1, 11, 100, 260, 1000, CANCEL_GRACE - 1, CANCEL_GRACE, 11000
	};

	model_advance(spans[span % FT_COUNT(spans)]);
}

static void read_some(unsigned int site, unsigned int cq, unsigned int size)
{
	static const size_t counts[] = { 1, 2, 0, 40 };
	struct reader *reader = &model.sites[site % ACTORS].readers[cq % CQS];

	if (!reader->cq)
		reader = model.sites[site % ACTORS].readers;
	if (!reader->cq)
		reader = model.sites->readers;
	if (reader->cq)
		reader_read(reader, counts[size % FT_COUNT(counts)]);
}

static void drain(unsigned int a settle_unused, unsigned int b settle_unused,
		  unsigned int c settle_unused)
{
	model_drain();
}

static void note_cancel(struct op *op)
{
	if (!op->may_cancel)
		op->canceled_at = host_now();
	op->may_cancel = true;
}

/* Counts back from the newest operation that is unreported. */
static void cancel(unsigned int back, unsigned int b settle_unused,
		   unsigned int c settle_unused)
{
	struct op *op = NULL;
	ssize_t ret;

	for (unsigned int i = model.op_count, seen = 0; i-- && seen <= back;) {
		if (op_pending(model.ops[i])) {
			op = model.ops[i];
			seen++;
		}
	}
	if (!op)
		return;
	ret = fi_cancel(&op->owner->ep->fid, op);
	if ((ret == -FI_ENOSYS && op->owner->slot == ACTORS) ||
	    !model_allows(ret, "fi_cancel"))
		return;
	note_cancel(op);
	op->canceled = true;
}

static void cancel_all(unsigned int slot, unsigned int b settle_unused,
		       unsigned int c settle_unused)
{
	struct actor *actor = model.actors[slot % ACTORS];
	struct op *op;

	if (!actor)
		return;
	TRY(actor->extension->cancel_all(actor->ep));
	for_each_op(op)
	{
		if (op->owner == actor)
			note_cancel(op);
	}
}

static void set_deadline(unsigned int slot, unsigned int length,
			 unsigned int c settle_unused)
{
	static const uint64_t lengths[] = { 1000, 100, 3000, 0 };
	struct actor *actor = model.actors[slot % ACTORS];

	if (!actor)
		return;
	actor->deadline = lengths[length % FT_COUNT(lengths)];
	mark_overdue();
	FT_OK(actor->extension->set_deadline(actor->ep, actor->deadline));
}

static void check_counts(unsigned int slot, unsigned int b settle_unused,
			 unsigned int c settle_unused)
{
	if (model.actors[slot % (ACTORS + 1)])
		actor_check_counts(model.actors[slot % (ACTORS + 1)]);
}

/* After `skip` more allocations of the layer's, `count` of them fail. */
static void starve(unsigned int skip, unsigned int count, unsigned int mappings)
{
	host_mappings_count = mappings;
	host_shortage.skip = skip;
	host_shortage.count = count == FOR_EVER ? UINT_MAX : count;
}

/* One call of the provider's fails: of one kind, or with 0 of any. */
static void refuse(unsigned int skip, unsigned int kind, unsigned int code)
{
	static const int codes[] = { -FI_EIO, -FI_EAGAIN, FI_EAGAIN };

	if (model.has_loopback)
		return;
	sp_script.fault.skip = skip;
	sp_script.fault.count = 1;
	sp_script.failing_calls = kind ? 1U << (kind - 1) % SP_CALLS : ~0U;
	sp_script.failure = -FI_EIO;
	if (sp_script.failing_calls == 1U << SP_POST)
		sp_script.failure =
			codes[code % (model.world == &msg_world ? 3 : 2)];
	/* rxm ignores the result of a close, and would leak the object. */
	if (model.world == &rdm_world)
		sp_script.failing_calls &= ~(1U << SP_CLOSE);
}

const struct verb common_verbs[] = {
	{ "read", read_some, 16, { ACTORS, CQS, 4 } },
	{ "drain", drain, 6, { 0 } },
	{ "time", pass_time, 10, { 8 } },
	{ "settle", settle, 1, { 0 } },
	{ "cancel", cancel, 8, { 8 } },
	{ "cancel_all", cancel_all, 1, { ACTORS } },
	{ "deadline", set_deadline, 1, { ACTORS, 4 } },
	{ "counts", check_counts, 2, { ACTORS + 1 } },
	{ "starve", starve, 1, { 8, 4 } },
	{ "refuse", refuse, 1, { 4, SP_CALLS + 1, 3 } },
};
const size_t common_verb_count = FT_COUNT(common_verbs);

void model_begin(const struct sequence *sequence)
{
	const uint64_t stamps_wrap = (uint64_t)1 << 32;

	model = (struct model){ .world = sequence->world,
				.options = sequence->options };
	host_shortage = (struct sp_fault){ 0 };
	sp_script = (struct sp_script){
		.never_flushes = has_option(OPTION_NEVER_FLUSHES),
		.send_slots = has_option(OPTION_SHORT_QUEUE) ? 3 : 0,
	};
	host_set_time(has_option(OPTION_CLOCK_WRAP) ? stamps_wrap - 1500 :
						      100000);
	model.world->begin();
}

/* rxm leaks the regions of transfers that a device never gives back. */
static void check_regions(void)
{
	size_t leaked;

	for (int i = 0; i < ACTORS; i++) {
		close_for_sure(model.sites[i].mr);
		model.sites[i].mr = NULL;
	}
	leaked = sp_close_regions();
	if (!has_option(OPTION_NEVER_FLUSHES) && !sp_script.fault.hits)
		FT_EQ(leaked, 0);
}

void model_end(void)
{
	struct actor *actor;
	struct op *op;

	model.world->close_all();
	model_drain();
	model_check_end();
	for_each_op(op) op_destroy(op);
	while ((actor = model.newest_actor)) {
		model.newest_actor = actor->older;
		free(actor);
	}
	check_regions();
	for (int i = 0; i < ACTORS; i++)
		site_close(&model.sites[i]);
	host_check_nothing_held();
	FT_EQ(sp_objects, 0);
}

void model_take_steps(const struct sequence *sequence)
{
	for (size_t i = 0; i < sequence->count; i++) {
		const struct step *step = &sequence->steps[i];

		step->verb->run(step->arguments[0], step->arguments[1],
				step->arguments[2]);
		if (model.world->after_step)
			model.world->after_step();
	}
}

void model_run(const struct sequence *sequence)
{
	model_begin(sequence);
	model_take_steps(sequence);
	model_end();
}
