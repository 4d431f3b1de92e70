/* SPDX-License-Identifier: BSD-2-Clause */
/* The core event queue, as rxm reads it. */
#include "tap/state.h"

#include <poll.h>
#include <unistd.h>

#include "base/patch.h"

/* Peers that retry could otherwise keep a close going for ever. */
#define MOST_EVENTS_AT_CLOSE 4096

static struct settle_tap *to_tap(struct fid_eq *eq)
{
	return settle_container(eq->ops, struct settle_tap, eq_ops);
}

static bool is_established(const struct settle_conn *conn)
{
	return conn && conn->state >= SETTLE_CONN_ACCEPTING;
}

static bool parse_request(struct settle_tap *tap,
			  const struct fi_eq_cm_entry *entry, size_t size)
{
	struct settle_rxm_connect data;

	tap->request.known = false;
	if (size < sizeof(*entry) + sizeof(data) || !entry->info)
		return false;
	memcpy(&data, entry->data, sizeof(data));
	if (!settle_rxm_connect_known(&data) ||
	    !settle_name_from(&tap->request.name, entry->info->dest_addr))
		return false;
	/*
	 * It comes from a passing port, and names the one that it listens on.
	 */
	tap->request.name.port = data.port;
	tap->request.pid = (uint32_t)(data.id >> 32);
	tap->request.eager_limit = data.eager_limit;
	tap->request.known = true;
	return true;
}

/*
 * rxm would close a restarted peer's old connection on the spot. True while
 * that connection has yet to be torn down our way.
 */
static bool request_must_wait_locked(struct settle_tap *tap)
{
	struct settle_peer *peer =
		settle_peer_find_locked(tap, &tap->request.name);
	struct settle_conn *conn;
	bool wait = false;

	if (!peer)
		return false;
	settle_list_for_each(&peer->conns, struct settle_conn, conn,
			     peer_link) {
		if (!is_established(conn))
			continue;
		if (conn->remote_pid != tap->request.pid) {
			conn->peer_closed = true;
			settle_teardown_begin_locked(conn, FI_ECONNRESET);
		} else if (conn->state == SETTLE_CONN_UP) {
			/*
			 * It may have given this one up in an outage, or
			 * rebooted with the same process id.
			 */
			conn->probing_silence |= !tap->quirks->verbs;
			settle_conn_wish_locked(conn, &conn->wants_probe);
		}
		wait |= settle_conn_dying(conn);
	}
	return wait;
}

static void note_connected_locked(struct settle_conn *conn,
				  const struct fi_eq_cm_entry *entry,
				  size_t size)
{
	struct settle_rxm_accept data;

	if (conn->state == SETTLE_CONN_CONNECTING &&
	    size >= sizeof(*entry) + sizeof(data)) {
		memcpy(&data, entry->data, sizeof(data));
		conn->remote_pid = (uint32_t)(data.id >> 32);
	}
	conn->state = SETTLE_CONN_UP;
	settle_peer_connected_locked(conn);
}

/* False if rxm is not to see the event, or not yet. */
static bool inspect_event_locked(struct settle_tap *tap, uint32_t event,
				 struct fi_eq_cm_entry *entry, size_t size)
{
	struct settle_conn *conn;

	if (event == FI_CONNREQ) {
		if (!parse_request(tap, entry, size) || tap->stopping ||
		    !request_must_wait_locked(tap))
			return true;
		tap->request.held = true;
		tap->request.size =
			settle_min(size, sizeof(tap->request.event));
		memcpy(tap->request.event, entry, tap->request.size);
		return false;
	}
	if (event == FI_NOTIFY)
		return !settle_stale_is_fence_locked(tap, entry->fid);
	if (event != FI_CONNECTED && event != FI_SHUTDOWN)
		return true;
	conn = settle_stale_filter_locked(tap, entry->fid);
	if (!conn)
		return false;
	if (!conn->peer)
		return true;
	if (settle_conn_dying(conn))
		return false;
	if (event == FI_CONNECTED) {
		note_connected_locked(conn, entry, size);
		return true;
	}
	if (!is_established(conn))
		return true;
	conn->peer_closed = conn->heard_shutdown = true;
	settle_teardown_begin_locked(conn, FI_ECONNRESET);
	return false;
}

