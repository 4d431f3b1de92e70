/* SPDX-License-Identifier: BSD-2-Clause */
/* The output of pending and metrics. */
#ifndef SETTLE_TOOL_PRINT_H
#define SETTLE_TOOL_PRINT_H

#include "tool/process.h"

/* for_people.c */
void print_process(const struct process *process, bool everything);
void print_process_list(const struct processes *processes);
#define OPERATION_TEXT 128
/* Its line in that list. Returns `text`. */
const char *operation_text(const struct operation *operation,
			   char text[OPERATION_TEXT]);

/* prometheus.c */
void print_metrics(const struct processes *processes);

#endif
