/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/conn.h"

/* Over tcp, a peer that has sent no more than this has one receive. */
#define FEW_PACKETS 16

/* A socket that cannot be written may still hold the peer's last messages. */
void settle_rxm_fail(struct settle_rxm_conn *conn, int err)
{
	if (conn->rxm->rdm.quirks->verbs || conn->base.state < SETTLE_CONN_UP) {
		settle_conn_break(&conn->base, SETTLE_END_LOST, err);
	} else if (conn->base.state == SETTLE_CONN_UP) {
		conn->base.state = SETTLE_CONN_DRAINING;
		conn->rxm->next_events = 0;
		settle_conn_watch(&conn->base);
	}
}

static ssize_t note_post(struct settle_rxm_conn *conn, struct settle_work *work,
			 size_t bytes, bool takes_credit, ssize_t ret)
{
	if (ret)
		return ret > 0 ? -ret : ret;
	work->end = conn->posted += SETTLE_TCP_HEADER + bytes;
	conn->credits -= takes_credit && conn->flow_control;
	return 0;
}

void settle_rxm_unpost(struct settle_rxm_conn *conn, struct settle_work *work)
{
	conn->reads -= work->reads;
	conn->awaiting_acks -= work->awaits_ack;
	work->reads = work->awaits_ack = false;
	work->end = 0;
	work->wr_id += SETTLE_WORK_GENERATION;
}

static ssize_t post_packet(struct settle_rxm_conn *conn,
			   struct settle_work *work, size_t payload,
			   uint64_t flags)
{
	struct iovec iov = { work->packet, sizeof(*work->packet) + payload };
	ssize_t ret;

	work->packet->conn_id = conn->remote_id;
	if (!flags) {
		ret = fi_send(conn->ep, iov.iov_base, iov.iov_len, work->desc,
			      0, settle_work_context(work));
	} else {
		struct fi_msg msg = { .msg_iov = &iov,
				      .desc = &work->desc,
				      .iov_count = 1,
				      .context = settle_work_context(work) };

		ret = fi_sendmsg(conn->ep, &msg, flags | FI_COMPLETION);
		work->awaits_ack = !ret;
		conn->awaiting_acks += !ret;
	}
	return note_post(conn, work, iov.iov_len, true, ret);
}

static ssize_t post_in_session(struct settle_rxm_conn *conn,
			       struct settle_work *work, size_t payload)
{
	struct settle_header *header = work->packet;
	ssize_t ret;

	header->ctrl_data =
		(uint32_t)header->ctrl_data | (uint64_t)conn->arrived << 32;
	ret = post_packet(conn, work, payload, work->flags);
	if (ret)
		return ret;
	conn->told = conn->arrived;
	work->number = header->number;
	if (settle_packet_is_numbered(header))
		work->replay = SETTLE_REPLAY_PACKET;
	return 0;
}

ssize_t settle_rxm_resend(struct settle_rxm_conn *conn,
			  struct settle_work *work, size_t payload)
{
	return settle_rxm_has_credit(conn) ?
		       post_in_session(conn, work, payload) :
		       -FI_EAGAIN;
}

ssize_t settle_rxm_send_at_once(struct settle_rxm_conn *conn,
				struct settle_work *work, size_t payload,
				uint64_t flags)
{
	bool numbered = settle_packet_is_numbered(work->packet);
	struct settle_works *works = &conn->rxm->works;
	ssize_t ret;

	if (!conn->base.session.agreed)
		return post_packet(conn, work, payload, flags);
	if (numbered && !settle_works_reserve(works))
		return -FI_ENOMEM;
	work->packet->number = conn->kept.sent + numbered;
	work->flags = flags;
	ret = post_in_session(conn, work, payload);
	if (!ret && numbered)
		settle_kept_add(&conn->kept, works, work,
				sizeof(*work->packet) + payload);
	return ret;
}

ssize_t settle_rxm_send(struct settle_rxm_conn *conn, struct settle_work *work,
			size_t payload, uint64_t flags)
{
	if (!settle_rxm_has_credit(conn))
		return -FI_EAGAIN;
	return settle_rxm_send_at_once(conn, work, payload, flags);
}

