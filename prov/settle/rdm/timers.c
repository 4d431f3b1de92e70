/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/timers.h"

#include "rdm/cm.h"
#include "rdm/crash.h"
#include "rdm/keepalive.h"
#include "rdm/linger.h"
#include "rdm/resume.h"
#include "rdm/notes.h"

#define RETRY_INTERVAL 10
#define LINGER_INTERVAL 100

static uint64_t look_at(struct settle_conn *conn)
{
	uint64_t delay = conn->rdm->protocol->look(conn);

	if (delay == SETTLE_NEVER)
		settle_list_remove(&conn->watch_link);
	return delay;
}

static uint64_t look_at_watched(struct settle_rdm *rdm, uint64_t now)
{
	uint64_t next = SETTLE_NEVER;
	struct settle_conn *conn;

	settle_list_for_each_safe(&rdm->watched, struct settle_conn, conn,
				  watch_link) {
		if (now >= conn->next_look)
			conn->next_look = settle_after(now, look_at(conn));
		next = settle_earlier(next, conn->next_look);
	}
	return next;
}

/* Only a refusal shows that a lost peer is still gone. */
static uint64_t reconnect_suspects(struct settle_rdm *rdm, uint64_t now)
{
	while (!settle_list_empty(&rdm->suspects)) {
		struct settle_peer *peer = settle_list_first(
			&rdm->suspects, struct settle_peer, suspect_link);

		if (now < peer->reconnect_time)
			return peer->reconnect_time;
		if (settle_list_empty(&peer->receives)) {
			settle_peer_clear_suspicion(rdm, peer);
			continue;
		}
		peer->reconnecting = true;
		peer->reconnect_time = now + SETTLE_RECONNECT_DELAY;
		settle_list_move(&rdm->suspects, &peer->suspect_link);
		settle_peer_hold(peer);
		if (!peer->conn)
			settle_cm_connect(rdm, peer, false);
		settle_peer_put(rdm, peer);
	}
	return SETTLE_NEVER;
}

uint64_t settle_rdm_run_timers(struct settle_ep *ep, uint64_t now)
{
	struct settle_rdm *rdm = settle_to_rdm(ep);
	uint64_t next;

	if (!rdm->ep.enabled)
		return SETTLE_NEVER;
	rdm->retry_scheduled = true;
	settle_notes_catch_up(rdm);
	if (!settle_list_empty(&rdm->watched))
		rdm->protocol->collect(rdm);
	next = look_at_watched(rdm, now);
	next = settle_earlier(next, reconnect_suspects(rdm, now));
	next = settle_earlier(next, settle_keepalive_run(rdm, now));
	next = settle_earlier(next, settle_resume_run(rdm, now));
	settle_crash_exit_if_due(rdm);
	if (settle_linger_run(rdm))
		next = settle_earlier(next, now + LINGER_INTERVAL);
	if (rdm->needs_retry || !settle_list_empty(&rdm->broken))
		rdm->protocol->progress(rdm);
	rdm->retry_scheduled = rdm->needs_retry;
	return rdm->needs_retry ? settle_earlier(next, now + RETRY_INTERVAL) :
				  next;
}
