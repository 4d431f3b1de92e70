/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/progress.h"

#include "rdm/cm.h"
#include "rdm/completion.h"
#include "rdm/teardown.h"

/* So many batches may pass without a look at the clock. */
#define BUSY_BATCHES 8
#define TRYWAIT_ROUNDS 4

static void flush_blocked(struct settle_rdm *rdm)
{
	struct settle_conn *conn;

	settle_list_for_each_safe(&rdm->blocked, struct settle_conn, conn,
				  blocked_link)
		settle_conn_flush(conn);
}

/* False if some completions have to wait for memory. */
static bool drain(struct settle_rdm *rdm)
{
	settle_completions_drain(rdm);
	return !settle_completions_stalled(rdm) || rdm->closing;
}

/*
 * Destroying a queue pair can purge its unread completions, so a drain comes
 * between the news of its end and its close.
 * verbs follows the events of a closed endpoint when it closes the next one.
 */
static void close_broken(struct settle_rdm *rdm)
{
	struct settle_conn *conn;

	settle_cm_read_events(rdm);
	if (!drain(rdm))
		return;
	settle_list_for_each(&rdm->broken, struct settle_conn, conn,
			     broken_link) {
		if (conn->ep)
			settle_teardown_stop(conn);
		if (!rdm->quirks->verbs)
			continue;
		settle_cm_read_events(rdm);
		if (!drain(rdm))
			break;
	}
	settle_cm_read_events(rdm);
	settle_completions_drain(rdm);
	settle_list_for_each_safe(&rdm->broken, struct settle_conn, conn,
				  broken_link) {
		if (!conn->ep)
			settle_teardown_finish(conn);
	}
}

static void update_connections(struct settle_rdm *rdm)
{
	/* The second round answers the requests that waited for a close. */
	for (int round = 0; round < 2; round++) {
		if (!settle_list_empty(&rdm->broken))
			close_broken(rdm);
		settle_cm_answer_requests(rdm);
	}
	if (!settle_list_empty(&rdm->broken))
		settle_rdm_retry_later(rdm);
}

static bool events_are_due(struct settle_rdm *rdm, bool busy)
{
	uint64_t now;

	if (rdm->handshakes)
		return true;
	if (busy && rdm->next_events && rdm->batch_number % BUSY_BATCHES)
		return false;
	now = settle_now();
	if (now < rdm->next_events)
		return false;
	rdm->next_events = now + rdm->config->event_interval;
	return true;
}

void settle_rdm_progress(struct settle_rdm *rdm)
{
	bool busy;

	settle_assert_locked(&rdm->ep.member);
	if (settle_unlikely(!rdm->ep.enabled))
		return;
	if (settle_unlikely(rdm->needs_retry)) {
		rdm->needs_retry = false;
		settle_fill_shared_receives(rdm);
	}
	busy = settle_completions_read(rdm);
	if (!settle_list_empty(&rdm->blocked))
		flush_blocked(rdm);
	if (events_are_due(rdm, busy))
		settle_cm_read_events(rdm);
	if (settle_unlikely(!settle_list_empty(&rdm->broken) ||
			    !settle_list_empty(&rdm->requests)))
		update_connections(rdm);
}

void settle_rdm_collect(struct settle_rdm *rdm)
{
	if (!rdm->ep.enabled)
		return;
	settle_completions_drain(rdm);
	rdm->next_events = 0;
	settle_rdm_progress(rdm);
}

int settle_rdm_trywait(struct settle_rdm *rdm)
{
	int ret = 0;

	for (int round = 0; rdm->ep.enabled && round < TRYWAIT_ROUNDS;
	     round++) {
		struct fid *queues[] = { &rdm->cq->fid, &rdm->eq->fid };

		rdm->next_events = 0;
		settle_rdm_progress(rdm);
		ret = fi_trywait(rdm->domain->core_fabric, queues, 2);
		if (ret == SETTLE_TCP_SOCKET_GONE)
			ret = -FI_EAGAIN;
		if (ret != -FI_EAGAIN)
			break;
	}
	return ret;
}
