/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The exactly-once ledger. Each post is entered with ft_expect(), each CQ entry
 * with ft_ledger_record(). An unknown, repeated or mislabelled completion
 * fails at once; a missing one fails in ft_await() or ft_ledger_verify().
 */
#ifndef FT_LEDGER_H
#define FT_LEDGER_H

#include <pthread.h>
#include <stdbool.h>

#include <rdma/fi_eq.h>

struct ft_op {
	struct fi_context2 scratch;
	/* The op itself, unless the test sets another before it posts. */
	void *context;
	uint64_t flags; /* all must be in the completion */
	uint64_t tag;
	bool silent; /* set by the test: a success must not be reported */

	bool done;
	size_t entries;	 /* above 1 only for a multi-receive buffer */
	size_t received; /* the sum of their lengths */
	size_t position; /* 1 for the first operation to end, and so on */
	struct fi_cq_err_entry result; /* the last entry; err is 0 on success */
	fi_addr_t source;
};

struct ft_ledger {
	pthread_mutex_t lock;
	struct ft_op *ops; /* in posting order; they never move */
	size_t posted;
	_Atomic size_t returned;
	bool lenient; /* only count: do not check flags and tags */
};

void ft_ledger_init(struct ft_ledger *ledger);
void ft_ledger_free(struct ft_ledger *ledger);

struct ft_op *ft_expect(struct ft_ledger *ledger, uint64_t flags, uint64_t tag);
/* Takes back the latest ft_expect(), whose post was refused. */
void ft_retract(struct ft_ledger *ledger, struct ft_op *op);

/* format says which fields of a successful entry mean something. */
struct ft_op *ft_ledger_record(struct ft_ledger *ledger,
			       const struct fi_cq_err_entry *entry,
			       enum fi_cq_format format);

/* Operations that still owe a completion; silent ones do not. */
size_t ft_ledger_pending(const struct ft_ledger *ledger);
/* Operations that ended with this positive error code, or 0. */
size_t ft_ledger_count(const struct ft_ledger *ledger, int err);
void ft_ledger_verify(const struct ft_ledger *ledger);
/* In each direction, cancels came oldest first and behind all successes. */
void ft_ledger_verify_order(const struct ft_ledger *ledger);

bool ft_is_receive(const struct ft_op *op);

#endif