static void inspect_error_locked(struct settle_tap *tap)
{
	struct fi_eq_err_entry *error = &tap->event_error;
	struct settle_conn *conn;

	memset(error, 0, sizeof(*error));
	if (tap->real_eq_ops->readerr(tap->eq, error, 0) <= 0)
		return;
	conn = settle_conn_from(error->fid);
	if (is_established(conn)) {
		settle_teardown_begin_locked(conn, FI_ECONNRESET);
		return;
	}
	if (conn && conn->peer)
		settle_refusal_note_locked(conn, error);
	tap->has_event_error = true;
}

static ssize_t held_back_locked(struct settle_tap *tap, uint32_t *event,
				struct fi_eq_cm_entry *entry, size_t len)
{
	struct settle_conn *conn = settle_teardown_ready_locked(tap);

	if (conn) {
		conn->state = SETTLE_CONN_CLOSING;
		*event = FI_SHUTDOWN;
		*entry = (struct fi_eq_cm_entry){ .fid = &conn->ep->fid };
		return sizeof(*entry);
	}
	if (tap->has_event_error)
		return -FI_EAVAIL;
	if (!tap->request.held)
		return 0;
	if (request_must_wait_locked(tap))
		return -FI_EAGAIN;
	tap->request.held = false;
	*event = FI_CONNREQ;
	len = settle_min(len, tap->request.size);
	memcpy(entry, tap->request.event, len);
	return (ssize_t)len;
}

/*
 * A connection's events should be gone before rxm closes it, because verbs
 * follows their pointers at each later close.
 */
static bool reads_core_first(const struct settle_tap *tap)
{
	return tap->quirks->verbs && !tap->request.held &&
	       !tap->has_event_error;
}

static ssize_t read_locked(struct settle_tap *tap, uint32_t *event, void *buf,
			   size_t len)
{
	for (;;) {
		ssize_t ret, held;

		settle_teardown_work_locked(tap);
		if (!reads_core_first(tap) &&
		    (held = held_back_locked(tap, event, buf, len)))
			return held;
		atomic_store(&tap->events_unread, false);
		ret = tap->real_eq_ops->read(tap->eq, event, buf, len, 0);
		if (ret == -FI_EAGAIN)
			tap->may_have_stale_events = false;
		else
			atomic_store(&tap->events_unread, true);
		if (ret == -FI_EAVAIL) {
			inspect_error_locked(tap);
			continue;
		}
		if (ret <= 0) {
			held = held_back_locked(tap, event, buf, len);
			return held ? held : ret;
		}
		/* rxm ignores the length: it must find no older data. */
		if ((size_t)ret < len)
			memset((char *)buf + ret, 0, len - (size_t)ret);
		if (inspect_event_locked(tap, *event, buf, len))
			return ret;
	}
}

static void reject(const struct fi_eq_cm_entry *request)
{
	fi_reject((struct fid_pep *)request->fid, request->info->handle, NULL,
		  0);
	fi_freeinfo(request->info);
}

static ssize_t core_read(struct fid_eq *eq, uint32_t *event, void *buf,
			 size_t len, uint64_t flags)
{
	struct settle_tap *tap = to_tap(eq);
	ssize_t ret;

	/* With flags, it is the core provider calling itself. */
	if (flags || !buf || len < sizeof(struct fi_eq_cm_entry)) {
		ret = tap->real_eq_ops->read(eq, event, buf, len, flags);
		if (ret != -FI_EAGAIN)
			atomic_store(&tap->events_unread, true);
		return ret;
	}
	settle_lock(&tap->lock);
	ret = read_locked(tap, event, buf, len);
	/* rxm crashes later if it fails to open the endpoint for a loopback. */
	if (ret > 0 && *event == FI_CONNREQ &&
	    !(settle_tap_prepare_accept(tap) &&
	      settle_stale_fence_locked(tap))) {
		reject(buf);
		ret = -FI_EAGAIN;
	}
	settle_unlock(&tap->lock);
	return ret;
}

