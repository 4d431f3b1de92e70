/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/cm.h"

#include <unistd.h>

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/socket.h"
#include "rdm/target.h"

/* Over tcp, a connection starts with this many receives. */
#define FIRST_RECEIVES 4
/* With fewer, a grant of credits would use up as many as it brings. */
#define FEWEST_FOR_FLOW_CONTROL 8
#define LONGEST_RETRY_DELAY 50
/* How long a connection may be quiet while its peer asks for a new one. */
#define CHALLENGE_TIMEOUT 500
/* How long a peer may keep a connection that we have given up. */
#define STALE_TIMEOUT 2000

struct request {
	struct settle_list link;
	struct fi_info *info;
	size_t size;
	struct settle_connect_data data;
};

/* More connection data than either provider carries. */
union event {
	struct fi_eq_cm_entry entry;
	char room[sizeof(struct fi_eq_cm_entry) + 512];
};

static struct settle_conn *create(struct settle_rdm *rdm,
				  struct settle_peer *peer, bool accepted)
{
	struct settle_conn *conn = calloc(1, sizeof(*conn));
	size_t depth = rdm->srx ? 0 : rdm->config->core_rx_size;
	uint32_t id;

	if (!conn)
		return NULL;
	conn->rdm = rdm;
	conn->peer = settle_peer_hold(peer);
	conn->accepted = accepted;
	conn->state = accepted ? SETTLE_CONN_ACCEPTING : SETTLE_CONN_CONNECTING;
	conn->socket = -1;
	conn->posted = conn->written = SETTLE_TCP_HANDSHAKE;
	conn->receives_wanted =
		rdm->quirks->verbs ? depth : settle_min(depth, FIRST_RECEIVES);
	conn->flow_control =
		rdm->quirks->verbs && depth >= FEWEST_FOR_FLOW_CONTROL;
	/* Each side starts with one. */
	conn->credits = 1;
	conn->credits_owed = -1;
	settle_list_init(&conn->ops);
	settle_list_init(&conn->works);
	settle_list_init(&conn->tasks);
	settle_list_init(&conn->sends);
	settle_list_init(&conn->arrivals);
	settle_list_init(&conn->blocked_link);
	settle_list_init(&conn->broken_link);
	settle_list_init(&conn->watch_link);
	settle_list_append(&rdm->conns, &conn->link);
	/* rxm keeps it in an int. */
	do {
		id = ++rdm->next_conn_id & INT32_MAX;
	} while (!id || settle_table_find(&rdm->conns_by_id, id));
	settle_table_insert(&rdm->conns_by_id, &conn->by_id, id);
	rdm->handshakes++;
	return conn;
}

void settle_cm_free_conn(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;

	while (!settle_list_empty(&conn->works))
		settle_conn_release_work(
			conn, settle_list_first(&conn->works,
						struct settle_work, link));
	rdm->handshakes -= conn->state < SETTLE_CONN_UP;
	settle_table_remove(&rdm->conns_by_id, &conn->by_id);
	settle_list_remove(&conn->link);
	settle_list_remove(&conn->blocked_link);
	settle_list_remove(&conn->broken_link);
	settle_list_remove(&conn->watch_link);
	settle_peer_put(rdm, conn->peer);
	free(conn);
}

static int open_core(struct settle_conn *conn, struct fi_info *info)
{
	struct settle_rdm *rdm = conn->rdm;
	struct fid_ep *ep;
	int ret = fi_endpoint(rdm->domain->keys.core, info, &ep, NULL);

	if (ret)
		return ret;
	conn->ep = ep;
	settle_table_insert(&rdm->conns_by_fid, &conn->by_fid,
			    (uintptr_t)&ep->fid);
	ret = fi_ep_bind(ep, &rdm->eq->fid, 0);
	if (!ret && rdm->srx)
		ret = fi_ep_bind(ep, &rdm->srx->fid, 0);
	if (!ret)
		ret = fi_ep_bind(ep, &rdm->cq->fid, FI_TRANSMIT | FI_RECV);
	if (!ret)
		ret = fi_enable(ep);
	if (!ret && !settle_conn_fill_receives(conn))
		ret = -FI_ENOMEM;
	return ret;
}

static void undo(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;

	if (conn->ep) {
		settle_table_remove(&rdm->conns_by_fid, &conn->by_fid);
		fi_close(&conn->ep->fid);
		settle_cm_read_events(rdm);
	}
	settle_cm_free_conn(conn);
}

static uint64_t own_id(const struct settle_conn *conn)
{
	uint32_t pid = (uint32_t)getpid() + (conn->peer->incarnation << 23);

	return (uint64_t)pid << 32 | conn->by_id.key;
}

