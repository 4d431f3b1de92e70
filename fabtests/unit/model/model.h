/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The reference model of fi_settle(7): an application that records what it did
 * and what the provider did, and judges each completion by that. A world adds
 * the steps and rules of one endpoint type.
 */
#ifndef MODEL_H
#define MODEL_H

#include <rdma/fi_ext_settle.h>

#include "host.h"
#include "sequence.h"

#define ACTORS 3
#define CQS 2
#define MOST_OPS 4096
#define HEAVIEST_VERB 32
#define CANCEL_GRACE 2000
#define SUM_AT_START 1000
#define SCRIBBLE 0xdd
#define NO_RESULT (-1)
#define ANYONE ACTORS

enum op_kind {
	OP_SEND,
	OP_TSEND,
	OP_WRITE,
	OP_READ,
	OP_RECV,
	OP_TRECV,
	OP_ATOMIC,
	OP_FETCH,
	OP_MULTI_RECV,
	OP_KINDS
};

struct reader {
	struct fid_cq *cq;
	int fd;
	bool asleep;
};

/* What the peers' RMA and atomics aim at. */
struct target {
	uint64_t sum;
	char readable[256];
	char writable[256];
};

/* A fabric, and all that outlives its endpoints. */
struct site {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_eq *eq;
	struct fid_av *av;
	struct fid_cntr *cntr;
	struct fid_mr *mr;
	struct reader readers[CQS];
	struct target target;
	bool ready;
};

/* An endpoint or a shared receive context, from its open on. */
struct actor {
	struct actor *older;
	/* NULL once it has closed. */
	struct fid_ep *ep;
	struct fi_settle_ops *extension;
	struct site *site;
	unsigned int slot;
	/* By direction, receives second. NULL if it may be any. */
	struct reader *readers[2];
	uint64_t deadline;
	uint64_t posted;
	/* The newest operation that a close has been seen to cancel. */
	const struct op *last_swept[2];

	/* MSG */
	struct sp_ep *core;
	bool may_stop;
	bool stopped_by_application;
	bool lost_peer;
	unsigned int shutdown_events;

	/* RDM, by the peer's slot. */
	bool troubled[ACTORS];
	bool unsettled[ACTORS];
	bool connected[ACTORS];
};

struct op {
	unsigned int id;
	enum op_kind kind;
	struct actor *owner;
	unsigned int peer;
	uint64_t tag;
	struct fid_mr *mr;
	/* Its place among its endpoint's posts. */
	uint64_t serial;
	uint64_t posted_at;
	uint64_t canceled_at;
	/* What the provider wrote for it, where the model can see that. */
	int below;
	int err;

	bool accepted;
	bool silent;
	bool reported;
	bool canceled;
	/* cancel_all does not reach an error that is already queued. */
	bool may_cancel;
	bool may_expire;
	/* It must be readable by now. */
	bool due;
	/* It was unfinished at a close or shutdown. */
	bool swept;
	/* The provider lost it, so only a close is sure to end it. */
	bool dropped;
	bool in_pieces;
	/* One context serves a peek, and then the receive of what it claimed.
	 */
	bool peeked, peeking, claimed;
	bool fetched;
	bool received;
	/* Of a receive: the send that it got. */
	const struct op *message;

	size_t len;
	_Alignas(uint64_t) char buf[];
};

struct world {
	const char *name;
	enum fi_ep_type type;
	/* Opening comes first, and posting second. */
	const struct verb *verbs;
	size_t verb_count;
	void (*begin)(void);
	void (*judge)(struct op *op, const struct fi_cq_err_entry *entry);
	/* The layer is now entitled to cut the operation's connection. */
	void (*overdue)(struct op *op);
	void (*after_step)(void);
	/* Checks what is left once everything has had time to end. */
	void (*settled)(void);
	void (*close_all)(void);
};

struct model {
	const struct world *world;
	unsigned int options;
	struct site sites[ACTORS];
	/* The last slot is for a shared receive context. */
	struct actor *actors[ACTORS + 1];
	struct actor *newest_actor;
	struct op *ops[MOST_OPS];
	unsigned int op_count;
	/* Entries that name no operation, written and not yet read. */
	unsigned int strays;
	unsigned int breaks;
};

extern struct model model;
extern const struct world msg_world, rdm_world;
extern const struct verb common_verbs[];
extern const size_t common_verb_count;

#define for_each_op(op)                                               \
	for (unsigned int op##_id = 0;                                \
	     op##_id < model.op_count && ((op) = model.ops[op##_id]); \
	     op##_id++)

#define OP_CHECK(op, condition, complaint) \
	((condition) ? (void)0 : op_fail(op, complaint))

static inline bool has_option(enum sequence_option option)
{
	return model.options & option;
}

/* A shortage or a failed call excuses some promises, never "exactly once". */
static inline bool model_faulted(void)
{
	return host_shortage.hits || sp_script.fault.hits;
}

/* run.c */
/* Before any other use of libfabric. */
void model_prepare(void);
void model_run(const struct sequence *sequence);
/* The three parts of that. */
void model_begin(const struct sequence *sequence);
void model_take_steps(const struct sequence *sequence);
void model_end(void);
void model_mark_overdue(void);
void model_advance(uint64_t milliseconds);
/* The network and the readers do all they can now. True if any read. */
bool model_progress(void);

/* site.c */
/* True for 0. Any other result needs an injected fault to explain it. */
bool model_allows(ssize_t ret, const char *call);
#define TRY(call) model_allows(call, #call)
void close_for_sure(void *object);
/* These return NULL if a fault got in the way. */
struct site *site_get(unsigned int index);
struct actor *actor_adopt(struct site *site, unsigned int slot,
			  struct fid_ep *ep);
bool actor_bind(struct actor *actor, unsigned int choice);
void actor_check_counts(struct actor *actor);
/* False if the close failed, and the endpoint is still there. */
bool actor_close(struct actor *actor);
void site_close(struct site *site);

/* op.c */
_Noreturn void op_fail(const struct op *op, const char *complaint);
bool op_receives(const struct op *op);
bool op_tagged(const struct op *op);
bool op_pending(const struct op *op);
uint64_t op_flags(const struct op *op);
struct op *op_create(struct actor *owner, enum op_kind kind, size_t len);
/* The plain call, or with `flags` the one that takes them. */
ssize_t op_post(struct op *op, const uint64_t *flags);
struct op *op_of_buffer(const void *buf);
void op_destroy(struct op *op);
char op_pattern(unsigned int id, size_t offset);

/* judge.c */
/* Returns how many entries there were, or -FI_EAGAIN. */
ssize_t reader_read(struct reader *reader, size_t count);
void reader_read_error(struct reader *reader, struct fi_cq_err_entry *error);
/* Reads as a polling or sleeping application would. True if it got any. */
bool model_read_all(void);
/* One such pass must yield all that had ended before it. */
void model_drain(void);
void model_check_end(void);

#endif
