/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/cm.h"

#include <rdma/fi_cm.h>

#include "rdm/cm.h"
#include "rdm/resume.h"
#include "rdm/session.h"
#include "rxm/replay.h"
#include "rxm/session.h"

/* With fewer, a grant of credits would use up as many as it brings. */
#define FEWEST_FOR_FLOW_CONTROL 8

struct request {
	struct settle_list link;
	struct fi_info *info;
	size_t size;
	struct settle_connect_request data;
};

/* More connection data than either provider carries. */
union event {
	struct fi_eq_cm_entry entry;
	char room[sizeof(struct fi_eq_cm_entry) + 512];
};

/* What each core endpoint starts with. */
static void reset(struct settle_rxm_conn *conn)
{
	const struct settle_rxm *rxm = conn->rxm;
	size_t depth = rxm->srx ? 0 : rxm->rdm.config->core_rx_size;

	conn->posted = conn->written = SETTLE_TCP_HANDSHAKE;
	conn->answered = 0;
	conn->receives_wanted =
		rxm->rdm.quirks->verbs ? depth : settle_min(depth, (size_t)1);
	conn->flow_control =
		rxm->rdm.quirks->verbs && depth >= FEWEST_FOR_FLOW_CONTROL;
	/* Each side starts with one. */
	conn->credits = 1;
	conn->credits_owed = -1;
	conn->asking = conn->probing = false;
	conn->socket_sought = conn->flushed = false;
	conn->owed = 0;
	conn->check = SETTLE_CHECK_NONE;
	conn->quiet_looks = 0;
}

static struct settle_rxm_conn *create(struct settle_rxm *rxm,
				      struct settle_peer *peer, bool accepted)
{
	struct settle_rxm_conn *conn = calloc(1, sizeof(*conn));
	uint32_t id;

	if (!conn)
		return NULL;
	settle_conn_init(&conn->base, &rxm->rdm, peer, accepted);
	conn->rxm = rxm;
	conn->packet_limit = rxm->rdm.config->eager_limit;
	reset(conn);
	settle_list_init(&conn->kept.buffers);
	settle_list_init(&conn->replays);
	settle_list_init(&conn->replay_task.link);
	settle_list_init(&conn->works);
	settle_list_init(&conn->tasks);
	settle_list_init(&conn->sends);
	settle_list_init(&conn->blocked_link);
	/* rxm keeps it in an int. */
	do {
		id = ++rxm->next_conn_id & INT32_MAX;
	} while (!id || settle_table_find(&rxm->conns_by_id, id));
	settle_table_insert(&rxm->conns_by_id, &conn->by_id, id);
	return conn;
}

void settle_rxm_free_conn(struct settle_rxm_conn *conn)
{
	struct settle_rxm *rxm = conn->rxm;
	struct settle_work *work;

	settle_list_for_each_safe(&conn->works, struct settle_work, work,
				  link) {
		settle_rxm_end_replay(conn, work);
		settle_list_remove(&work->task.link);
		settle_rxm_release_work(conn, work);
	}
	settle_kept_destroy(&conn->kept, &rxm->works);
	settle_table_remove(&rxm->conns_by_id, &conn->by_id);
	settle_list_remove(&conn->blocked_link);
	settle_conn_destroy(&conn->base);
	free(conn);
}

static int open_core(struct settle_rxm_conn *conn, struct fi_info *info)
{
	struct settle_rxm *rxm = conn->rxm;
	struct fid_ep *ep;
	int ret = fi_endpoint(rxm->rdm.domain->keys.core, info, &ep, NULL);

	if (ret)
		return ret;
	conn->ep = ep;
	settle_table_insert(&rxm->conns_by_fid, &conn->by_fid,
			    (uintptr_t)&ep->fid);
	ret = fi_ep_bind(ep, &rxm->eq->fid, 0);
	if (!ret && rxm->srx)
		ret = fi_ep_bind(ep, &rxm->srx->fid, 0);
	if (!ret)
		ret = fi_ep_bind(ep, &rxm->cq->fid, FI_TRANSMIT | FI_RECV);
	if (!ret)
		ret = fi_enable(ep);
	if (!ret && !settle_rxm_fill_receives(conn))
		ret = -FI_ENOMEM;
	return ret;
}