ssize_t settle_rxm_rma(struct settle_rxm_conn *conn, struct settle_work *work,
		       bool reads, struct fi_msg_rma msg, uint64_t flags)
{
	struct iovec nothing = { work->packet, 0 };
	bool takes_receive = flags & FI_REMOTE_CQ_DATA;
	size_t bytes = msg.rma_iov_count * sizeof(*msg.rma_iov) +
		       (takes_receive ? sizeof(msg.data) : 0) +
		       (reads ? 0 : work->size);
	bool in_session = conn->base.session.agreed;
	/* A write that tcp has only put in the socket could not be repeated. */
	bool needs_ack = in_session && !reads && msg.rma_iov_count &&
			 !conn->rxm->rdm.quirks->verbs &&
			 !(flags & (FI_DELIVERY_COMPLETE | FI_COMMIT_COMPLETE));
	ssize_t ret;

	if (takes_receive && !settle_rxm_has_credit(conn))
		return -FI_EAGAIN;
	/* verbs uses the first buffer and descriptor, even of none. */
	if (!msg.iov_count && conn->rxm->rdm.quirks->verbs) {
		msg.msg_iov = &nothing;
		msg.desc = &work->desc;
		msg.iov_count = 1;
	}
	msg.context = settle_work_context(work);
	flags |= FI_COMPLETION | (needs_ack ? FI_DELIVERY_COMPLETE : 0);
	ret = reads ? fi_readmsg(conn->ep, &msg, flags) :
		      fi_writemsg(conn->ep, &msg, flags);
	work->reads = reads && !ret;
	conn->reads += work->reads;
	work->awaits_ack = needs_ack && !ret;
	conn->awaiting_acks += work->awaits_ack;
	if (in_session && !work->replay && work->type != SETTLE_WORK_PROBE) {
		work->replay = reads ? SETTLE_REPLAY_READ : SETTLE_REPLAY_WRITE;
		work->number = conn->kept.sent;
	}
	return note_post(conn, work, bytes, takes_receive, ret);
}

ssize_t settle_rxm_transfer(struct settle_rxm_conn *conn,
			    struct settle_work *work, bool reads,
			    struct settle_vector *local,
			    const struct fi_rma_iov *remote)
{
	struct fi_rma_iov region = { remote->addr, local->len, remote->key };
	struct fi_msg_rma msg = { .msg_iov = local->iov,
				  .desc = local->desc,
				  .iov_count = local->count,
				  .rma_iov = &region,
				  .rma_iov_count = 1 };

	work->size = local->len;
	return settle_rxm_rma(conn, work, reads, msg, 0);
}

void settle_rxm_note_refusal(struct settle_rxm_conn *conn, ssize_t ret)
{
	bool is_full =
		conn->posted > conn->written || !settle_rxm_has_credit(conn);

	/* Unless a completion is coming, nothing would prompt another try. */
	if (ret == -FI_ENOMEM || (ret == -FI_EAGAIN && !is_full))
		settle_rdm_retry_later(&conn->rxm->rdm);
	else if (ret != -FI_EAGAIN)
		settle_rxm_fail(conn, FI_ECONNRESET);
}

/* tcp checks the key of even an empty region, so there it has none. */
bool settle_rxm_probe(struct settle_rxm_conn *conn)
{
	struct fi_rma_iov nowhere = { 0 };
	struct fi_msg_rma msg = { .rma_iov = &nowhere,
				  .rma_iov_count =
					  conn->rxm->rdm.quirks->verbs };
	struct settle_work *work;

	if (conn->probing || conn->base.state != SETTLE_CONN_UP)
		return conn->probing;
	work = settle_rxm_take_work(conn, SETTLE_WORK_PROBE);
	if (!work)
		return false;
	work->size = 0;
	conn->probe_leads = conn->transmits == 1;
	conn->probing = settle_rxm_posted(
		conn, work, settle_rxm_rma(conn, work, false, msg, 0));
	return conn->probing;
}

static void block(struct settle_rxm_conn *conn)
{
	if (settle_list_empty(&conn->blocked_link))
		settle_list_append(&conn->rxm->blocked, &conn->blocked_link);
}

static bool run_tasks(struct settle_rxm_conn *conn)
{
	while (!settle_list_empty(&conn->tasks)) {
		struct settle_task *task = settle_list_first(
			&conn->tasks, struct settle_task, link);

		if (conn->base.state != SETTLE_CONN_UP ||
		    !task->run(conn, task))
			return false;
		settle_list_remove(&task->link);
	}
	return true;
}

void settle_rxm_queue(struct settle_rxm_conn *conn, struct settle_task *task)
{
	settle_list_append(&conn->tasks, &task->link);
	if (!run_tasks(conn))
		block(conn);
}

struct settle_work *settle_rxm_take_packet(struct settle_rxm_conn *conn,
					   enum settle_packet_type type,
					   uint64_t msg_id)
{
	struct settle_work *work =
		settle_rxm_take_work(conn, SETTLE_WORK_CONTROL);

	if (work)
		settle_header_init(work->packet, type, msg_id);
	return work;
}

/* The work is kept on failure: what it answers has taken effect. */
static bool send_queued(struct settle_rxm_conn *conn, struct settle_task *task)
{
	struct settle_work *work =
		settle_container(task, struct settle_work, task);
	ssize_t ret = settle_rxm_send(conn, work,
				      settle_packet_payload(work->packet), 0);

	if (ret)
		settle_rxm_note_refusal(conn, ret);
	else
		settle_list_move(&conn->works, &work->link);
	return !ret;
}

void settle_rxm_queue_packet(struct settle_rxm_conn *conn,
			     struct settle_work *work)
{
	work->task.run = send_queued;
	settle_rxm_queue(conn, &work->task);
}

