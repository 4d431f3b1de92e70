/* SPDX-License-Identifier: BSD-2-Clause */
/* One life of one member. */
#ifndef SOAK_MEMBER_H
#define SOAK_MEMBER_H

#include "board.h"
#include "payload.h"

#define TRANSMIT_SLOTS 24
#define RECEIVE_SLOTS 16
#define SLOTS (TRANSMIT_SLOTS + RECEIVE_SLOTS)
#define CONTEXTS_PER_SLOT 64
#define ANYONE (-1)
#define TAGS 3
#define ANY_TAG (TAGS + 1)
/* The only tag that is peeked at. */
#define CLAIM_TAG TAGS
/*
 * Each member's window holds the payload of this seed. Writes and atomics put
 * the same bytes there, so any other byte came from a buffer already reported.
 */
#define WINDOW_SEED 0x77696e646f77ULL
#define WRITE_DATA 0x64617461

#define POISON 0xdeadbeefdeadbeefULL

/* A message's first word, which also seeds the rest. */
union label {
	struct {
		uint64_t number : 32;
		uint64_t size : 24;
		uint64_t from : 3;
		uint64_t to : 3;
		uint64_t tag : 2; /* 0: untagged */
	};
	uint64_t word;
};

enum kind {
	SEND,
	WRITE,
	READ,
	ATOMIC,
	RECEIVE,
	/* It claims a message, and then becomes the receive of that message. */
	PEEK,
	MULTI_RECEIVE
};

/* A buffer, and the operation that has it. */
struct slot {
	char *data;
	/* NULL while the slot is free. */
	struct fi_context *context;
	enum kind kind;
	int peer;
	unsigned int tag; /* 0: untagged */
	size_t size;
	size_t offset; /* in the peer's window */
	bool canceled;
	bool written_off;
	/* It has relied on a connection to the life after this many deaths. */
	bool tied;
	unsigned int deaths;
	/* How much of the free buffer must still hold poison. */
	size_t poisoned;
};

struct member {
	int index;
	struct seat *seat;
	struct ft_node *node;
	struct fid_ep *ep;
	struct ft_buf *window;
	void *desc;
	bool closed;
	fi_addr_t addrs[MEMBERS];
	int64_t next_try[MEMBERS];
	int64_t last_message[MEMBERS];
	/* A slot takes its contexts in turn, so that a stale one shows. */
	unsigned int turns[SLOTS];
	struct fi_context contexts[SLOTS][CONTEXTS_PER_SLOT];
	struct slot slots[SLOTS];
};

extern struct member self;

static inline bool is_receive(const struct slot *slot)
{
	return slot->kind >= RECEIVE;
}

/* member.c */
_Noreturn void member_live(int index);

/* transmit.c */
size_t largest_untagged(void);
void post_transmit(void);

/* receive.c */
void post_receive(bool wildcard_only);
void post_claim(struct slot *slot);

/* slots.c */
void cancel_at_random(void);
void cancel_receives(void);

/* judge.c */
/* Reads what the queue has, waiting this long for the first entry. */
void judge_completions(int wait_ms);
void judge_poison(struct slot *slot);
void judge_window(void);
bool is_owed(const struct slot *slot);
const char *describe(const struct slot *slot);

#endif