static uint8_t own_flow_control(const struct settle_conn *conn)
{
	return conn->flow_control ? SETTLE_FLOW_ON : SETTLE_FLOW_OFF;
}

static void learn_of_peer(struct settle_conn *conn, uint64_t id,
			  uint8_t flow_control)
{
	conn->remote_id = (uint32_t)id;
	conn->remote_pid = (uint32_t)(id >> 32);
	conn->flow_control &= flow_control != SETTLE_FLOW_OFF;
}

static int send_request(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;
	struct settle_connect_data data = settle_wire_connect();
	struct fi_info info = *rdm->core_info;
	int ret;

	info.dest_addr = &conn->peer->address;
	info.dest_addrlen = settle_sockaddr_size(&conn->peer->address);
	ret = open_core(conn, &info);
	if (ret)
		return ret;
	data.port = rdm->name.port;
	data.flow_control = own_flow_control(conn);
	data.eager_limit = (uint32_t)rdm->config->eager_limit;
	data.rx_size = (uint32_t)rdm->config->core_rx_size;
	data.id = own_id(conn);
	return fi_connect(conn->ep, info.dest_addr, &data, sizeof(data));
}

/*
 * Fails the receives that the attempt was for, unless a client is still trying.
 */
static void end_reconnect(struct settle_rdm *rdm, struct settle_peer *peer,
			  bool overdue, uint64_t now)
{
	if (!peer->reconnecting ||
	    (!overdue && now < peer->last_post + SETTLE_RECONNECT_DELAY))
		return;
	if (settle_receives_fail(rdm, peer, peer->reconnect_order,
				 peer->lost) &&
	    !peer->loss_counted)
		settle_peer_report_loss(rdm, peer, peer->lost);
	settle_peer_clear_suspicion(rdm, peer);
}

void settle_cm_refused(struct settle_rdm *rdm, struct settle_peer *peer,
		       bool wanted, int err)
{
	const struct settle_settings *settings = settle_settings();
	uint64_t now = settle_now();
	bool overdue;

	if (!peer->refusing_since)
		peer->refusing_since = now;
	peer->already_since = 0;
	peer->next_attempt = now + settle_min((now - peer->refusing_since) / 16,
					      LONGEST_RETRY_DELAY);
	overdue = now > settle_after(peer->refusing_since,
				     peer->was_connected ?
					     settings->reconnect_timeout :
					     settings->connect_timeout);
	if (overdue && wanted)
		peer->refused = true;
	if (overdue || peer->lost)
		peer->lost = err;
	end_reconnect(rdm, peer, overdue, now);
	if (peer->lost)
		settle_peer_suspect(rdm, peer);
}

/*
 * A stock peer that missed the end of our connection keeps it for ever, unless
 * another process seems to ask. Over tcp it is more likely just slow to read
 * what we sent, and would lose that.
 */
void settle_cm_told_already(struct settle_rdm *rdm, struct settle_peer *peer)
{
	uint64_t now = settle_now();

	peer->refusing_since = 0;
	if (!peer->already_since)
		peer->already_since = now;
	peer->next_attempt = now + 1 +
			     settle_min((now - peer->already_since) / 16,
					LONGEST_RETRY_DELAY);
	if (now >= peer->already_since + STALE_TIMEOUT && peer->lost &&
	    (rdm->quirks->verbs || peer->was_silent)) {
		peer->incarnation++;
		peer->already_since = 0;
	}
}

static bool is_unreachable(int err)
{
	return err == FI_ETIMEDOUT || err == FI_EHOSTUNREACH ||
	       err == FI_ENETUNREACH || err == FI_EHOSTDOWN ||
	       err == FI_ENETDOWN;
}

int settle_cm_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		      bool wanted)
{
	char name[SETTLE_NAME_TEXT];
	struct settle_conn *conn;
	int ret;

	if (settle_now() < peer->next_attempt)
		return 0;
	conn = create(rdm, peer, false);
	if (!conn)
		return -FI_ENOMEM;
	conn->wanted = wanted;
	ret = send_request(conn);
	if (!ret) {
		peer->conn = conn;
		return 0;
	}
	undo(conn);
	if (ret == -FI_ECONNREFUSED || is_unreachable(-ret)) {
		settle_cm_refused(rdm, peer, wanted,
				  ret == -FI_ECONNREFUSED ? FI_ECONNRESET :
							    FI_EHOSTUNREACH);
		return 0;
	}
	SETTLE_WARN(EP_CTRL, "cannot connect to %s: %s\n",
		    settle_name_text(&peer->name, name), fi_strerror(-ret));
	return ret;
}