static bool pay_owed(struct settle_rxm_conn *conn)
{
	while (conn->owed) {
		int bit = __builtin_ctz(conn->owed);
		struct settle_work *work =
			conn->base.state == SETTLE_CONN_UP ?
				settle_rxm_take_packet(
					conn, SETTLE_PACKET_ACK + bit, 0) :
				NULL;

		if (!work)
			return false;
		work->packet->data = conn->verdict;
		if (!settle_rxm_posted(conn, work,
				       settle_rxm_send(conn, work, 0, 0)))
			return false;
		conn->owed &= (uint8_t) ~(1 << bit);
	}
	return true;
}

void settle_rxm_owe(struct settle_rxm_conn *conn, enum settle_packet_type type)
{
	conn->owed |= (uint8_t)(1 << (type - SETTLE_PACKET_ACK));
	if (!pay_owed(conn))
		block(conn);
}

/* Half the queue at a time, as rxm does. */
static bool grant_credits(struct settle_rxm_conn *conn)
{
	struct settle_work *work;

	if (!conn->flow_control ||
	    conn->credits_owed < (int64_t)(conn->receives_wanted / 2))
		return true;
	if (conn->base.state != SETTLE_CONN_UP || !conn->credits)
		return false;
	work = settle_rxm_take_packet(conn, SETTLE_PACKET_CREDIT, 0);
	if (!work)
		return false;
	work->packet->ctrl_data = (uint64_t)conn->credits_owed;
	if (!settle_rxm_posted(conn, work,
			       settle_rxm_send_at_once(conn, work, 0, 0)))
		return false;
	conn->credits_owed = 0;
	return true;
}

void settle_rxm_flush(struct settle_rxm_conn *conn)
{
	bool filled = settle_rxm_fill_receives(conn);
	bool granted = grant_credits(conn) && pay_owed(conn);

	if ((run_tasks(conn) && filled && granted) ||
	    conn->base.state > SETTLE_CONN_UP)
		settle_list_remove(&conn->blocked_link);
	else
		block(conn);
}

static bool post_receive(struct settle_rxm *rxm, struct settle_work *work)
{
	struct settle_rxm_conn *conn = work->conn;

	if (!fi_recv(conn ? conn->ep : rxm->srx, work->packet,
		     sizeof(*work->packet) + rxm->rdm.config->packet_limit,
		     work->desc, FI_ADDR_UNSPEC, settle_work_context(work))) {
		if (conn)
			conn->credits_owed++;
		return true;
	}
	settle_rdm_retry_later(&rxm->rdm);
	if (conn) {
		settle_rxm_release_work(conn, work);
	} else {
		settle_work_release(&rxm->works, work);
		rxm->shared_posted--;
	}
	return false;
}

bool settle_rxm_fill_receives(struct settle_rxm_conn *conn)
{
	while (conn->receives < conn->receives_wanted &&
	       conn->base.state < SETTLE_CONN_SUSPENDED) {
		struct settle_work *work =
			settle_rxm_take_work(conn, SETTLE_WORK_RECEIVE);

		if (!work || !post_receive(conn->rxm, work))
			return false;
	}
	return true;
}

bool settle_fill_shared_receives(struct settle_rxm *rxm)
{
	while (rxm->srx && rxm->shared_posted < rxm->rdm.config->core_rx_size) {
		struct settle_work *work =
			settle_work_take(&rxm->works, SETTLE_WORK_RECEIVE);

		if (!work) {
			settle_rdm_retry_later(&rxm->rdm);
			return false;
		}
		rxm->shared_posted++;
		if (!post_receive(rxm, work))
			return false;
	}
	return true;
}

/* A socket buffers what has no receive, so only a busy peer gets many. */
static bool wants_more_receives(struct settle_rxm_conn *conn)
{
	struct settle_rxm *rxm = conn->rxm;
	const struct settle_rdm_config *config = rxm->rdm.config;
	size_t most;

	if (conn->burst_batch != rxm->batch_number) {
		conn->burst_batch = rxm->batch_number;
		conn->burst = 0;
	}
	if (++conn->burst < conn->receives_wanted ||
	    conn->base.received < FEW_PACKETS)
		return false;
	/* Fewer, if they are wide. */
	most = config->core_rx_size * config->eager_limit /
	       config->packet_limit;
	if (conn->receives_wanted >= most)
		return false;
	conn->receives_wanted = settle_min(4 * conn->receives_wanted, most);
	return true;
}

void settle_rxm_repost(struct settle_rxm *rxm, struct settle_work *work)
{
	struct settle_rxm_conn *conn = work->conn;

	if (conn && !conn->ep)
		settle_rxm_release_work(conn, work);
	else if (!conn)
		post_receive(rxm, work);
	else if (!post_receive(rxm, work) || wants_more_receives(conn) ||
		 !grant_credits(conn))
		block(conn);
}