static void undo(struct settle_rxm_conn *conn)
{
	struct settle_rxm *rxm = conn->rxm;

	if (conn->ep) {
		settle_table_remove(&rxm->conns_by_fid, &conn->by_fid);
		fi_close(&conn->ep->fid);
		conn->ep = NULL;
		settle_rxm_read_events(rxm);
	}
	if (conn->base.session.interrupted)
		settle_conn_break(&conn->base, SETTLE_END_SUPERSEDED,
				  FI_ECONNRESET);
	else
		settle_rxm_free_conn(conn);
}

static uint64_t own_id(const struct settle_rxm_conn *conn)
{
	return (uint64_t)settle_cm_own_pid(conn->base.peer) << 32 |
	       conn->by_id.key;
}

static uint8_t own_flow_control(const struct settle_rxm_conn *conn)
{
	return conn->flow_control ? SETTLE_FLOW_ON : SETTLE_FLOW_OFF;
}

static void learn_of_peer(struct settle_rxm_conn *conn, uint64_t id,
			  uint8_t flow_control)
{
	conn->remote_id = (uint32_t)id;
	conn->base.remote_pid = (uint32_t)(id >> 32);
	conn->flow_control &= flow_control != SETTLE_FLOW_OFF;
}

static void offer_width(const struct settle_rxm *rxm,
			struct settle_hello *hello)
{
	if (hello->magic &&
	    rxm->rdm.config->packet_limit > rxm->rdm.config->eager_limit)
		hello->flags |= SETTLE_HELLO_WIDE;
}

static void learn_width(struct settle_rxm_conn *conn,
			const struct settle_hello *hello)
{
	if (conn->base.session.agreed && hello->flags & SETTLE_HELLO_WIDE)
		conn->packet_limit = conn->rxm->rdm.config->packet_limit;
}

static int send_request(struct settle_rxm_conn *conn)
{
	struct settle_rxm *rxm = conn->rxm;
	struct settle_connect_request data = { .rxm = settle_wire_connect() };
	struct fi_info info = *rxm->core_info;
	int ret;

	info.dest_addr = &conn->base.peer->address;
	info.dest_addrlen = settle_sockaddr_size(&conn->base.peer->address);
	ret = open_core(conn, &info);
	if (ret)
		return ret;
	data.rxm.port = rxm->rdm.name.port;
	data.rxm.flow_control = own_flow_control(conn);
	data.rxm.eager_limit = (uint32_t)rxm->rdm.config->eager_limit;
	data.rxm.rx_size = (uint32_t)rxm->rdm.config->core_rx_size;
	data.rxm.id = own_id(conn);
	data.hello = settle_session_request(&conn->base, conn->arrived);
	offer_width(rxm, &data.hello);
	return fi_connect(conn->ep, info.dest_addr, &data,
			  data.hello.magic ? sizeof(data) : sizeof(data.rxm));
}

int settle_rxm_reconnect(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);

	reset(conn);
	conn->unproven = true;
	return send_request(conn);
}

int settle_rxm_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		       struct settle_conn **result)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);
	struct settle_rxm_conn *conn = create(rxm, peer, false);
	int ret = conn ? send_request(conn) : -FI_ENOMEM;

	if (!ret)
		*result = &conn->base;
	else if (conn)
		undo(conn);
	return ret;
}

static bool rewind_to(struct settle_rxm_conn *conn,
		      const struct settle_hello *hello)
{
	conn->told = conn->arrived;
	if (settle_replay_rewind(conn, hello->received))
		return true;
	settle_conn_protocol_error(&conn->base,
				   "it resumes from a packet that is not kept");
	return false;
}

/* In a session. */
static size_t accept_size(const struct settle_rxm *rxm)
{
	return rxm->rdm.quirks->verbs ?
		       offsetof(struct settle_connect_accept, process) :
		       sizeof(struct settle_connect_accept);
}

static void on_accept(struct settle_rxm_conn *conn, const void *data,
		      size_t size)
{
	struct settle_connect_accept answer = { 0 };
	struct settle_conn *base = &conn->base;

	if (size < sizeof(answer.rxm)) {
		settle_conn_protocol_error(base,
					   "its accept data is too short");
		return;
	}
	if (size < accept_size(conn->rxm))
		size = sizeof(answer.rxm);
	memcpy(&answer, data, settle_min(size, accept_size(conn->rxm)));
	if (!settle_session_on_accept(base, &answer.hello))
		return;
	learn_of_peer(conn, answer.rxm.id, answer.rxm.flow_control);
	learn_width(conn, &answer.hello);
	conn->unproven = false;
	if (base->session.interrupted) {
		rewind_to(conn, &answer.hello);
	} else if (base->session.agreed) {
		if (settle_session_introduce(conn))
			settle_session_meet(base, &answer.process);
		else
			settle_conn_end(base, SETTLE_END_ALREADY,
					FI_ECONNRESET);
	}
}

