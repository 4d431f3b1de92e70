/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/rma.h"

#include "base/log.h"
#include "rdm/op.h"
#include "rdm/target.h"
#include "rxm/send.h"
#include "rxm/session.h"

#define CORE_FLAGS                                                         \
	(FI_REMOTE_CQ_DATA | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE | \
	 FI_COMMIT_COMPLETE | FI_FENCE)

static void use_copy(struct settle_work *work,
		     const struct settle_request *request)
{
	settle_gather(work->packet, request->iov, request->count, 0,
		      request->len);
	settle_vector_init(&work->local,
			   &(struct iovec){ work->packet, request->len },
			   &work->desc, 1, request->len);
}

static int use_buffers(struct settle_work *work,
		       const struct settle_request *request)
{
	struct settle_vector *local = &work->local;
	int ret;

	settle_vector_init(local, request->iov, request->desc, request->count,
			   request->len);
	ret = settle_vector_open_keys(
		local, &work->conn->rxm->rdm.domain->keys,
		request->kind == SETTLE_READ ? FI_READ : FI_WRITE, work->keys);
	if (ret)
		return ret;
	work->direct = true;
	work->key_count = (uint8_t)local->count;
	for (size_t i = 0; i < local->count; i++)
		local->desc[i] = work->keys[i].desc;
	return 0;
}

static ssize_t post(struct settle_rxm_conn *conn, struct settle_work *work,
		    bool reads)
{
	struct fi_msg_rma msg = { .msg_iov = work->local.iov,
				  .desc = work->local.desc,
				  .iov_count = work->local.count,
				  .rma_iov = work->remote.iov,
				  .rma_iov_count = work->remote.count,
				  .data = work->data };

	return settle_rxm_rma(conn, work, reads, msg, work->flags);
}

static void describe(struct settle_header *header,
		     const struct settle_request *request)
{
	header->flags = (uint32_t)(request->flags & FI_REMOTE_CQ_DATA);
	header->size = request->len;
	header->data = header->flags ? request->data : 0;
}

/* Over tcp it could not be repeated otherwise, without waiting for the peer. */
static ssize_t post_as_packet(struct settle_rxm_conn *conn,
			      struct settle_work *work,
			      const struct settle_request *request)
{
	settle_header_init(work->packet, SETTLE_PACKET_WRITE,
			   request->remote->addr);
	describe(work->packet, request);
	work->packet->tag = request->remote->key;
	settle_gather(settle_payload(work->packet), request->iov,
		      request->count, 0, request->len);
	if (!settle_rxm_posted(conn, work,
			       settle_rxm_send(conn, work, request->len, 0)))
		return -FI_EAGAIN;
	conn->last_write = conn->kept.sent;
	conn->has_writes = true;
	settle_send_accept_work(work, request);
	return 0;
}

/* tcp serves RMA at once, which would overtake a write in a packet. */
static bool would_overtake(struct settle_rxm_conn *conn)
{
	const struct settle_kept *kept = &conn->kept;

	conn->has_writes &= conn->last_write - kept->acknowledged - 1 <
			    kept->sent - kept->acknowledged;
	if (conn->has_writes)
		settle_session_ask(conn);
	return conn->has_writes;
}

static int take_notice(struct settle_work *work,
		       const struct settle_request *request)
{
	struct settle_work *notice =
		settle_rxm_take_work(work->conn, SETTLE_WORK_INJECT);

	if (!notice)
		return -FI_EAGAIN;
	notice->kind = SETTLE_KINDS;
	settle_header_init(notice->packet, SETTLE_PACKET_NOTICE, 0);
	describe(notice->packet, request);
	notice->partner = work;
	work->partner = notice;
	work->flags &= ~FI_REMOTE_CQ_DATA;
	return 0;
}

static int prepare(struct settle_work *work,
		   const struct settle_request *request)
{
	bool reads = request->kind == SETTLE_READ;

	work->size = request->len;
	work->flags = request->flags & CORE_FLAGS;
	if (reads)
		work->flags &= ~FI_REMOTE_CQ_DATA;
	work->data = request->data;
	work->remote.count = (uint8_t)request->remote_count;
	memcpy(work->remote.iov, request->remote,
	       request->remote_count * sizeof(*request->remote));
	work->suspicions = 0;
	work->err = 0;
	work->has_notice = work->flags & FI_REMOTE_CQ_DATA &&
			   work->conn->base.session.agreed;
	if (work->has_notice && take_notice(work, request))
		return -FI_EAGAIN;
	if (reads || !(request->inject || request->flags & FI_INJECT))
		return use_buffers(work, request);
	use_copy(work, request);
	return 0;
}

ssize_t settle_rma_post(struct settle_rxm_conn *conn,
			const struct settle_request *request)
{
	bool as_packet = request->inject && conn->base.session.agreed &&
			 !conn->rxm->rdm.quirks->verbs;
	struct settle_work *work;
	ssize_t ret;

	if (!as_packet && would_overtake(conn))
		return -FI_EAGAIN;
	work = settle_send_take_work(conn, request);
	if (!work)
		return -FI_EAGAIN;
	if (as_packet)
		return post_as_packet(conn, work, request);
	ret = prepare(work, request);
	/* A notice must not wait for the peer's process, as the write does not.
	 */
	if (!ret && work->has_notice && !settle_rxm_has_credit(conn))
		ret = -FI_EAGAIN;
	if (!ret)
		ret = post(conn, work, request->kind == SETTLE_READ);
	if (ret) {
		if (work->partner)
			settle_rxm_release_work(conn, work->partner);
		settle_rxm_release_work(conn, work);
		return ret;
	}
	settle_send_accept_work(work, request);
	if (work->partner)
		settle_rxm_queue_packet(conn, work->partner);
	return 0;
}