static void come_up(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;
	struct settle_rdm_op *op;

	conn->state = SETTLE_CONN_UP;
	conn->rdm->handshakes--;
	conn->quiet_since = settle_now();
	peer->was_connected = true;
	peer->refused = peer->was_silent = peer->loss_counted = false;
	peer->lost = 0;
	peer->refusing_since = peer->already_since = peer->next_attempt = 0;
	settle_peer_clear_suspicion(conn->rdm, peer);
	settle_list_for_each(&peer->receives, struct settle_rdm_op, op, link)
		op->op.state &= ~SETTLE_OP_LOST;
	if (conn->flushed)
		settle_conn_break(conn, SETTLE_END_LOST, FI_ECONNRESET);
	else
		settle_conn_flush(conn);
}

static void on_connected(struct settle_conn *conn, const void *data,
			 size_t size)
{
	struct settle_accept_data answer;

	if (conn->state == SETTLE_CONN_CONNECTING) {
		if (size < sizeof(answer)) {
			settle_conn_protocol_error(
				conn, "its accept data is too short");
			return;
		}
		memcpy(&answer, data, sizeof(answer));
		learn_of_peer(conn, answer.id, answer.flow_control);
	}
	if (conn->state < SETTLE_CONN_UP) {
		conn->was_up = true;
		come_up(conn);
	}
}

static void reject(struct settle_rdm *rdm, struct fi_info *info,
		   enum settle_reject_reason reason)
{
	struct settle_reject_data data = { SETTLE_CM_VERSION, (uint8_t)reason };

	fi_reject(rdm->listener, info->handle, &data, sizeof(data));
}

static void keep_request(struct settle_rdm *rdm, const union event *event,
			 size_t size)
{
	struct request *request = calloc(1, sizeof(*request));

	/* It will ask again, and has no reason to think us gone. */
	if (!request) {
		reject(rdm, event->entry.info, SETTLE_REJECT_ALREADY);
		fi_freeinfo(event->entry.info);
		return;
	}
	request->info = event->entry.info;
	request->size = size;
	memcpy(&request->data, event->entry.data,
	       settle_min(size, sizeof(request->data)));
	settle_list_append(&rdm->requests, &request->link);
}

/*
 * The pointer is never followed: verbs keeps the events of a closed endpoint.
 */
static struct settle_conn *conn_of(struct settle_rdm *rdm,
				   const struct fid *fid)
{
	struct settle_table_link *link =
		settle_table_find(&rdm->conns_by_fid, (uintptr_t)fid);

	return link ? settle_container(link, struct settle_conn, by_fid) : NULL;
}

static bool read_error(struct settle_rdm *rdm)
{
	struct fi_eq_err_entry error = { 0 };
	const struct settle_reject_data *data;
	struct settle_conn *conn;
	bool already;

	if (fi_eq_readerr(rdm->eq, &error, 0) <= 0)
		return false;
	conn = conn_of(rdm, error.fid);
	data = error.err_data;
	already = error.err == FI_ECONNREFUSED && data &&
		  error.err_data_size >= sizeof(*data) &&
		  data->version == SETTLE_CM_VERSION &&
		  data->reason == SETTLE_REJECT_ALREADY;
	if (conn)
		settle_conn_break(conn,
				  already && !conn->was_up ?
					  SETTLE_END_ALREADY :
					  SETTLE_END_LOST,
				  is_unreachable(error.err) ? FI_EHOSTUNREACH :
							      FI_ECONNRESET);
	return true;
}

static bool read_event(struct settle_rdm *rdm)
{
	struct settle_conn *conn;
	union event event;
	uint32_t type;
	ssize_t ret = fi_eq_read(rdm->eq, &type, &event, sizeof(event), 0);
	size_t size;

	if (ret == -FI_EAVAIL)
		return read_error(rdm);
	if (ret < (ssize_t)sizeof(event.entry))
		return ret > 0;
	size = (size_t)ret - sizeof(event.entry);
	conn = conn_of(rdm, event.entry.fid);
	if (type == FI_CONNREQ)
		keep_request(rdm, &event, size);
	else if (conn && type == FI_CONNECTED)
		on_connected(conn, event.entry.data, size);
	else if (conn && type == FI_SHUTDOWN)
		settle_conn_break(conn, SETTLE_END_LOST, FI_ECONNRESET);
	return true;
}

void settle_cm_read_events(struct settle_rdm *rdm)
{
	/* Peers that retry could keep it from ever being dry. */
	size_t left = 4 * (size_t)rdm->conns_by_id.count + 1024;

	while (left-- && read_event(rdm))
		continue;
}

