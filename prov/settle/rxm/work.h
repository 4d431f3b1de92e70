/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Work requests: what an RDM endpoint posts to the core provider, each with a
 * packet buffer. The core gets a wr_id as the context, so a completion that
 * outlives its connection is recognised and dropped.
 */
#ifndef SETTLE_RXM_WORK_H
#define SETTLE_RXM_WORK_H

#include "rxm/wire.h"
#include "track/op.h"

/* A wr_id is a generation, an index and a mark: never NULL or all ones. */
#define SETTLE_WORK_MARK 1ULL
#define SETTLE_WORK_INDEX_SHIFT 2
#define SETTLE_WORK_GENERATION (1ULL << 32)

struct settle_rxm_conn;

/* Something that waits its turn to post on a connection. */
struct settle_task {
	struct settle_list link;
	/*
	 * False if it has more to post, but cannot yet. It must not be freed.
	 */
	bool (*run)(struct settle_rxm_conn *conn, struct settle_task *task);
};

enum settle_work_type {
	SETTLE_WORK_RECEIVE,
	/*
	 * The whole of an operation; `op` is NULL if that has been cancelled.
	 */
	SETTLE_WORK_OPERATION,
	SETTLE_WORK_INJECT,
	/* A step of `send`, or of `arrival`. */
	SETTLE_WORK_SEND,
	SETTLE_WORK_ARRIVAL,
	/* Credits and atomic replies. */
	SETTLE_WORK_CONTROL,
	/* An empty write. */
	SETTLE_WORK_PROBE,
	/* Only its buffer is in use: see rxm/kept.h. */
	SETTLE_WORK_KEPT,
};

/* What a work that has been posted in a session must have done again. */
enum settle_replay {
	SETTLE_REPLAY_NOTHING,
	SETTLE_REPLAY_PACKET,
	SETTLE_REPLAY_READ,
	SETTLE_REPLAY_WRITE,
};

struct settle_work {
	uint64_t wr_id;
	/* On its connection's list, or on the freelist. */
	struct settle_list link;
	/* NULL for a shared receive. */
	struct settle_rxm_conn *conn;
	struct settle_header *packet;
	void *desc;
	union {
		struct settle_rdm_op *op;
		struct settle_send *send;
		struct settle_rxm_arrival *arrival;
	};
	/* Where it ends in the connection's outgoing stream. */
	uint64_t end;
	/* Of RMA, and of a packet that waits its turn. */
	size_t size;
	enum settle_work_type type;
	/* The number of its packet, or of the last one before it. */
	uint32_t number;
	/* Of an inject: its enum settle_kind, for the counters. */
	uint8_t kind;
	bool awaits_ack;
	/* It is RMA to or from the application's own buffers. */
	bool direct;
	bool reads;
	uint8_t replay;
	/* It waits on the connection's `replays`, by its task's link. */
	bool replaying;
	/* Breaks that it may have caused. */
	uint8_t suspicions;
	uint8_t key_count;
	/* Those that it was posted with. */
	uint64_t flags;
	/* A write with CQ data and its notice, while both are unfinished. */
	struct settle_work *partner;
	struct settle_task task;
	struct settle_key keys[SETTLE_IOV_LIMIT];

	/* The rest is the application's RMA, and a failure that it caused. */
	struct settle_vector local;
	struct settle_remote_iov remote;
	uint64_t data;
	bool has_notice;
	int err;
	int prov_errno;
};

struct settle_work_slab {
	char *packets;
	struct fid_mr *mr;
	struct settle_work works[];
};

struct settle_works {
	struct settle_keys *keys;
	size_t packet_size;
	struct settle_list free;
	struct settle_work_slab **slabs;
	size_t kept;
	size_t slab_count;
	size_t slab_capacity;
	unsigned int slab_bits;
};

void settle_works_init(struct settle_works *works, struct settle_keys *keys,
		       size_t packet_size);
/* Once the core provider has none of them. */
void settle_works_destroy(struct settle_works *works);

static inline size_t settle_works_size(const struct settle_works *works)
{
	return works->slab_count << works->slab_bits;
}

bool settle_works_grow(struct settle_works *works);

/* Sees that the next settle_work_take succeeds. */
static inline bool settle_works_reserve(struct settle_works *works)
{
	return !settle_list_empty(&works->free) || settle_works_grow(works);
}

/* NULL without memory. */
static inline struct settle_work *settle_work_take(struct settle_works *works,
						   enum settle_work_type type)
{
	struct settle_work *work;

	if (!settle_works_reserve(works))
		return NULL;
	/* The newest, whose buffer is likeliest to be in the cache. */
	work = settle_container(works->free.prev, struct settle_work, link);
	settle_list_remove(&work->link);
	work->type = type;
	work->conn = NULL;
	work->op = NULL;
	work->awaits_ack = work->direct = work->reads = false;
	work->replay = SETTLE_REPLAY_NOTHING;
	return work;
}

/* Closes its keys, and makes its wr_id stale. */
static inline void settle_work_release(struct settle_works *works,
				       struct settle_work *work)
{
	while (work->key_count)
		settle_key_close(works->keys, &work->keys[--work->key_count],
				 false);
	if (settle_unlikely(work->partner)) {
		work->partner->partner = NULL;
		work->partner = NULL;
	}
	work->wr_id += SETTLE_WORK_GENERATION;
	settle_list_move(&works->free, &work->link);
}

/* NULL for a stale or foreign context. */
static inline struct settle_work *
settle_work_find(const struct settle_works *works, const void *context)
{
	size_t index = (uintptr_t)context % SETTLE_WORK_GENERATION >>
		       SETTLE_WORK_INDEX_SHIFT;
	struct settle_work *work;

	if (index >= settle_works_size(works))
		return NULL;
	work = &works->slabs[index >> works->slab_bits]
			->works[index & ((1U << works->slab_bits) - 1)];
	return work->wr_id == (uintptr_t)context ? work : NULL;
}

/* Its packet waits its turn, as a task. */
static inline bool settle_work_is_queued(const struct settle_work *work)
{
	return !work->replaying && !settle_list_empty(&work->task.link);
}

/* Nothing waits for its packet, which is kept elsewhere. */
static inline bool settle_work_is_carrier(const struct settle_work *work)
{
	return work->type == SETTLE_WORK_CONTROL ||
	       (work->type == SETTLE_WORK_INJECT && work->kind == SETTLE_KINDS);
}

static inline void *settle_work_context(const struct settle_work *work)
{
	return (void *)(uintptr_t)work->wr_id;
}

#endif
