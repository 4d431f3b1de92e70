/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/progress.h"

#include "rdm/burst.h"
#include "rdm/crash.h"
#include "rdm/exit.h"
#include "rdm/rehearsal.h"
#include "rdm/resume.h"
#include "rxm/cm.h"
#include "rxm/completion.h"
#include "rxm/teardown.h"

#define TRYWAIT_ROUNDS 4

static void flush_blocked(struct settle_rxm *rxm)
{
	struct settle_rxm_conn *conn;

	settle_list_for_each_safe(&rxm->blocked, struct settle_rxm_conn, conn,
				  blocked_link)
		settle_rxm_flush(conn);
}

/* False if some completions have to wait for memory. */
static bool drain(struct settle_rxm *rxm)
{
	settle_completions_drain(rxm);
	return !settle_completions_stalled(rxm) || rxm->rdm.closing;
}

/*
 * Destroying a queue pair can purge its unread completions, so a drain comes
 * between the news of its end and its close.
 * verbs follows the events of a closed endpoint when it closes the next one.
 */
static void close_broken(struct settle_rxm *rxm)
{
	struct settle_rxm_conn *conn;

	settle_rxm_read_events(rxm);
	if (!drain(rxm))
		return;
	settle_list_for_each(&rxm->rdm.broken, struct settle_rxm_conn, conn,
			     base.broken_link) {
		if (conn->ep)
			settle_rxm_stop_conn(conn);
		if (!rxm->rdm.quirks->verbs)
			continue;
		settle_rxm_read_events(rxm);
		if (!drain(rxm))
			break;
	}
	settle_rxm_read_events(rxm);
	settle_completions_drain(rxm);
	settle_list_for_each_safe(&rxm->rdm.broken, struct settle_rxm_conn,
				  conn, base.broken_link) {
		if (!conn->ep)
			settle_rxm_finish_conn(conn);
	}
}

static void update_connections(struct settle_rxm *rxm)
{
	/* The second round answers the requests that waited for a close. */
	for (int round = 0; round < 2; round++) {
		if (!settle_list_empty(&rxm->rdm.broken))
			close_broken(rxm);
		settle_rxm_answer_requests(rxm);
	}
	settle_crash_exit_if_due(&rxm->rdm);
	/* A drain may have brought others what they were waiting for. */
	flush_blocked(rxm);
	if (!settle_list_empty(&rxm->rdm.interrupted) && !rxm->rdm.closing)
		settle_resume_run(&rxm->rdm, settle_now());
	if (!settle_list_empty(&rxm->rdm.broken))
		settle_rdm_retry_later(&rxm->rdm);
}

static bool events_are_due(struct settle_rxm *rxm)
{
	uint64_t now = rxm->rdm.status.last_call;

	if (rxm->rdm.handshakes)
		return true;
	if (now < rxm->next_events)
		return false;
	rxm->next_events = now + rxm->rdm.config->event_interval;
	return true;
}

void settle_rxm_progress(struct settle_rdm *rdm)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);

	settle_assert_locked(&rxm->rdm.ep.member);
	if (settle_unlikely(!rxm->rdm.ep.enabled))
		return;
	if (settle_unlikely(rxm->rdm.needs_retry)) {
		rxm->rdm.needs_retry = false;
		settle_fill_shared_receives(rxm);
		settle_exit_undo(rdm);
	}
	settle_bursts_end(rdm);
	settle_rehearsal_check(rdm);
	settle_completions_read(rxm);
	if (!settle_list_empty(&rxm->blocked))
		flush_blocked(rxm);
	if (events_are_due(rxm))
		settle_rxm_read_events(rxm);
	if (settle_unlikely(!settle_list_empty(&rxm->rdm.broken) ||
			    !settle_list_empty(&rxm->requests)))
		update_connections(rxm);
}

void settle_rxm_collect(struct settle_rdm *rdm)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);

	if (!rxm->rdm.ep.enabled)
		return;
	settle_completions_drain(rxm);
	rxm->next_events = 0;
	settle_rxm_progress(&rxm->rdm);
}

int settle_rxm_trywait(struct settle_rdm *rdm)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);
	int ret = 0;

	for (int round = 0; rxm->rdm.ep.enabled && round < TRYWAIT_ROUNDS;
	     round++) {
		struct fid *queues[] = { &rxm->cq->fid, &rxm->eq->fid };

		rxm->next_events = 0;
		settle_rxm_progress(&rxm->rdm);
		ret = fi_trywait(rxm->rdm.domain->core_fabric, queues, 2);
		if (ret == SETTLE_TCP_SOCKET_GONE)
			ret = -FI_EAGAIN;
		if (ret != -FI_EAGAIN)
			break;
	}
	return ret;
}