static int accept_request(struct settle_rdm *rdm, struct settle_peer *peer,
			  const struct request *request)
{
	struct settle_conn *conn = create(rdm, peer, true);
	struct settle_accept_data data = {
		.rx_size = (uint32_t)rdm->config->core_rx_size
	};
	int ret;

	if (!conn)
		return -FI_ENOMEM;
	data.id = own_id(conn);
	data.flow_control = own_flow_control(conn);
	learn_of_peer(conn, request->data.id, request->data.flow_control);
	ret = open_core(conn, request->info);
	if (!ret)
		ret = fi_accept(conn->ep, &data, sizeof(data));
	if (ret)
		undo(conn);
	else if (!peer->conn)
		peer->conn = conn;
	return ret;
}

enum verdict {
	ACCEPT,
	KEEP_OURS,
	/* Ask again once ours has closed. */
	WAIT,
};

/*
 * The peer asks although we think we are connected. The old connection may
 * still hold a restarted peer's last messages, so it gets a moment to end by
 * itself. If the same process asks, a probe shows whether it is really gone.
 */
static enum verdict challenge(struct settle_conn *old, uint32_t pid)
{
	uint64_t now = settle_now();

	if (!old->challenged)
		old->challenged = now;
	if (now < old->challenged + CHALLENGE_TIMEOUT)
		return KEEP_OURS;
	if (pid != old->remote_pid) {
		settle_conn_break(old, SETTLE_END_LOST, FI_ECONNRESET);
		return WAIT;
	}
	old->challenged = now;
	if (old->rdm->quirks->verbs)
		settle_conn_probe(old);
	else
		settle_socket_keep_alive(settle_conn_socket(old), 1);
	old->keepalive = !old->rdm->quirks->verbs;
	return KEEP_OURS;
}

/* Of two requests that cross, the one from the higher address stands. */
static enum verdict weigh(struct settle_rdm *rdm, struct settle_peer *peer,
			  uint32_t pid)
{
	struct settle_conn *old = peer->conn;
	int order = settle_name_compare(&peer->name, &rdm->name);

	if (!old)
		return ACCEPT;
	if (old->state == SETTLE_CONN_BROKEN)
		return WAIT;
	if (old->state != SETTLE_CONN_CONNECTING)
		return challenge(old, pid);
	/*
	 * Our own request needs both ends. rxm takes any on AF_IB for its own.
	 */
	if (!order || peer->name.family == AF_IB)
		return ACCEPT;
	if (order < 0)
		return KEEP_OURS;
	settle_conn_break(old, SETTLE_END_SUPERSEDED, FI_ECONNRESET);
	return WAIT;
}

static void refuse(struct settle_rdm *rdm, const struct request *request,
		   const union settle_sockaddr *address, const char *reason)
{
	char text[SETTLE_NAME_TEXT];
	struct settle_name name;

	settle_name_from(&name, address);
	settle_complain("refusing a connection from %s: %s",
			settle_name_text(&name, text), reason);
	reject(rdm, request->info, SETTLE_REJECT_REFUSED);
}

static bool answer(struct settle_rdm *rdm, const struct request *request)
{
	const char *flaw = settle_wire_check_connect(
		&request->data, request->size, rdm->config->eager_limit);
	union settle_sockaddr address;
	struct settle_peer *peer;
	enum verdict verdict;
	int ret = 0;

	if (!settle_sockaddr_copy(&address, request->info->dest_addr))
		flaw = "its address is of an unknown kind";
	if (flaw) {
		refuse(rdm, request, &address, flaw);
		return true;
	}
	if (rdm->closing) {
		reject(rdm, request->info, SETTLE_REJECT_REFUSED);
		return true;
	}
	settle_sockaddr_set_port(&address, request->data.port);
	peer = settle_peer_get(rdm, &address);
	verdict = peer ? weigh(rdm, peer, (uint32_t)(request->data.id >> 32)) :
			 KEEP_OURS;
	if (verdict == KEEP_OURS)
		reject(rdm, request->info, SETTLE_REJECT_ALREADY);
	else if (verdict == ACCEPT)
		ret = accept_request(rdm, peer, request);
	/* These mean that it has given up or died, which is no news here. */
	if (ret == -FI_EINVAL || ret == -FI_ECONNRESET || ret == -EPIPE)
		reject(rdm, request->info, SETTLE_REJECT_REFUSED);
	else if (ret)
		refuse(rdm, request, &address, fi_strerror(-ret));
	if (peer)
		settle_peer_put(rdm, peer);
	return verdict != WAIT;
}

void settle_cm_answer_requests(struct settle_rdm *rdm)
{
	struct request *request;

	settle_list_for_each_safe(&rdm->requests, struct request, request,
				  link) {
		if (!answer(rdm, request))
			continue;
		settle_list_remove(&request->link);
		fi_freeinfo(request->info);
		free(request);
	}
}
