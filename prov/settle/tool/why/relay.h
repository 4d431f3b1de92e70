/* SPDX-License-Identifier: BSD-2-Clause */
/* A host's snapshots on their way through a launcher, which mixes the lines of
 * all hosts, cuts long ones and may put a prefix on each. */
#ifndef SETTLE_TOOL_WHY_RELAY_H
#define SETTLE_TOOL_WHY_RELAY_H

#include "tool/process.h"
#include "base/table.h"

/* Looks at this host, and writes it all to standard output. */
int relay_send(void);

struct relay {
	struct settle_table by_sender;
	struct stream **streams;
	size_t count;
};

/* What one sender has sent so far. */
struct stream {
	struct settle_table_link link;
	char host[64];
	unsigned long pieces;
	char *record;
	size_t size;
	const char *fault;
	bool ended;
};

/* False if the line is not one of ours. */
bool relay_take(struct relay *relay, struct processes *processes,
		const char *line);
void relay_free(struct relay *relay);

#endif
