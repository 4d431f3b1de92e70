/* SPDX-License-Identifier: BSD-2-Clause */
/* Snapshots as JSON: one object on one line. Keys are only ever added. */
#ifndef SETTLE_SNAPSHOT_JSON_H
#define SETTLE_SNAPSHOT_JSON_H

#include "snapshot/snapshot.h"

#include <stdio.h>

#define JSON_FORMAT_VERSION 1

void json_write_process(FILE *out, const struct process *process);
/* Without their endpoints. */
void json_write_list(FILE *out, const struct process *processes, size_t count);

#endif
