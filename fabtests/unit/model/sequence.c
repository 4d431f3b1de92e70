/* SPDX-License-Identifier: BSD-2-Clause */
/* Sequences from text, from a seed and from a fuzzer's bytes. */
#include <stdio.h>

#include "model.h"
#include "random.h"

#define LONGEST_RANDOM 160

static const char *const option_names[OPTION_COUNT] = {
	"verbs",	  "unlocked",	   "two_cqs",	  "selective",
	"counter",	  "srx",	   "sleeps",	  "generation_wrap",
	"clock_wrap",	  "never_flushes", "short_queue", "small_cq",
	"context_format", "one_domain",	   "registers",	  "by_write",
	"no_sessions",
};

static size_t verb_count(const struct world *world)
{
	return world->verb_count + common_verb_count;
}

static const struct verb *verb_at(const struct world *world, size_t index)
{
	return index < world->verb_count ?
		       &world->verbs[index] :
		       &common_verbs[index - world->verb_count];
}

static bool is_word(const char *text, const char *word)
{
	return strcspn(text, ".,") == strlen(word) &&
	       !strncmp(text, word, strlen(word));
}

static void parse_step(struct sequence *sequence, const struct verb *verb,
		       const char *text)
{
	char *rest = (char *)text + strlen(verb->name);
	struct step step = { .verb = verb };

	for (int i = 0; i < STEP_ARGUMENTS && *rest == '.'; i++)
		step.arguments[i] = (unsigned int)strtoul(rest + 1, &rest, 10);
	if (*rest && *rest != ',')
		FT_FAIL("a step takes up to three numbers: \"%s\"", text);
	if (sequence->count == SEQUENCE_STEPS)
		FT_FAIL("a sequence has at most %d steps", SEQUENCE_STEPS);
	sequence->steps[sequence->count++] = step;
}

static void parse_word(struct sequence *sequence, const char *text)
{
	for (int i = 0; i < OPTION_COUNT; i++) {
		if (is_word(text, option_names[i])) {
			sequence->options |= 1U << i;
			return;
		}
	}
	for (size_t i = 0; i < verb_count(sequence->world); i++) {
		if (is_word(text, verb_at(sequence->world, i)->name)) {
			parse_step(sequence, verb_at(sequence->world, i), text);
			return;
		}
	}
	FT_FAIL("no such option or step: \"%s\"", text);
}

void sequence_parse(struct sequence *sequence, const char *text)
{
	sequence->world = is_word(text, "msg") ? &msg_world : &rdm_world;
	sequence->options = sequence->count = 0;
	if (!is_word(text, sequence->world->name))
		FT_FAIL("a sequence starts with msg or rdm: \"%s\"", text);
	while ((text = strchr(text, ',')))
		parse_word(sequence, ++text);
}

void sequence_print(const struct sequence *sequence)
{
	printf("%s", sequence->world->name);
	for (int i = 0; i < OPTION_COUNT; i++) {
		if (sequence->options & 1U << i)
			printf(",%s", option_names[i]);
	}
	for (size_t i = 0; i < sequence->count; i++) {
		const struct step *step = &sequence->steps[i];
		int shown = STEP_ARGUMENTS;

		while (shown && !step->arguments[shown - 1])
			shown--;
		printf(",%s", step->verb->name);
		for (int j = 0; j < shown; j++)
			printf(".%u", step->arguments[j]);
	}
	putchar('\n');
}

static void add_step(struct sequence *sequence, const struct verb *verb,
		     const uint8_t *bytes)
{
	struct step *step = &sequence->steps[sequence->count++];

	step->verb = verb;
	for (int i = 0; i < STEP_ARGUMENTS; i++)
		step->arguments[i] =
			verb->ranges[i] ? bytes[i] % verb->ranges[i] : 0;
}

/* Three bytes for the options and the world, then four for each step. */
void sequence_decode(struct sequence *sequence, const uint8_t *bytes,
		     size_t size)
{
	const struct world *world =
		size > 2 && bytes[2] & 1 ? &rdm_world : &msg_world;

	sequence->world = world;
	sequence->options =
		size < 3 ? 0 : bytes[0] | bytes[1] << 8 | (bytes[2] & 2) << 15;
	sequence->count = 0;
	for (size_t at = 3; at + 4 <= size && sequence->count < SEQUENCE_STEPS;
	     at += 4)
		add_step(sequence,
			 verb_at(world, bytes[at] % verb_count(world)),
			 bytes + at + 1);
}

static const struct verb *draw_verb(const struct world *world, uint32_t banned)
{
	for (;;) {
		size_t index = ft_random_below(verb_count(world));
		const struct verb *verb = verb_at(world, index);

		if (!(banned & 1U << index) &&
		    ft_random_below(HEAVIEST_VERB) < verb->weight)
			return verb;
	}
}

/* Bits, of which so many are set. */
static uint32_t three_in_four(void)
{
	uint64_t bits = ft_random_bits();

	return bits | bits >> 32;
}

/* Each run goes without some verbs, or the drastic ones would end them all. */
void sequence_generate(struct sequence *sequence, const struct world *world,
		       uint64_t seed)
{
	const uint32_t opening_and_posting = 3;
	uint32_t banned;
	size_t length;

	ft_random_seed(seed);
	banned = three_in_four() & ~opening_and_posting;
	banned &= ft_random_bits();
	length = ACTORS + 1 + ft_random_below(LONGEST_RANDOM);
	sequence->world = world;
	sequence->options = ft_random_below(1U << OPTION_COUNT);
	sequence->options &=
		ft_random_bits() | ~(OPTION_NEVER_FLUSHES | OPTION_SMALL_CQ);
	sequence->count = 0;
	while (sequence->count < length) {
		uint32_t random = ft_random_bits();
		uint8_t bytes[] = { random, random >> 8, random >> 16 };
		bool opening = sequence->count < ACTORS;

		if (opening)
			bytes[0] = (uint8_t)sequence->count;
		add_step(sequence,
			 opening ? world->verbs : draw_verb(world, banned),
			 bytes);
	}
}
