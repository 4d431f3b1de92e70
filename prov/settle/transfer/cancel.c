/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_cancel. */
#include "transfer/transfer.h"

#include "objects/service.h"
#include "track/claim.h"
#include "track/index.h"

static ssize_t cancel_locked(struct settle_ep *ep, void *context)
{
	struct fid *inner = &ep->track.inner->fid;
	struct settle_op *op;
	ssize_t ret;

	settle_ep_service_locked(ep);
	op = settle_index_find(&ep->track.rq_list, context);
	/* A wr_id that was never issued, so that the answer is the provider's.
	 */
	if (!op)
		return fi_cancel(inner, (void *)SETTLE_WR_ID_SPECIAL);
	ret = fi_cancel(inner, op->kind == SETTLE_CLAIM ?
				       &op->claim->context :
				       (void *)settle_op_wr_id(op));
	if (!ret) {
		settle_index_remove(op->queue, op);
		settle_op_mark(op, SETTLE_OP_CANCELED);
	}
	return ret;
}

ssize_t settle_cancel(struct fid *fid, void *context)
{
	struct settle_ep *ep = settle_to_ep(fid);
	ssize_t ret;

	settle_group_lock(&ep->member);
	ret = cancel_locked(ep, context);
	settle_group_unlock(&ep->member);
	return ret;
}
