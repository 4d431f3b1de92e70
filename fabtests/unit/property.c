/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Random sequences against the model of the contract. -I is how many, FT_SEED
 * the first seed (1), and FT_REPLAY a sequence that a failure has printed.
 */
#include <stdio.h>

#include "found.h"
#include "model/model.h"
#include "random.h"
#include "runner.h"

static bool next_random(struct sequence *sequence, uint64_t seed)
{
	sequence_generate(sequence,
			  ft_opts.type == FI_EP_MSG ? &msg_world : &rdm_world,
			  seed);
	return seed - ft_first_seed(1) < (uint64_t)ft_iterations(100);
}

static void random_sequences(void)
{
	model_prepare();
	search_run(&(struct search){ next_random, "seed", ft_first_seed(1) });
}

static bool next_found(struct sequence *sequence, uint64_t number)
{
	if (number < FT_COUNT(found))
		sequence_parse(sequence, found[number]);
	return number < FT_COUNT(found);
}

static void past_faults(void)
{
	model_prepare();
	search_run(&(struct search){ next_found, "sequence", 0 });
}

static void replay(void)
{
	struct sequence sequence;

	if (!getenv("FT_REPLAY"))
		ft_skip("FT_REPLAY is not set");
	model_prepare();
	sequence_parse(&sequence, getenv("FT_REPLAY"));
	model_run(&sequence);
}

static const struct ft_case cases[] = {
	{ .name = "random", .run = random_sequences, .types = FT_RELIABLE },
	{ .name = "found", .run = past_faults },
	{ .name = "replay", .run = replay },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
