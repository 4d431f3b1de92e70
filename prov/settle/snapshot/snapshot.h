/* SPDX-License-Identifier: BSD-2-Clause */
/* What one process waits for, as fi_settle shows it and as it is stored. */
#ifndef SETTLE_SNAPSHOT_SNAPSHOT_H
#define SETTLE_SNAPSHOT_SNAPSHOT_H

#include "status/layout.h"
#include "track/queue.h"

/* For a time in milliseconds. */
#define UNKNOWN UINT64_MAX

enum operation_state {
	AWAITING_MESSAGE,
	IN_FLIGHT,
	AWAITING_PEER,
	CANCELING,
	EXPIRED,
	PEER_LOST,
	/* These are not pending: two kinds of attempt, and a peer's send. */
	PROBING,
	RETRYING,
	UNEXPECTED,
	STATES
};

struct operation {
	uint8_t kind;
	uint8_t state;
	/* It is kept posted for whatever comes, so its age means nothing. */
	bool standing;
	/* `peer` is only what the post named: it takes any peer's message. */
	bool undirected;
	/* UINT32_MAX for a wildcard, and on a MSG endpoint. */
	uint32_t addr;
	uint32_t position;
	struct settle_name peer;
	uint64_t size;
	uint64_t tag;
	uint64_t ignore;
	uint64_t age_ms;
};

struct operations {
	struct operation *all;
	size_t count;
};

struct peer {
	struct settle_name name;
	enum settle_peer_state state;
	uint64_t age_ms;
	uint32_t sent;
	uint32_t received;
	struct settle_process process;
};

/* What has happened to connections. */
struct incidents {
	uint64_t peers_lost;
	uint64_t breaks;
	uint64_t resumes;
};

struct activity {
	/* Since anything succeeded or arrived, and since it was last polled. */
	uint64_t quiet_ms;
	uint64_t unpolled_ms;
	/* See settle_news. */
	uint64_t news;
};

struct endpoint {
	uint32_t serial;
	uint32_t type;
	char provider[sizeof(((struct settle_ep_status *)0)->provider) + 1];
	bool ignores_source;
	struct settle_name name;
	struct settle_counts counts;
	struct incidents incidents;
	/* Oldest first, but standing buffers last. */
	struct operations pending;
	/* The rest is known of an RDM endpoint of the layer's own. */
	struct operations attempts;
	struct operations unexpected;
	/* Those that are listed, and the rest. */
	uint64_t unexpected_total;
	struct peer *peers;
	size_t peer_count;
};

struct snapshot {
	struct endpoint *endpoints;
	size_t count;
	/* Of the process, closed endpoints included. */
	struct settle_counts counts;
	struct incidents incidents;
	struct activity activity;
	uint64_t pending;
	uint64_t oldest_age_ms;

	/* A list changed or broke off during each try, so it may be partial. */
	bool torn;
	char error[160];
};

enum run_state {
	RUNNING,
	SLEEPING,
	STOPPED,
	RUN_STATES
};

enum library {
	NO_MPI,
	OPEN_MPI,
	MPICH,
	LIBRARIES
};

enum occasion {
	ON_REQUEST,
	ON_STALL,
	ON_LOSS,
	OCCASIONS
};

struct process {
	int pid;
	char name[64];
	char host[64];
	/* The same in all of an MPI job's processes; or empty. */
	char job[128];
	enum run_state state;
	/* -1 if its environment gives none. */
	long rank;
	enum library library;
	/* Its MPI library reaches some ranks without libfabric. */
	bool shares_memory;
	enum occasion occasion;
	struct snapshot snapshot;
};

/* The words for the enums, in output and in files. */
extern const char *const state_names[STATES];
extern const char *const peer_state_names[SETTLE_PEER_STATES];
extern const char *const run_state_names[RUN_STATES];
extern const char *const library_names[LIBRARIES];
extern const char *const occasion_names[OCCASIONS];

/*
 * From a status file, with nothing trusted. If it returns false, `error` says
 * why. Free the snapshot either way.
 */
bool snapshot_read(struct snapshot *snapshot, int fd, uint64_t now);
void snapshot_free(struct snapshot *snapshot);

/* Adds a zeroed element to an array that only this has sized. NULL without
 * memory. */
void *snapshot_append(void *array, size_t *count, size_t size);

/* Finds the standing buffers, and sorts the operations. */
void endpoint_arrange(struct endpoint *endpoint);
/* For anything but a standing buffer's message. */
bool endpoint_is_waiting(const struct endpoint *endpoint);

bool operation_is_tagged(const struct operation *operation);
/* host:port, an index, or "any". Returns `text`. */
const char *operation_peer(const struct operation *operation,
			   char text[SETTLE_NAME_TEXT]);

#endif
