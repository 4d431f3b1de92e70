/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading snapshots back from JSON. */
#ifndef SETTLE_TOOL_WHY_LOAD_H
#define SETTLE_TOOL_WHY_LOAD_H

#include "tool/process.h"

/* One object: a process, or a list. Returns NULL, or what is wrong with it. */
const char *load_text(struct processes *processes, const char *text);
/* A file of them, a directory of such files, or "-". False after a complaint.
 */
bool load_path(struct processes *processes, const char *path);

#endif
