/* SPDX-License-Identifier: BSD-2-Clause */
/* One entry: a pending operation, or a completion that waits to be read. */
#ifndef SETTLE_TRACK_OP_H
#define SETTLE_TRACK_OP_H

#include "base/util.h"

#include <rdma/fabric.h>

/*
 * The wr_id stands in for the user's context below us:
 *
 *	63 ... 26	25 ... 2	1	0
 *	generation	index		0	1
 *
 * So it is never NULL, an aligned pointer or all ones. The generation rises
 * whenever an entry is released, which makes every older wr_id stale. An
 * entry that needs more than its context swapped back keeps bit 1 set in its
 * own copy, so one comparison tells the read path both things.
 */
#define SETTLE_WR_ID_MARK 1ULL
#define SETTLE_WR_ID_SPECIAL 2ULL
#define SETTLE_WR_ID_INDEX_SHIFT 2
#define SETTLE_WR_ID_INDEX_BITS 24
#define SETTLE_WR_ID_GENERATION \
	(1ULL << (SETTLE_WR_ID_INDEX_SHIFT + SETTLE_WR_ID_INDEX_BITS))

enum settle_kind {
	SETTLE_SEND,
	SETTLE_TSEND,
	SETTLE_WRITE,
	SETTLE_READ,
	SETTLE_ATOMIC,
	SETTLE_FETCH,
	SETTLE_RECV,
	SETTLE_TRECV,
	SETTLE_MULTI_RECV,
	/* FI_CLAIM or FI_DISCARD, with or without FI_PEEK. */
	SETTLE_CLAIM,
	SETTLE_KINDS
};

enum settle_op_state {
	/* Nobody asked to see its success. */
	SETTLE_OP_SILENT = 1 << 0,
	/* Moved from the ring to the stamped list. */
	SETTLE_OP_STAMPED = 1 << 1,
	SETTLE_OP_INDEXED = 1 << 2,
	/* The application called fi_cancel. */
	SETTLE_OP_CANCELED = 1 << 3,
	/* Its counter has already counted it, or is not to. */
	SETTLE_OP_COUNTED = 1 << 4,
	/* len is in KiB. */
	SETTLE_OP_HUGE = 1 << 5,
	/* A transmit that takes more than the core provider to finish. */
	SETTLE_OP_AWAITS_PEER = 1 << 6,
	/* On the list of cancels that need following up. */
	SETTLE_OP_IN_GRACE = 1 << 8,
	/* A directed receive whose peer is gone. */
	SETTLE_OP_LOST = 1 << 9,
	SETTLE_OP_EXPIRED = 1 << 10,
	/* The stall report has named it. */
	SETTLE_OP_REPORTED = 1 << 11,
};

/* Neighbours by entry number, which takes half the room of pointers. */
struct settle_links {
	uint32_t next;
	uint32_t prev;
};

struct settle_op {
	_Atomic uint64_t wr_id;
	struct settle_op *next;
	void *context;
	uint64_t tag;
	union {
		/* While pending. */
		struct {
			struct settle_op *prev;
			struct settle_queue *queue;
			union {
				uint64_t ignore;
				/* These two are for wrapped endpoints. */
				struct settle_multi *multi;
				struct settle_claim *claim;
			};
			uint32_t len;
			uint32_t addr;
			struct settle_links links;
			uint32_t cancel_stamp;
		};
		/* While on a backlog. */
		struct {
			uint64_t flags;
			size_t len;
			void *buf;
			uint64_t data;
			union {
				fi_addr_t source;
				/* Of an error: its tracker's serial, or 0. */
				uint64_t owner;
			};
			struct settle_error_detail *detail;
		} result;
	};
	union {
		/* The low half of the time. */
		uint32_t stamp;
		int prov_errno;
	};
	union {
		/*
		 * Zero in a free entry, so that a fast post need not set it.
		 */
		uint16_t state;
		uint16_t err;
	};
	uint8_t kind;
	/*
	 * In the first entry of a batch: how many of it are back in the pool.
	 */
	uint8_t returned;
};

static inline bool settle_kind_receives(enum settle_kind kind)
{
	return kind >= SETTLE_RECV;
}

static inline bool settle_kind_is_rma(enum settle_kind kind)
{
	return kind == SETTLE_READ || kind == SETTLE_WRITE;
}

static inline bool settle_kind_is_atomic(enum settle_kind kind)
{
	return kind == SETTLE_ATOMIC || kind == SETTLE_FETCH;
}

static inline const char *settle_kind_name(unsigned int kind)
{
	static const char *const names[SETTLE_KINDS] = {
		[SETTLE_SEND] = "send",
		[SETTLE_TSEND] = "tsend",
		[SETTLE_WRITE] = "write",
		[SETTLE_READ] = "read",
		[SETTLE_ATOMIC] = "atomic",
		[SETTLE_FETCH] = "fetch",
		[SETTLE_RECV] = "recv",
		[SETTLE_TRECV] = "trecv",
		[SETTLE_MULTI_RECV] = "multi_recv",
		[SETTLE_CLAIM] = "claim",
	};

	return kind < SETTLE_KINDS ? names[kind] : "unknown";
}

/* The flags of that kind's completions. */
static inline uint64_t settle_kind_flags(enum settle_kind kind)
{
	static const uint64_t flags[SETTLE_KINDS] = {
		[SETTLE_SEND] = FI_MSG | FI_SEND,
		[SETTLE_TSEND] = FI_TAGGED | FI_SEND,
		[SETTLE_WRITE] = FI_RMA | FI_WRITE,
		[SETTLE_READ] = FI_RMA | FI_READ,
		[SETTLE_ATOMIC] = FI_ATOMIC | FI_WRITE,
		[SETTLE_FETCH] = FI_ATOMIC | FI_READ,
		[SETTLE_RECV] = FI_MSG | FI_RECV,
		[SETTLE_TRECV] = FI_TAGGED | FI_RECV,
		[SETTLE_MULTI_RECV] = FI_MSG | FI_RECV,
		[SETTLE_CLAIM] = FI_TAGGED | FI_RECV,
	};

	return flags[kind];
}

static inline uint64_t settle_op_wr_id(const struct settle_op *op)
{
	return settle_peek(&op->wr_id) & ~SETTLE_WR_ID_SPECIAL;
}

static inline uint32_t settle_wr_id_index(uint64_t wr_id)
{
	return (uint32_t)(wr_id >> SETTLE_WR_ID_INDEX_SHIFT) &
	       ((1U << SETTLE_WR_ID_INDEX_BITS) - 1);
}

/* Sets state bits, and takes the entry off the fast path of a read. */
static inline void settle_op_mark(struct settle_op *op, unsigned int state)
{
	op->state |= (uint16_t)state;
	settle_poke(&op->wr_id, settle_op_wr_id(op) | SETTLE_WR_ID_SPECIAL);
}

/* Makes the entry's wr_id stale. */
static inline void settle_op_invalidate(struct settle_op *op)
{
	settle_poke(&op->wr_id, settle_op_wr_id(op) + SETTLE_WR_ID_GENERATION);
	op->state = 0;
}

/* Stamps keep 32 bits of the time, which is enough for 49 days. */
static inline uint64_t settle_stamp_time(uint32_t stamp, uint64_t now)
{
	return now - (uint32_t)((uint32_t)now - stamp);
}

static inline uint64_t settle_op_size(const struct settle_op *op)
{
	return (uint64_t)op->len << (op->state & SETTLE_OP_HUGE ? 10 : 0);
}

#endif