static void on_connected(struct settle_rxm_conn *conn, const void *data,
			 size_t size)
{
	if (conn->base.state == SETTLE_CONN_CONNECTING)
		on_accept(conn, data, size);
	if (conn->base.state >= SETTLE_CONN_UP)
		return;
	settle_cm_come_up(&conn->base);
	if (conn->flushed)
		settle_conn_break(&conn->base, SETTLE_END_LOST, FI_ECONNRESET);
	else
		settle_rxm_flush(conn);
}

static void reject(struct settle_rxm *rxm, const struct request *request,
		   enum settle_reject_reason reason, bool unknown)
{
	struct settle_connect_reject data = {
		.rxm = { SETTLE_CM_VERSION, (uint8_t)reason },
		.hello = settle_session_reject(&rxm->rdm, &request->data.hello,
					       unknown),
	};

	fi_reject(rxm->listener, request->info->handle, &data,
		  data.hello.magic ? sizeof(data) : sizeof(data.rxm));
}

static void keep_request(struct settle_rxm *rxm, const union event *event,
			 size_t size)
{
	struct request given = { .info = event->entry.info, .size = size };
	struct request *request = malloc(sizeof(*request));

	memcpy(&given.data, event->entry.data,
	       size < sizeof(given.data) ?
		       settle_min(size, sizeof(given.data.rxm)) :
		       sizeof(given.data));
	/* It will ask again, and has no reason to think us gone. */
	if (!request) {
		reject(rxm, &given, SETTLE_REJECT_ALREADY, false);
		fi_freeinfo(given.info);
		return;
	}
	*request = given;
	settle_list_append(&rxm->requests, &request->link);
}

/*
 * The pointer is never followed: verbs keeps the events of a closed endpoint.
 */
static struct settle_rxm_conn *conn_of(struct settle_rxm *rxm,
				       const struct fid *fid)
{
	struct settle_table_link *link =
		settle_table_find(&rxm->conns_by_fid, (uintptr_t)fid);

	return link ? settle_container(link, struct settle_rxm_conn, by_fid) :
		      NULL;
}

/* verbs also rejects for a process that has only dropped the request. */
static bool is_refusal(const struct settle_rxm *rxm,
		       const struct fi_eq_err_entry *error,
		       const struct settle_connect_reject *answer)
{
	return error->err == FI_ECONNREFUSED &&
	       (!rxm->rdm.quirks->verbs || answer->rxm.version ||
		abs(error->prov_errno) == SETTLE_VERBS_NO_LISTENER ||
		abs(error->prov_errno) == ECONNREFUSED);
}

static bool read_error(struct settle_rxm *rxm)
{
	struct settle_connect_reject answer = { 0 };
	struct fi_eq_err_entry error = { 0 };
	struct settle_rxm_conn *conn;
	bool already;

	if (fi_eq_readerr(rxm->eq, &error, 0) <= 0)
		return false;
	conn = conn_of(rxm, error.fid);
	if (!conn)
		return true;
	if (error.err == FI_ECONNREFUSED && error.err_data)
		memcpy(&answer, error.err_data,
		       settle_min(error.err_data_size, sizeof(answer)));
	already = answer.rxm.version == SETTLE_CM_VERSION &&
		  answer.rxm.reason == SETTLE_REJECT_ALREADY;
	if (!conn->base.was_up)
		settle_session_on_first_reject(&conn->base, &answer.hello);
	if (conn->unproven && is_refusal(rxm, &error, &answer))
		settle_session_on_reject(&conn->base, &answer.hello);
	else
		settle_conn_break(&conn->base,
				  already && !conn->base.was_up ?
					  SETTLE_END_ALREADY :
					  SETTLE_END_LOST,
				  settle_loss_error(error.err));
	return true;
}

static bool read_event(struct settle_rxm *rxm)
{
	struct settle_rxm_conn *conn;
	union event event;
	uint32_t type;
	ssize_t ret = fi_eq_read(rxm->eq, &type, &event, sizeof(event), 0);
	size_t size;

	if (ret == -FI_EAVAIL)
		return read_error(rxm);
	if (ret < (ssize_t)sizeof(event.entry))
		return ret > 0;
	size = (size_t)ret - sizeof(event.entry);
	conn = conn_of(rxm, event.entry.fid);
	if (type == FI_CONNREQ)
		keep_request(rxm, &event, size);
	else if (conn && type == FI_CONNECTED)
		on_connected(conn, event.entry.data, size);
	else if (conn && type == FI_SHUTDOWN)
		settle_conn_break(&conn->base, SETTLE_END_LOST, FI_ECONNRESET);
	return true;
}

