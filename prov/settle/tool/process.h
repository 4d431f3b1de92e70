/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding protected processes through /proc. */
#ifndef SETTLE_TOOL_PROCESS_H
#define SETTLE_TOOL_PROCESS_H

#include "snapshot/snapshot.h"

struct processes {
	struct process *all;
	size_t count;
	/* Those that were left out, though they have the hook and a rank. */
	size_t unprotected_ranks;
};

/* Adds one, or complains and returns false. */
bool processes_add(struct processes *processes, int pid);
/* Adds all that this user may read. */
void processes_add_all(struct processes *processes);
void processes_free(struct processes *processes);

/* The status file of one of this user's, for writing. Else complains. */
int process_open_own(int pid);

/* False, with a complaint, for anything but a positive number. */
bool parse_pid(const char *text, int *pid);

#endif
