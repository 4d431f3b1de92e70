/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * FI_CLAIM and FI_DISCARD. The lower provider writes into their context, and
 * expects the peek's context again with the claim. So these get a real struct
 * in place of a wr_id, and the user's own context is still never touched.
 */
#ifndef SETTLE_WRAP_CLAIM_H
#define SETTLE_WRAP_CLAIM_H

#include "wrap/wrap.h"

struct settle_claim {
	struct fi_context2 context;
	/* On the CQ's list while pending, else on the endpoint's. */
	struct settle_list link;
	struct settle_table_link by_context;
	struct settle_op *op;
	/* The operation leaves a message claimed if it succeeds. */
	bool reserves;
};

/* Sets op->claim. The flags are those of the call. */
int settle_claim_begin(struct settle_op *op, uint64_t flags);
/* The lower provider refused the post. */
void settle_claim_undo(struct settle_op *op, uint64_t flags);
void settle_claim_end(struct settle_op *op, bool success);

/* The pending operation that went down with this context, or NULL. */
struct settle_op *settle_claim_find(struct settle_wrap_cq *cq,
				    const void *context);
void settle_claim_forget_all(struct settle_wrap_ep *wrap);

#endif
