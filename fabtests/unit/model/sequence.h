/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A test as data: a world, options, and steps of three small numbers each. Any
 * sequence is valid, since a step that does not apply does nothing. As text:
 *
 *	msg,verbs,open,post.0.2,cancel,time.5,close.0.1
 */
#ifndef SEQUENCE_H
#define SEQUENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEQUENCE_STEPS 256
#define STEP_ARGUMENTS 3

enum sequence_option {
	/* Otherwise the provider acts as tcp. */
	OPTION_VERBS = 1 << 0,
	OPTION_UNLOCKED = 1 << 1,
	OPTION_TWO_CQS = 1 << 2,
	OPTION_SELECTIVE = 1 << 3,
	OPTION_COUNTER = 1 << 4,
	/* The application's on MSG, the layer's on RDM. */
	OPTION_SRX = 1 << 5,
	/* The application reads only once its wait descriptor is ready. */
	OPTION_SLEEPS = 1 << 6,
	OPTION_GENERATION_WRAP = 1 << 7,
	OPTION_CLOCK_WRAP = 1 << 8,
	OPTION_NEVER_FLUSHES = 1 << 9,
	OPTION_SHORT_QUEUE = 1 << 10,
	/* MSG only. */
	OPTION_SMALL_CQ = 1 << 11,
	OPTION_CONTEXT_FORMAT = 1 << 12,
	/* RDM only. */
	OPTION_ONE_DOMAIN = 1 << 13,
	OPTION_REGISTERS = 1 << 14,
	OPTION_BY_WRITE = 1 << 15,
	/* The endpoints take each other for stock. */
	OPTION_NO_SESSIONS = 1 << 16,
	OPTION_COUNT = 17
};

struct verb {
	const char *name;
	void (*run)(unsigned int a, unsigned int b, unsigned int c);
	unsigned int weight;
	/* Random arguments are below these. */
	unsigned int ranges[STEP_ARGUMENTS];
};

struct step {
	const struct verb *verb;
	unsigned int arguments[STEP_ARGUMENTS];
};

struct sequence {
	const struct world *world;
	unsigned int options;
	size_t count;
	struct step steps[SEQUENCE_STEPS];
};

/* sequence.c */
void sequence_parse(struct sequence *sequence, const char *text);
void sequence_print(const struct sequence *sequence);
void sequence_decode(struct sequence *sequence, const uint8_t *bytes,
		     size_t size);
void sequence_generate(struct sequence *sequence, const struct world *world,
		       uint64_t seed);

/* search.c */
struct search {
	/* Fills in the sequence with that number; false if there is none. */
	bool (*next)(struct sequence *sequence, uint64_t number);
	const char *numbers_are;
	uint64_t first;
};

/* Runs them in a child. If one fails, prints it shortened and fails. */
uint64_t search_run(const struct search *search);

#endif
