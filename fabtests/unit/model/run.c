/* SPDX-License-Identifier: BSD-2-Clause */
/* Running one sequence. */
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "model.h"
#include "runner.h"

struct model model;

/* Without FI_PROVIDER_PATH, the layer is this build tree's, as a hook. */
static void find_plugins(void)
{
	const char *layer = getenv("FI_PROVIDER_PATH");
	char program[PATH_MAX] = "", *here, *path;

	FT_CHECK(readlink("/proc/self/exe", program, sizeof(program) - 1) > 0);
	here = dirname(program);
	FT_CHECK(asprintf(&path, "%s%s:%s/../common/core/.libs",
			  layer ? layer : here,
			  layer ? "" : "/../../prov/settle/.libs", here) > 0);
	if (!layer && !ft_provider_has("ofi_settle"))
		FT_OK(setenv("FI_HOOK", "settle", 1));
	FT_OK(setenv("FI_PROVIDER_PATH", path, 1));
	free(path);
}

/* A scripted connection has no socket, so spare the layer's search the kernel.
 */
static int no_socket(void)
{
	errno = EBADF;
	return -1;
}

/* A close yields while the adapter sends its goodbyes. */
static int let_adapter_work(void)
{
	sp_move_all();
	model_advance(25);
	return 0;
}

void model_prepare(void)
{
	static const char *const settings[][2] = {
		{ "FI_OFI_RXM_BUFFER_SIZE", "256" },
		/* Or 1.17 sends no segments over tcp. */
		{ "FI_OFI_RXM_ENABLE_DYN_RBUF", "0" },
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
	/* Or each run spends most of its time faulting packet buffers in. */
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
	host_redirect(&(struct host_import){ "getsockname", no_socket }, 1);
	host_redirect(&(struct host_import){ "sched_yield", let_adapter_work },
		      1);
}

void model_mark_overdue(void)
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
	model_mark_overdue();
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

static void check_regions(void)
{
	for (int i = 0; i < ACTORS; i++) {
		close_for_sure(model.sites[i].mr);
		model.sites[i].mr = NULL;
	}
	FT_EQ(sp_close_regions(), 0);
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
