/* SPDX-License-Identifier: BSD-2-Clause */
/* The three forms of output. */
#ifndef SETTLE_TOOL_PRINT_H
#define SETTLE_TOOL_PRINT_H

#include "tool/process.h"

/* for_people.c */
void print_process(const struct process *process, bool everything);
void print_process_list(const struct processes *processes);

/* json.c */
void print_process_json(const struct process *process);
void print_process_list_json(const struct processes *processes);

/* prometheus.c */
void print_metrics(const struct processes *processes);

#endif
