/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/teardown.h"

#include "base/log.h"
#include "base/socket.h"
#include "rdm/linger.h"
#include "rdm/resume.h"
#include "rdm/teardown.h"
#include "rxm/arrival.h"
#include "rxm/cm.h"
#include "rxm/replay.h"
#include "rxm/send.h"

void settle_rxm_stop_conn(struct settle_rxm_conn *conn)
{
	struct settle_rxm *rxm = conn->rxm;
	int ret;

	if (conn->base.ending == SETTLE_END_LOST &&
	    settle_socket_timed_out(conn->base.socket))
		conn->base.err = FI_EHOSTUNREACH;
	if (conn->reads && rxm->rdm.quirks->frees_half_read_twice)
		settle_socket_end_half_read(conn->ep, rxm->cq);
	if (conn->base.ending == SETTLE_END_CLOSE && conn->base.was_up)
		settle_conn_socket(&conn->base);
	if (!conn->base.session.lingers)
		settle_linger_start(&conn->base);
	ret = fi_close(&conn->ep->fid);
	/* It may still be using the buffers, so nothing can be reported yet. */
	if (ret) {
		SETTLE_WARN(EP_CTRL, "cannot close a connection: %s\n",
			    fi_strerror(-ret));
		settle_rdm_retry_later(&rxm->rdm);
	} else {
		settle_table_remove(&rxm->conns_by_fid, &conn->by_fid);
		conn->ep = NULL;
	}
	conn->socket_sought = true;
}

static void end_transfers(struct settle_rxm_conn *conn)
{
	struct settle_rxm_arrival *arrival;
	struct settle_work *work;
	struct settle_send *send;

	settle_list_for_each_safe(&conn->works, struct settle_work, work,
				  link) {
		settle_rxm_end_replay(conn, work);
		if (work->type == SETTLE_WORK_INJECT)
			settle_conn_end_inject(&conn->base, work->kind,
					       conn->base.err);
		/* So that a reported buffer is no longer registered. */
		if (work->key_count)
			settle_rxm_release_work(conn, work);
	}
	settle_list_for_each_safe(&conn->sends, struct settle_send, send,
				  link) {
		if (send->inject) {
			settle_tracker_count(&conn->rxm->rdm.ep.track,
					     SETTLE_ATOMIC, conn->base.err);
			conn->base.lost_something = true;
		}
		settle_send_destroy(send, true);
	}
	settle_list_for_each_safe(&conn->base.arrivals,
				  struct settle_rxm_arrival, arrival, base.link)
		settle_rxm_arrival_abort(arrival);
}

void settle_rxm_finish_conn(struct settle_rxm_conn *conn)
{
	uint64_t failed =
		settle_tracker_counts(&conn->rxm->rdm.ep.track).failed;

	if (settle_resume_suspend(&conn->base)) {
		settle_replay_suspend(conn);
		return;
	}
	end_transfers(conn);
	settle_teardown_report(&conn->base,
			       conn->kept.sent != conn->kept.acknowledged,
			       conn->kept.sent != conn->kept.resent, failed);
	settle_rxm_free_conn(conn);
}
