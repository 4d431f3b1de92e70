/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Asking a quiet peer's host whether it is there. On verbs its adapter answers
 * an empty write, so a busy or stopped process passes. Over tcp nothing is
 * sent: one byte makes a closed peer's kernel discard what it has yet to send.
 */
#include "tap/state.h"

#include "base/settings.h"

bool settle_probe_send_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;

	if (!tap->quirks->verbs) {
		conn->probing_silence = false;
		return false;
	}
	if (tap->real_rma_ops->write(conn->ep, NULL, 0, NULL, 0, 0, 0, conn))
		return false;
	if (!conn->probes_out++)
		settle_marker_add_locked(tap, &conn->probe, SETTLE_IS_PROBE,
					 conn);
	tap->in_flight++;
	return true;
}

void settle_probe_done_locked(struct settle_marker *marker,
			      const struct settle_core_entry *result)
{
	struct settle_conn *conn =
		settle_container(marker, struct settle_conn, probe);
	struct settle_tap *tap = conn->tap;
	int err = settle_core_error(tap, result);

	tap->in_flight--;
	if (!--conn->probes_out)
		settle_table_remove(&tap->markers, &marker->link);
	if (!conn->ep) {
		settle_probe_release_locked(conn);
		return;
	}
	/* verbs hides the failure of an inject that went before the probe. */
	if (conn->probing_silence && conn->state == SETTLE_CONN_UP)
		err = FI_EHOSTUNREACH;
	conn->probing_silence = false;
	if (result->err)
		settle_teardown_begin_locked(conn, err);
	else if (conn->state == SETTLE_CONN_UP)
		settle_peer_connected_locked(conn);
}

/* rxm must never see a context of ours, so a probe keeps it allocated. */
void settle_probe_release_locked(struct settle_conn *conn)
{
	conn->ep = NULL;
	settle_list_remove(&conn->work_link);
	if (conn->probes_out)
		settle_list_append(&conn->tap->closed_conns, &conn->work_link);
	else
		free(conn);
}

void settle_probe_destroy(struct settle_tap *tap)
{
	struct settle_conn *conn;

	settle_list_for_each_safe(&tap->closed_conns, struct settle_conn, conn,
				  work_link)
		free(conn);
}

uint64_t settle_probe_if_quiet_locked(struct settle_conn *conn, uint64_t since,
				      uint64_t now)
{
	uint64_t interval = settle_settings()->keepalive;
	uint64_t due = settle_after(
		since > conn->last_probe ? since : conn->last_probe, interval);

	if (conn->state != SETTLE_CONN_UP)
		return settle_after(now, interval);
	if (now < due)
		return due;
	conn->last_probe = now;
	if (!conn->probes_out) {
		conn->probing_silence = true;
		settle_conn_wish_locked(conn, &conn->wants_probe);
	}
	return settle_after(now, interval);
}

uint64_t settle_tap_keep_alive(struct settle_tap *tap, uint64_t now)
{
	/* A message can begin to arrive without our being told. */
	uint64_t next = settle_after(now, settle_settings()->keepalive);
	struct settle_conn *conn;

	settle_lock(&tap->lock);
	settle_list_for_each(&tap->expecting, struct settle_conn, conn,
			     quiet_link) {
		if (conn->stirred)
			conn->quiet_since = now;
		conn->stirred = false;
		next = settle_earlier(next,
				      settle_probe_if_quiet_locked(
					      conn, conn->quiet_since, now));
	}
	settle_unlock(&tap->lock);
	return next;
}
