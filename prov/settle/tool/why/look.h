/* SPDX-License-Identifier: BSD-2-Clause */
/* Two looks at this host, and several snapshots of one process. */
#ifndef SETTLE_TOOL_WHY_LOOK_H
#define SETTLE_TOOL_WHY_LOOK_H

#include "tool/process.h"

/* The time between them. A process that is quiet for less is moving. */
#define LOOK_INTERVAL 1000

/* Adds the processes as the second look finds them. */
void look_twice(struct processes *processes);
/* Keeps the last snapshot of each process, with what the one before shows. */
void look_merge(struct processes *processes);

#endif