void settle_rma_drop(struct settle_rxm_conn *conn, struct settle_work *work)
{
	struct settle_header *notice = NULL;

	if (work->partner && settle_work_is_queued(work->partner))
		notice = work->partner->packet;
	else if (work->has_notice)
		notice = settle_kept_find(&conn->kept, work->number + 1);
	if (notice)
		notice->type = SETTLE_PACKET_VOID;
	settle_rxm_end_replay(conn, work);
	settle_rxm_release_work(conn, work);
}

void settle_rma_fail(struct settle_rxm_conn *conn, struct settle_work *work)
{
	bool inject = work->type == SETTLE_WORK_INJECT;
	int err = work->err, prov_errno = work->prov_errno;
	struct settle_rdm_op *op = inject ? NULL : work->op;
	char text[SETTLE_PEER_TEXT];

	settle_rma_drop(conn, work);
	if (op) {
		settle_op_fail_with(op, err, prov_errno);
	} else if (inject) {
		settle_tracker_count(&conn->rxm->rdm.ep.track, SETTLE_WRITE,
				     err);
		settle_complain("an injected write to %s failed: %s",
				settle_peer_text(conn->base.peer, text),
				fi_strerror(err));
	}
}

static bool ask_for_check(struct settle_rxm_conn *conn,
			  const struct settle_work *rma)
{
	struct settle_work *work =
		settle_rxm_take_packet(conn, SETTLE_PACKET_CHECK, 0);

	if (!work)
		return false;
	work->packet->data = rma->replay == SETTLE_REPLAY_WRITE;
	memcpy(settle_payload(work->packet), &rma->remote, sizeof(rma->remote));
	return settle_rxm_posted(
		conn, work,
		settle_rxm_send(conn, work, sizeof(rma->remote), 0));
}

/* tcp answers a bad key by closing the connection, and does not say whose. */
bool settle_rma_repeat(struct settle_rxm_conn *conn, struct settle_work *work)
{
	ssize_t ret;

	if (conn->check == SETTLE_CHECK_ASKED)
		return false;
	if (!conn->rxm->rdm.quirks->verbs &&
	    (conn->check == SETTLE_CHECK_NONE ||
	     conn->checked != work->wr_id)) {
		conn->checked = work->wr_id;
		conn->check = ask_for_check(conn, work) ? SETTLE_CHECK_ASKED :
							  SETTLE_CHECK_NONE;
		return false;
	}
	if (conn->check == SETTLE_CHECK_FAILED) {
		work->err = FI_EACCES;
		work->prov_errno = -FI_EACCES;
		settle_rma_fail(conn, work);
		return true;
	}
	ret = post(conn, work, work->replay == SETTLE_REPLAY_READ);
	if (ret)
		settle_rxm_note_refusal(conn, ret);
	else
		settle_rxm_end_replay(conn, work);
	return !ret;
}

static bool are_open(struct settle_keys *keys,
		     const struct settle_remote_iov *regions, uint64_t access)
{
	bool open = true;

	settle_lock(&keys->lock);
	for (int i = 0; i < regions->count && open; i++)
		open = settle_region_resolve_locked(
			keys, regions->iov[i].key, regions->iov[i].addr,
			regions->iov[i].len, access);
	settle_unlock(&keys->lock);
	return open;
}

static bool apply_write(struct settle_rxm_conn *conn,
			const struct settle_header *header)
{
	struct settle_keys *keys = &conn->rxm->rdm.domain->keys;
	void *memory;

	settle_lock(&keys->lock);
	memory = settle_region_resolve_locked(keys, header->tag, header->msg_id,
					      header->size, FI_REMOTE_WRITE);
	if (memory)
		memcpy(memory, settle_payload(header), header->size);
	settle_unlock(&keys->lock);
	if (!memory)
		settle_target_refuse_write(conn->base.peer);
	return memory;
}

bool settle_rma_on_packet(struct settle_rxm_conn *conn,
			  const struct settle_header *header)
{
	struct settle_envelope envelope = {
		.size = header->size,
		.data = header->data,
		.flags = (uint32_t)(header->flags & FI_REMOTE_CQ_DATA),
	};

	if (header->type == SETTLE_PACKET_CHECK) {
		conn->verdict = are_open(
			&conn->rxm->rdm.domain->keys, settle_payload(header),
			header->data ? FI_REMOTE_WRITE : FI_REMOTE_READ);
		settle_rxm_owe(conn, SETTLE_PACKET_VERDICT);
		return true;
	}
	if (header->type == SETTLE_PACKET_VERDICT) {
		if (conn->check == SETTLE_CHECK_ASKED)
			conn->check = header->data ? SETTLE_CHECK_PASSED :
						     SETTLE_CHECK_FAILED;
		return true;
	}
	if (header->type == SETTLE_PACKET_WRITE && !apply_write(conn, header))
		return true;
	return !envelope.flags ||
	       settle_target_report_write(&conn->rxm->rdm, conn->base.peer,
					  &envelope);
}
