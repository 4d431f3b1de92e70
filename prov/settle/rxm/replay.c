/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/replay.h"

#include "rxm/cancel.h"
#include "rxm/finish.h"
#include "rxm/rma.h"

/* Of packets whose own works have completed, so many are posted at a time. */
#define MOST_CARRIERS 64
/* A transfer that leads into so many breaks is taken to be their cause. */
#define MOST_SUSPICIONS 250

static struct settle_work *first_replay(const struct settle_rxm_conn *conn)
{
	return settle_list_empty(&conn->replays) ?
		       NULL :
		       settle_list_first(&conn->replays, struct settle_work,
					 task.link);
}

/* As an inject, which is what the application takes it for. */
static struct settle_work *take_carrier(struct settle_rxm_conn *conn)
{
	struct settle_work *work;

	if (conn->transmits - conn->replay_count >= MOST_CARRIERS &&
	    conn->posted != conn->written)
		return NULL;
	work = settle_rxm_take_work(conn, SETTLE_WORK_INJECT);
	if (work) {
		work->kind = SETTLE_KINDS;
		work->flags = 0;
	}
	return work;
}

/* `own` is the packet's work, unless that has completed. */
static bool resend_packet(struct settle_rxm_conn *conn, struct settle_work *own)
{
	const struct settle_header *packet = settle_kept_next(&conn->kept);
	size_t payload = settle_packet_payload(packet);
	struct settle_work *work = own ? own : take_carrier(conn);
	ssize_t ret;

	if (!work)
		return false;
	memcpy(work->packet, packet, sizeof(*packet) + payload);
	ret = settle_rxm_resend(conn, work, payload);
	if (ret && !own)
		settle_rxm_release_work(conn, work);
	if (ret) {
		settle_rxm_note_refusal(conn, ret);
		return false;
	}
	settle_rxm_end_replay(conn, work);
	settle_kept_advance(&conn->kept);
	return true;
}

static bool resend(struct settle_rxm_conn *conn,
		   struct settle_task *task settle_unused)
{
	for (;;) {
		struct settle_work *work = first_replay(conn);
		bool is_packet = work && work->replay == SETTLE_REPLAY_PACKET;
		uint32_t resent = conn->kept.resent;

		if (work && !is_packet &&
		    !settle_is_after(work->number, resent)) {
			if (!settle_rma_repeat(conn, work))
				return false;
		} else if (resent == conn->kept.sent) {
			return true;
		} else if (!resend_packet(conn,
					  is_packet && work->number ==
								  resent + 1 ?
						  work :
						  NULL)) {
			return false;
		}
	}
}

static void restart_step(struct settle_rxm_conn *conn, struct settle_work *work,
			 bool suspect)
{
	struct settle_rxm_arrival *arrival = work->arrival;
	struct settle_send *send = work->send;
	bool sends = work->type == SETTLE_WORK_SEND;

	settle_rxm_release_work(conn, work);
	if (sends)
		settle_send_restart(send, suspect && ++send->suspicions >=
							     MOST_SUSPICIONS);
	else
		settle_rxm_arrival_restart(arrival,
					   suspect && ++arrival->suspicions >=
							      MOST_SUSPICIONS);
}

static void set_aside(struct settle_rxm_conn *conn, struct settle_work *work)
{
	settle_rxm_unpost(conn, work);
	if (!work->replaying)
		conn->replay_count++;
	work->replaying = true;
	settle_list_append(&conn->replays, &work->task.link);
}

static void suspend_rma(struct settle_rxm_conn *conn, struct settle_work *work,
			bool suspect)
{
	if (work->type == SETTLE_WORK_SEND ||
	    work->type == SETTLE_WORK_ARRIVAL) {
		restart_step(conn, work, suspect);
		return;
	}
	if (suspect && ++work->suspicions >= MOST_SUSPICIONS && !work->err) {
		work->err = FI_EIO;
		work->prov_errno = -FI_EIO;
	}
	if (work->err)
		settle_rma_fail(conn, work);
	else
		set_aside(conn, work);
}

/* The list of works is in the order of their first posts, but for carriers. */
static void sort_works(struct settle_rxm_conn *conn)
{
	struct settle_work *work;
	bool suspect = true;

	settle_list_init(&conn->replays);
	settle_list_for_each_safe(&conn->works, struct settle_work, work,
				  link) {
		if (work->replaying) {
			settle_list_append(&conn->replays, &work->task.link);
		} else if (work->replay > SETTLE_REPLAY_PACKET) {
			suspend_rma(conn, work, suspect);
			suspect = false;
		} else if (work->replay && !settle_work_is_carrier(work)) {
			set_aside(conn, work);
		} else if (!settle_work_is_queued(work)) {
			settle_rxm_release_work(conn, work);
		}
	}
}

void settle_replay_suspend(struct settle_rxm_conn *conn)
{
	struct settle_send *send;

	conn->replay_task.run = resend;
	settle_list_remove(&conn->replay_task.link);
	settle_list_append(conn->tasks.next, &conn->replay_task.link);
	sort_works(conn);
	settle_list_for_each(&conn->sends, struct settle_send, send, link)
		send->received_before = 0;
	if (conn->base.has_aborts)
		settle_cancel_aborting(conn);
}

/* A packet that has arrived proves that the writes before it have landed. */
bool settle_replay_rewind(struct settle_rxm_conn *conn, uint32_t number)
{
	struct settle_work *work;

	if (!settle_kept_rewind(&conn->kept, &conn->rxm->works, number))
		return false;
	settle_list_for_each_safe(&conn->replays, struct settle_work, work,
				  task.link) {
		if (work->replay == SETTLE_REPLAY_READ ||
		    settle_is_after(work->number + (work->replay ==
						    SETTLE_REPLAY_WRITE),
				    number))
			continue;
		settle_rxm_end_replay(conn, work);
		settle_rxm_finish_work(work, 0);
	}
	return true;
}
