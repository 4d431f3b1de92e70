/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A supervisor starts the members, which exchange data, and does them harm.
 * Orders and counts are on a board in shared memory, so they outlive a kill.
 *
 * The first members are survivors: they are stopped and they cancel, but are
 * never killed. Members 0 and 1 are also bystanders, which cancel no send to
 * each other. Between them nothing may fail and every message must arrive.
 */
#ifndef SOAK_BOARD_H
#define SOAK_BOARD_H

#include <stdatomic.h>

#include "fabtest.h"

#define MEMBERS 5
#define SURVIVORS 3
#define BYSTANDERS 2
#define MESSAGES_REMEMBERED 4096

enum phase {
	PHASE_TRAFFIC,
	/* No new posts, because a member is slow to start. */
	PHASE_HUSH,
	/* No new posts but wildcard receives. All that is owed must end. */
	PHASE_DRAIN,
	/* The same, and every receive is cancelled. */
	PHASE_REST,
};

enum count {
	COUNT_KILLS,
	COUNT_EXITS,
	COUNT_REOPENS,
	COUNT_STOPS,
	COUNT_BREAKS,
	COUNT_CANCELS,
	COUNT_POSTED,
	COUNT_FAILED,
	/* The rest are faults. */
	COUNT_LOST,
	COUNT_LOST_AT_CLOSE,
	COUNT_DOUBLED,
	COUNT_CORRUPT,
	COUNT_WRONG_ERRORS,
	COUNT_HANGS,
	COUNT_CRASHES,
	COUNT_LEAKS,
	COUNTS
};

/* The messages from one member to another, numbered from 1. */
struct lane {
	_Atomic uint32_t numbered;
	_Atomic uint32_t accepted;
	_Atomic uint32_t received;
	_Atomic uint32_t highest_received;
	uint32_t seen[MESSAGES_REMEMBERED];
};

/* A member's place, which each of its lives takes over. */
struct seat {
	char port[8];
	struct ft_name name;
	_Atomic bool named;
	_Atomic uint64_t window_addr, window_key;

	/* Written by the supervisor. */
	_Atomic unsigned int deaths;
	_Atomic unsigned int cancels_wanted;
	_Atomic bool must_close;
	_Atomic bool must_reopen;

	/* Written by the member. */
	_Atomic bool open;
	_Atomic unsigned int step_done;
	_Atomic unsigned int owed;
	struct ft_usage usage;
};

struct board {
	_Atomic enum phase phase;
	/* Rises with each change of phase. */
	_Atomic unsigned int step;
	/* The survivors are closing too. */
	_Atomic bool ending;
	_Atomic uint64_t counts[COUNTS];
	struct seat seats[MEMBERS];
	struct lane lanes[MEMBERS][MEMBERS];
};

struct soak_options {
	long kills;
	long seconds;
	long seed;
	long largest;
	bool stock;
};

extern struct board *board;
extern struct soak_options options;

/* Counts faults, and describes the first few of each kind. */
void fault(enum count kind, unsigned int count, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

static inline bool are_bystanders(int a, int b)
{
	return a < BYSTANDERS && b < BYSTANDERS;
}

#endif
