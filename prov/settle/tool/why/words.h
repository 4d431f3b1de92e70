/* SPDX-License-Identifier: BSD-2-Clause */
/* A diagnosis in words. All of them are printable ASCII. */
#ifndef SETTLE_TOOL_WHY_WORDS_H
#define SETTLE_TOOL_WHY_WORDS_H

#include "tool/why/diagnose.h"
#include <stdio.h>

extern const char *const condition_names[CONDITIONS];
extern const char *const cause_names[CAUSES];
extern const char *const verdict_names[VERDICTS];

/* "rank 3", or what else is known. The second adds its pid and host. */
void say_name(FILE *out, const struct node *node);
void say_full_name(FILE *out, const struct node *node);
/* "ranks 0-510, 512-1023". */
void say_names(FILE *out, const struct nodes *nodes);
void say_hosts(FILE *out, const struct nodes *nodes);

/* "to receive tag 8 on communicator 0", or less without `detail`. */
void say_wait(FILE *out, const struct node *node,
	      const struct operation *operation, bool detail);
/* The same with its size, its peer and its age. */
void say_whole_wait(FILE *out, const struct node *node,
		    const struct edge *wait);
void say_message(FILE *out, const struct node *node,
		 const struct edge *message);
/* "is stopped", or "are stopped". */
void say_condition(FILE *out, enum condition condition, size_t count,
		   uint64_t age_ms);

/* What it waits for that bears most on the cause, or NULL. */
const struct edge *main_wait(const struct node *node);

#endif
