/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/claim.h"

#include <stdlib.h>

#include "base/log.h"

static struct settle_claim *take_claimed(struct settle_wrap_ep *wrap,
					 const void *context)
{
	struct settle_table_link *link =
		settle_table_find(&wrap->claimed, (uintptr_t)context);
	struct settle_claim *claim;

	if (!link)
		return NULL;
	claim = settle_container(link, struct settle_claim, by_context);
	settle_table_remove(&wrap->claimed, link);
	settle_list_remove(&claim->link);
	return claim;
}

int settle_claim_begin(struct settle_op *op, uint64_t flags)
{
	struct settle_claim *claim;

	if (!op->queue->backlog)
		return -FI_ENOCQ;
	if (flags & FI_PEEK) {
		claim = calloc(1, sizeof(*claim));
		if (!claim)
			return -FI_EAGAIN;
	} else {
		claim = take_claimed(settle_wrap_ep_of(op), op->context);
		if (!claim) {
			SETTLE_WARN(EP_DATA, "no completed FI_PEEK | FI_CLAIM "
					     "has this claim's context\n");
			return -FI_EINVAL;
		}
	}
	claim->op = op;
	claim->reserves = (flags & (FI_PEEK | FI_DISCARD)) == FI_PEEK;
	settle_list_append(&settle_wrap_cq_of(op->queue->backlog)->claims,
			   &claim->link);
	op->claim = claim;
	return 0;
}

static void detach(struct settle_op *op, bool keep)
{
	struct settle_wrap_ep *wrap = settle_wrap_ep_of(op);
	struct settle_claim *claim = op->claim;

	settle_list_remove(&claim->link);
	if (!keep) {
		free(claim);
		return;
	}
	settle_list_append(&wrap->claims, &claim->link);
	settle_table_insert(&wrap->claimed, &claim->by_context,
			    (uintptr_t)op->context);
}

void settle_claim_undo(struct settle_op *op, uint64_t flags)
{
	detach(op, !(flags & FI_PEEK));
}

void settle_claim_end(struct settle_op *op, bool success)
{
	detach(op, success && op->claim->reserves);
}

struct settle_op *settle_claim_find(struct settle_wrap_cq *cq,
				    const void *context)
{
	struct settle_claim *claim;

	settle_list_for_each(&cq->claims, struct settle_claim, claim, link) {
		if (&claim->context == context)
			return claim->op;
	}
	return NULL;
}

void settle_claim_forget_all(struct settle_wrap_ep *wrap)
{
	struct settle_claim *claim;

	settle_list_for_each_safe(&wrap->claims, struct settle_claim, claim,
				  link)
		free(claim);
	settle_table_destroy(&wrap->claimed);
}
