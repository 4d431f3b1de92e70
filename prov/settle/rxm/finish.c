/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/finish.h"

#include "rdm/op.h"
#include "rxm/bundle.h"

/* A write with CQ data is not done until its notice has gone too. */
static bool hand_over(struct settle_work *work)
{
	struct settle_work *notice = work->partner;

	if (!notice || work->replay != SETTLE_REPLAY_WRITE)
		return false;
	notice->type = SETTLE_WORK_OPERATION;
	notice->op = work->op;
	notice->op->tx.work = notice;
	work->conn->base.injects--;
	return true;
}

/* After an error, they end with their connection. */
static void finish_operations(struct settle_rdm_op *op, int err)
{
	for (struct settle_rdm_op *next; op; op = next) {
		next = settle_bundle_next(op);
		op->tx.work = NULL;
		if (!err)
			settle_op_succeed(op);
	}
}

void settle_rxm_finish_work(struct settle_work *work, int err)
{
	struct settle_rxm_conn *conn = work->conn;
	enum settle_work_type type = work->type;
	struct settle_rdm_op *op = work->op;
	struct settle_send *send = work->send;
	struct settle_rxm_arrival *arrival = work->arrival;

	if (!err && work->end > conn->written)
		conn->written = work->end;
	conn->base.received +=
		!err && (work->reads || conn->rxm->rdm.quirks->verbs);
	if (type == SETTLE_WORK_INJECT)
		settle_conn_end_inject(&conn->base, work->kind, err);
	else if (type == SETTLE_WORK_OPERATION && op && hand_over(work))
		op = NULL;
	settle_rxm_release_work(conn, work);

	if (type == SETTLE_WORK_OPERATION) {
		finish_operations(op, err);
	} else if (type == SETTLE_WORK_SEND) {
		settle_send_on_work(send, !err);
	} else if (type == SETTLE_WORK_ARRIVAL) {
		settle_rxm_arrival_on_work(arrival, !err);
	} else if (type == SETTLE_WORK_PROBE) {
		conn->probing = false;
	}
}
