/* SPDX-License-Identifier: BSD-2-Clause */
/* A process's operations, read from its memory file with nothing trusted. */
#ifndef SETTLE_TOOL_SNAPSHOT_H
#define SETTLE_TOOL_SNAPSHOT_H

#include "status/layout.h"
#include "track/queue.h"

struct operation {
	unsigned int kind;
	unsigned int state;
	/* UINT32_MAX for a wildcard, and on a MSG endpoint. */
	uint32_t addr;
	struct settle_name peer;
	uint64_t size;
	uint64_t tag;
	uint64_t ignore;
	uint64_t age_ms;
	size_t position;
};

/* What has happened to connections. */
struct incidents {
	uint64_t peers_lost;
	uint64_t breaks;
	uint64_t resumes;
};

struct endpoint {
	uint32_t serial;
	uint32_t type;
	char provider[sizeof(((struct settle_ep_status *)0)->provider) + 1];
	struct settle_name name;
	struct settle_counts counts;
	struct incidents incidents;
	/* Oldest first. */
	struct operation *operations;
	size_t count;
};

struct snapshot {
	struct endpoint *endpoints;
	size_t count;
	/* Of the process, closed endpoints included. */
	struct settle_counts counts;
	struct incidents incidents;
	uint64_t pending;
	uint64_t oldest_age_ms;
	/* A list changed or broke off during each try, so it may be partial. */
	bool torn;
	char error[160];
};

/* If it returns false, `error` says why. Free the snapshot either way. */
bool snapshot_read(struct snapshot *snapshot, int fd, uint64_t now);
void snapshot_free(struct snapshot *snapshot);

const char *operation_state(const struct operation *operation);
bool operation_is_tagged(const struct operation *operation);
/* host:port, an index, or "any". Returns `text`. */
const char *operation_peer(const struct operation *operation,
			   char text[SETTLE_NAME_TEXT]);

#endif
