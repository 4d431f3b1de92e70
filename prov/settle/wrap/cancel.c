/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/cancel.h"

#include "track/complete.h"
#include "wrap/claim.h"
#include "wrap/complete.h"
#include "wrap/inner_cq.h"
#include "wrap/multi.h"
#include "wrap/rxm.h"

/* A multi-receive buffer cannot be withdrawn while a message is landing. */
#define RETRY_INTERVAL 10

static int withdraw(struct settle_ep *ep, struct settle_op *op)
{
	struct settle_backlog *backlog = op->queue->backlog;
	void *context = op->kind == SETTLE_CLAIM ? &op->claim->context :
						   (void *)settle_op_wr_id(op);
	int ret;

	if (!settle_rxm_can_cancel(op))
		return -FI_ENOSYS;
	ret = (int)fi_cancel(&ep->inner->fid, context);
	/*
	 * Its entry is in the inner queue, where a sleeper may not notice it.
	 */
	if (!ret && backlog)
		backlog->notify(backlog);
	return ret;
}

/* On MSG, one that the provider will not give back ends with the connection. */
int settle_wrap_cancel_receive(struct settle_ep *ep, struct settle_op *op)
{
	int ret = withdraw(ep, op);

	if (ret && ret != -FI_EAGAIN && ep->type != FI_EP_MSG)
		return ret;
	settle_stamped_cancel(&op->queue->stamped, op);
	if (ret || op->kind == SETTLE_MULTI_RECV)
		settle_grace_begin(&op->queue->stamped, op, settle_now());
	return 0;
}

static void retry(struct settle_ep *ep, struct settle_op *op)
{
	struct settle_backlog *backlog = op->queue->backlog;
	uint64_t wr_id = settle_op_wr_id(op);

	withdraw(ep, op);
	settle_inner_drain(backlog, NULL);
	if (!settle_pool_find(backlog->pool, wr_id) ||
	    op->kind != SETTLE_MULTI_RECV || !settle_multi_can_release(op))
		return;
	/* The last slice may have landed since then. */
	settle_inner_drain(backlog, NULL);
	if (!settle_pool_find(backlog->pool, wr_id))
		return;
	settle_wrap_release(op, true);
	settle_complete_error(op, FI_ECANCELED);
}

uint64_t settle_wrap_retry_cancels(struct settle_ep *ep, uint64_t now)
{
	struct settle_queue *queue = &ep->track.rq_list;
	uint32_t round = ++settle_to_wrap_ep(ep)->retry_round;
	struct settle_op *op;

	/* Each goes to the back, stamped so that it gets one turn. */
	while (queue->backlog && (op = settle_grace_first(&queue->stamped)) &&
	       op->cancel_stamp != round) {
		settle_grace_end(&queue->stamped, op);
		settle_grace_begin(&queue->stamped, op, round);
		retry(ep, op);
	}
	return settle_grace_first(&queue->stamped) ? now + RETRY_INTERVAL :
						     SETTLE_NEVER;
}