void settle_rxm_read_events(struct settle_rxm *rxm)
{
	/* Peers that retry could keep it from ever being dry. */
	size_t left = 4 * (size_t)rxm->conns_by_id.count + 1024;

	while (left-- && read_event(rxm))
		continue;
}

static int accept_request(struct settle_rxm *rxm, struct settle_peer *peer,
			  const struct request *request,
			  struct settle_conn *resumed)
{
	struct settle_rxm_conn *conn =
		resumed ? settle_to_rxm_conn(resumed) : create(rxm, peer, true);
	struct settle_connect_accept data = {
		.rxm.rx_size = (uint32_t)rxm->rdm.config->core_rx_size
	};
	int ret;

	if (!conn)
		return -FI_ENOMEM;
	if (resumed) {
		settle_resume_attempt(resumed, SETTLE_CONN_ACCEPTING);
		reset(conn);
		conn->unproven = false;
		if (!rewind_to(conn, &request->data.hello))
			return -FI_EINVAL;
	}
	data.rxm.id = own_id(conn);
	data.rxm.flow_control = own_flow_control(conn);
	data.hello = settle_session_accept(&conn->base, &request->data.hello,
					   conn->arrived);
	offer_width(rxm, &data.hello);
	learn_width(conn, &request->data.hello);
	settle_process_self(&data.process);
	learn_of_peer(conn, request->data.rxm.id,
		      request->data.rxm.flow_control);
	ret = open_core(conn, request->info);
	if (!ret)
		ret = fi_accept(conn->ep, &data,
				data.hello.magic ? accept_size(rxm) :
						   sizeof(data.rxm));
	if (ret)
		undo(conn);
	else if (!peer->conn && !resumed)
		peer->conn = &conn->base;
	return ret;
}

static void refuse(struct settle_rxm *rxm, const struct request *request,
		   const union settle_sockaddr *address, const char *reason)
{
	settle_cm_explain_refusal(address, reason);
	reject(rxm, request, SETTLE_REJECT_REFUSED, false);
}

static bool answer(struct settle_rxm *rxm, const struct request *request)
{
	const char *flaw =
		settle_wire_check_connect(&request->data.rxm, request->size,
					  rxm->rdm.config->eager_limit);
	union settle_sockaddr address;
	struct settle_conn *resumed = NULL;
	struct settle_peer *peer;
	enum settle_verdict verdict;
	int ret = 0;

	if (!settle_sockaddr_copy(&address, request->info->dest_addr))
		flaw = "its address is of an unknown kind";
	if (flaw) {
		refuse(rxm, request, &address, flaw);
		return true;
	}
	if (rxm->rdm.closing) {
		reject(rxm, request, SETTLE_REJECT_REFUSED, false);
		return true;
	}
	settle_sockaddr_set_port(&address, request->data.rxm.port);
	peer = settle_peer_get(&rxm->rdm, &address);
	verdict = peer ? settle_cm_weigh(&rxm->rdm, peer,
					 (uint32_t)(request->data.rxm.id >> 32),
					 &request->data.hello, &resumed) :
			 SETTLE_KEEP_OURS;
	if (verdict == SETTLE_KEEP_OURS)
		reject(rxm, request, SETTLE_REJECT_ALREADY, false);
	else if (verdict == SETTLE_UNKNOWN)
		reject(rxm, request, SETTLE_REJECT_REFUSED, true);
	else if (verdict == SETTLE_ACCEPT)
		ret = accept_request(rxm, peer, request, resumed);
	/* These mean that it has given up or died, which is no news here. */
	if (ret == -FI_EINVAL || ret == -FI_ECONNRESET || ret == -EPIPE)
		reject(rxm, request, SETTLE_REJECT_REFUSED, false);
	else if (ret)
		refuse(rxm, request, &address, fi_strerror(-ret));
	if (peer)
		settle_peer_put(&rxm->rdm, peer);
	return verdict != SETTLE_WAIT;
}

void settle_rxm_answer_requests(struct settle_rxm *rxm)
{
	struct request *request;

	settle_list_for_each_safe(&rxm->requests, struct request, request,
				  link) {
		if (!answer(rxm, request))
			continue;
		settle_list_remove(&request->link);
		fi_freeinfo(request->info);
		free(request);
	}
}
