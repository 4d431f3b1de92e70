/* SPDX-License-Identifier: BSD-2-Clause */
/* Lists of hosts, as Slurm and pdsh write them. */
#ifndef SETTLE_TOOL_WHY_HOSTS_H
#define SETTLE_TOOL_WHY_HOSTS_H

#include "base/util.h"

struct hosts {
	char **all;
	size_t count;
};

/* Adds those of "a,b c" or "n[01-04,07]". False after a usage error. */
bool hosts_add(struct hosts *hosts, const char *list);
void hosts_free(struct hosts *hosts);

#endif
