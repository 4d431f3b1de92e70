/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/cm.h"

#include <rdma/fi_cm.h>

#include "rdm/cm.h"

/* Over tcp, a connection starts with this many receives. */
#define FIRST_RECEIVES 4
/* With fewer, a grant of credits would use up as many as it brings. */
#define FEWEST_FOR_FLOW_CONTROL 8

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

static struct settle_rxm_conn *create(struct settle_rxm *rxm,
				      struct settle_peer *peer, bool accepted)
{
	struct settle_rxm_conn *conn = calloc(1, sizeof(*conn));
	size_t depth = rxm->srx ? 0 : rxm->rdm.config->core_rx_size;
	uint32_t id;

	if (!conn)
		return NULL;
	settle_conn_init(&conn->base, &rxm->rdm, peer, accepted);
	conn->rxm = rxm;
	conn->posted = conn->written = SETTLE_TCP_HANDSHAKE;
	conn->receives_wanted = rxm->rdm.quirks->verbs ?
					depth :
					settle_min(depth, FIRST_RECEIVES);
	conn->flow_control =
		rxm->rdm.quirks->verbs && depth >= FEWEST_FOR_FLOW_CONTROL;
	/* Each side starts with one. */
	conn->credits = 1;
	conn->credits_owed = -1;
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

	while (!settle_list_empty(&conn->works))
		settle_rxm_release_work(
			conn, settle_list_first(&conn->works,
						struct settle_work, link));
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
		settle_rxm_read_events(rxm);
	}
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

static int send_request(struct settle_rxm_conn *conn)
{
	struct settle_rxm *rxm = conn->rxm;
	struct settle_connect_data data = settle_wire_connect();
	struct fi_info info = *rxm->core_info;
	int ret;

	info.dest_addr = &conn->base.peer->address;
	info.dest_addrlen = settle_sockaddr_size(&conn->base.peer->address);
	ret = open_core(conn, &info);
	if (ret)
		return ret;
	data.port = rxm->rdm.name.port;
	data.flow_control = own_flow_control(conn);
	data.eager_limit = (uint32_t)rxm->rdm.config->eager_limit;
	data.rx_size = (uint32_t)rxm->rdm.config->core_rx_size;
	data.id = own_id(conn);
	return fi_connect(conn->ep, info.dest_addr, &data, sizeof(data));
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

static void on_connected(struct settle_rxm_conn *conn, const void *data,
			 size_t size)
{
	struct settle_accept_data answer;

	if (conn->base.state == SETTLE_CONN_CONNECTING) {
		if (size < sizeof(answer)) {
			settle_conn_protocol_error(
				&conn->base, "its accept data is too short");
			return;
		}
		memcpy(&answer, data, sizeof(answer));
		learn_of_peer(conn, answer.id, answer.flow_control);
	}
	if (conn->base.state >= SETTLE_CONN_UP)
		return;
	settle_cm_come_up(&conn->base);
	if (conn->flushed)
		settle_conn_break(&conn->base, SETTLE_END_LOST, FI_ECONNRESET);
	else
		settle_rxm_flush(conn);
}

static void reject(struct settle_rxm *rxm, struct fi_info *info,
		   enum settle_reject_reason reason)
{
	struct settle_reject_data data = { SETTLE_CM_VERSION, (uint8_t)reason };

	fi_reject(rxm->listener, info->handle, &data, sizeof(data));
}

static void keep_request(struct settle_rxm *rxm, const union event *event,
			 size_t size)
{
	struct request *request = calloc(1, sizeof(*request));

	/* It will ask again, and has no reason to think us gone. */
	if (!request) {
		reject(rxm, event->entry.info, SETTLE_REJECT_ALREADY);
		fi_freeinfo(event->entry.info);
		return;
	}
	request->info = event->entry.info;
	request->size = size;
	memcpy(&request->data, event->entry.data,
	       settle_min(size, sizeof(request->data)));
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

static bool read_error(struct settle_rxm *rxm)
{
	struct fi_eq_err_entry error = { 0 };
	const struct settle_reject_data *data;
	struct settle_rxm_conn *conn;
	bool already;

	if (fi_eq_readerr(rxm->eq, &error, 0) <= 0)
		return false;
	conn = conn_of(rxm, error.fid);
	data = error.err_data;
	already = error.err == FI_ECONNREFUSED && data &&
		  error.err_data_size >= sizeof(*data) &&
		  data->version == SETTLE_CM_VERSION &&
		  data->reason == SETTLE_REJECT_ALREADY;
	if (conn)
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
			  const struct request *request)
{
	struct settle_rxm_conn *conn = create(rxm, peer, true);
	struct settle_accept_data data = {
		.rx_size = (uint32_t)rxm->rdm.config->core_rx_size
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
		peer->conn = &conn->base;
	return ret;
}

static void refuse(struct settle_rxm *rxm, const struct request *request,
		   const union settle_sockaddr *address, const char *reason)
{
	settle_cm_explain_refusal(address, reason);
	reject(rxm, request->info, SETTLE_REJECT_REFUSED);
}

static bool answer(struct settle_rxm *rxm, const struct request *request)
{
	const char *flaw = settle_wire_check_connect(
		&request->data, request->size, rxm->rdm.config->eager_limit);
	union settle_sockaddr address;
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
		reject(rxm, request->info, SETTLE_REJECT_REFUSED);
		return true;
	}
	settle_sockaddr_set_port(&address, request->data.port);
	peer = settle_peer_get(&rxm->rdm, &address);
	verdict = peer ? settle_cm_weigh(&rxm->rdm, peer,
					 (uint32_t)(request->data.id >> 32)) :
			 SETTLE_KEEP_OURS;
	if (verdict == SETTLE_KEEP_OURS)
		reject(rxm, request->info, SETTLE_REJECT_ALREADY);
	else if (verdict == SETTLE_ACCEPT)
		ret = accept_request(rxm, peer, request);
	/* These mean that it has given up or died, which is no news here. */
	if (ret == -FI_EINVAL || ret == -FI_ECONNRESET || ret == -EPIPE)
		reject(rxm, request->info, SETTLE_REJECT_REFUSED);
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