static ssize_t core_readerr(struct fid_eq *eq, struct fi_eq_err_entry *buf,
			    uint64_t flags settle_unused)
{
	struct settle_tap *tap = to_tap(eq);
	ssize_t ret = -FI_EAGAIN;

	settle_lock(&tap->lock);
	if (tap->has_event_error) {
		tap->has_event_error = false;
		*buf = tap->event_error;
		ret = sizeof(*buf);
	}
	settle_unlock(&tap->lock);
	return ret;
}

/* A peek by verbs queues its event anew, which could put it behind a fence. */
static ssize_t await_event(struct fid_eq *eq, int timeout)
{
	struct pollfd wait = { .events = POLLIN };
	int ret = fi_control(&eq->fid, FI_GETWAIT, &wait.fd);

	if (ret)
		return ret;
	return poll(&wait, 1, timeout) > 0 ? 1 : -FI_EAGAIN;
}

/* rxm's thread peeks here, and reads when we say that there is something. */
static ssize_t core_sread(struct fid_eq *eq, uint32_t *event, void *buf,
			  size_t len, int timeout, uint64_t flags)
{
	struct settle_tap *tap = to_tap(eq);
	ssize_t ret;

	if (!(flags & FI_PEEK))
		return tap->real_eq_ops->sread(eq, event, buf, len, timeout,
					       flags);
	if (settle_tap_busy(tap)) {
		usleep(1000);
		return 1;
	}
	if (tap->quirks->verbs)
		return await_event(eq, timeout);
	ret = tap->real_eq_ops->sread(eq, event, buf, len, timeout, flags);
	/* Errors too must go through the read, which fetches them. */
	return ret == -FI_EAVAIL ? 1 : ret;
}

void settle_core_eq_reject_held_locked(struct settle_tap *tap)
{
	if (tap->request.held)
		reject((void *)tap->request.event);
	tap->request.held = false;
}

/*
 * rxm leaves unread requests open, and their senders then wait for ever. A read
 * makes tcp accept more sockets, so we read only when there is something.
 */
static int listener_close(struct fid *fid)
{
	struct settle_tap *tap =
		settle_container(fid->ops, struct settle_tap, listener_ops);
	void *entry = tap->request.event;
	uint32_t event;

	for (int i = 0;
	     i < MOST_EVENTS_AT_CLOSE && atomic_load(&tap->events_unread);
	     i++) {
		ssize_t ret = tap->real_eq_ops->read(
			tap->eq, &event, entry, sizeof(tap->request.event), 0);

		if (ret > 0 && event == FI_CONNREQ)
			reject(entry);
		if (ret == -FI_EAVAIL)
			ret = tap->real_eq_ops->readerr(
				tap->eq, &(struct fi_eq_err_entry){ 0 }, 0);
		if (ret <= 0)
			break;
	}
	return tap->real_listener_ops->close(fid);
}

void settle_core_eq_patch_listener(struct settle_tap *tap, struct fid_pep *pep)
{
	settle_patch(pep->fid.ops, tap->real_listener_ops, tap->listener_ops);
	tap->listener_ops.close = listener_close;
}

struct settle_tap *settle_core_eq_tap(struct fid *fid)
{
	struct fid_eq *eq = (struct fid_eq *)fid;

	if (fid->fclass != FI_CLASS_EQ || eq->ops->read != core_read)
		return NULL;
	return to_tap(eq);
}

void settle_core_eq_patch(struct settle_tap *tap, struct fid_eq *eq)
{
	settle_patch(eq->ops, tap->real_eq_ops, tap->eq_ops);
	tap->eq_ops.read = core_read;
	tap->eq_ops.readerr = core_readerr;
	tap->eq_ops.sread = core_sread;
}
