/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Runs the same random programs on the layer and, in another process, on stock
 * rxm. Each step comes to rest before the next, so there is one right outcome.
 * faults.c lists every difference that is allowed.
 *
 *   -I COUNT                    the number of seeds
 *   FT_SEED=N                   start there, and print each step
 *   INTEROP_WITHOUT_FAULT=NAME  leave out that entry, to see if it is needed
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "addresses.h"
#include "atomics.h"
#include "compare.h"
#include "generate.h"
#include "fabtest.h"
#include "side.h"
#include "world.h"

/* Each may need one more to end it. */
#define STEPS 60
/* Opening endpoints takes longer than a program does. */
#define WORLDS 6

static struct model model;
static struct forecast forecast;

static void run_step(void)
{
	const struct step *step = &model.steps[model.count - 1];
	const struct call *call = &step->call;

	compare_place("step %d (%d with %d, %s %d, form %d, flags %#" PRIx64
		      ", %zu bytes in %zu)",
		      model.count - 1, step->node, step->peer,
		      step->cancels ? "cancel" : "verb",
		      step->cancels ? step->context : (int)call->verb,
		      call->form, call->flags, call->span.size,
		      call->span.pieces);
	world_run(&model, &forecast);
}

/* Draws again while the step would be fatal to stock. */
static void choose_step(int nodes)
{
	static struct model trial;
	const struct world before = world;

	do {
		struct step step;

		world = before;
		trial = model;
		step = generate_step(&model, nodes);
		model_take(&trial, &step, &forecast);
	} while (forecast.fatal && role != LAYER_ALONE);
	model = trial;
}

static void run_program(void)
{
	int nodes = 2 + (int)ft_random_below(NODES - 1);
	struct step step;

	model.count = 0;
	for (int i = 0; i < STEPS; i++) {
		choose_step(nodes);
		run_step();
		if (ft_one_in(10))
			compare_random_atomic(nodes);
	}
	while (generate_ending(&model, &step)) {
		model_take(&model, &step, &forecast);
		run_step();
	}
	compare_address_calls();
}

static void run_programs(void)
{
	unsigned long first = ft_first_seed(0);
	unsigned long end = first + ft_iterations(30);

	for (unsigned int variant = 0; variant < WORLDS; variant++) {
		bool open = false;

		for (unsigned long seed = first; seed < end; seed++) {
			if (seed % WORLDS != variant)
				continue;
			if (!open)
				world_open(variant);
			open = true;
			memset(world.used, 0, sizeof(world.used));
			compare_seed(seed);
			run_program();
		}
	}
}

static void run_atomics(void)
{
	world_open(0);
	compare_atomic_queries();
	for (int seed = 0; seed <= ft_iterations(30) / 30; seed++) {
		memset(world.used, 0, sizeof(world.used));
		compare_seed(seed);
		compare_every_atomic();
	}
}

static void follow(struct ft_peer *parent)
{
	void (*script)(void);

	side_become_peer();
	ft_peer_recv(parent, &script, sizeof(script));
	compare_start(STOCK, parent);
	script();
	compare_finish();
}

static void lead(void (*script)(void))
{
	struct ft_peer *peer;

	ft_need_forked_peer();
	peer = ft_peer_start();
	ft_peer_send(peer, &script, sizeof(script));
	compare_start(LAYER, peer);
	script();
	compare_finish();
	ft_close_nodes();
}

static void programs(void)
{
	lead(run_programs);
}

static void atomics(void)
{
	lead(run_atomics);
}

/* With the steps that stock would not survive. */
static void manual_alone(void)
{
	compare_start(LAYER_ALONE, NULL);
	run_programs();
	compare_finish();
}

int main(int argc, char **argv)
{
	static const struct ft_case cases[] = {
		{ "programs", programs, FT_RDM, .peer = follow },
		{ "atomics", atomics, FT_RDM, .peer = follow },
		{ "manual_alone", manual_alone, FT_RDM, .fresh = true },
	};

	/* Or the layer would complete sends that stock leaves waiting. */
	FT_OK(setenv("FI_OFI_RXM_BUFFER_SIZE", "16384", 0));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
