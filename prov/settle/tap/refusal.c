/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A peer that keeps refusing connections. rxm starts a new attempt on every
 * post, and passes on the result of fi_connect, so that is where we say no.
 */
#include "tap/state.h"

#include "base/log.h"
#include "base/settings.h"

/* After this long without an attempt, the peer may be back for all we know. */
#define REFUSAL_IS_NEWS_FOR 5000
/* Longer than two simultaneous connects take to sort themselves out. */
#define ALREADY_IS_STALE_AFTER 2000

static int rxm_reject_reason(const struct fi_eq_err_entry *error)
{
	const uint8_t *data = error->err_data;

	if (error->err != FI_ECONNREFUSED || !data ||
	    error->err_data_size < 2 || data[0] != SETTLE_RXM_CM_VERSION)
		return -1;
	return data[1];
}

/* A busy peer is slow to answer, or lets its backlog overflow: no refusal. */
static int refusal_code(const struct settle_conn *conn,
			const struct fi_eq_err_entry *error)
{
	int reason = rxm_reject_reason(error);

	if (error->err != FI_ECONNREFUSED)
		return conn->peer->lost || error->err == FI_EHOSTUNREACH ?
			       FI_EHOSTUNREACH :
			       0;
	if (reason >= 0)
		return reason == SETTLE_RXM_REJECT_ALREADY ? 0 :
							     FI_ECONNREFUSED;
	if (conn->tap->quirks->verbs && !conn->peer->lost &&
	    abs(error->prov_errno) == SETTLE_VERBS_REJECTED_BY_PEER)
		return 0;
	return FI_ECONNREFUSED;
}

void settle_refusal_note_locked(struct settle_conn *conn,
				const struct fi_eq_err_entry *error)
{
	struct settle_peer *peer = conn->peer;
	int code = refusal_code(conn, error);
	uint64_t patience = peer->was_up ?
				    settle_settings()->reconnect_timeout :
				    settle_settings()->connect_timeout;
	uint64_t now = settle_now();

	peer->last_attempt = now;
	if (rxm_reject_reason(error) != SETTLE_RXM_REJECT_ALREADY)
		peer->already_since = 0;
	else if (peer->was_up && !peer->already_since)
		peer->already_since = now;
	if (!code) {
		peer->refused_since = 0;
		return;
	}
	if (!peer->refused_since)
		peer->refused_since = now;
	if (now >= settle_after(peer->refused_since, patience))
		peer->verdict = code;
}

int settle_refusal_check_locked(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;
	uint64_t now = settle_now();
	int verdict = peer->verdict;

	peer->verdict = 0;
	if (now > peer->last_attempt + REFUSAL_IS_NEWS_FOR) {
		peer->refused_since = 0;
		verdict = 0;
	}
	if (!verdict) {
		peer->last_attempt = now;
		return 0;
	}
	SETTLE_INFO(EP_CTRL, "a peer keeps refusing connections\n");
	settle_peer_set_lost_locked(conn->tap, peer,
				    verdict == FI_EHOSTUNREACH ? verdict :
								 FI_ECONNRESET);
	settle_peer_harm_locked(conn->tap, peer);
	return -verdict;
}

/*
 * A stock peer that missed our disconnect in an outage answers "already
 * connected" for ever. It gives that connection up for a restarted process.
 */
bool settle_refusal_needs_restart_locked(struct settle_peer *peer)
{
	if (!peer->already_since ||
	    settle_now() < peer->already_since + ALREADY_IS_STALE_AFTER)
		return false;
	peer->already_since = 0;
	return true;
}
