/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/output.h"

#include "base/log.h"
#include "rdm/op.h"
#include "tcp/frame.h"
#include "tcp/regions.h"
#include "tcp/socket.h"
#include "rdm/burst.h"

#define BATCH_FRAMES 64
/* Beyond this a socket has no room anyway. */
#define BATCH_BYTES ((uint64_t)8 << 20)
/* Stock takes any number, whatever its tx_attr says. */
#define FEWEST_TRANSMITS 65536

/* What one system call is to write. */
struct batch {
	struct settle_frame *frames[BATCH_FRAMES];
	size_t frame_count;
	struct iovec iov[BATCH_FRAMES * (1 + SETTLE_IOV_LIMIT)];
	size_t iov_count;
	uint64_t bytes;
	uint8_t number;
	/* The keys, once they have been locked for the reply to a read. */
	struct settle_keys *keys;
};

static bool resolve(struct settle_tcp_conn *conn, struct batch *batch,
		    struct settle_frame *frame)
{
	if (!batch->keys) {
		batch->keys = &conn->base.rdm->domain->keys;
		settle_lock(&batch->keys->lock);
	}
	return settle_regions_resolve_locked(batch->keys, frame->regions,
					     frame->region_count,
					     FI_REMOTE_READ, &frame->data);
}

/* False if nothing can follow it in the batch. */
static bool add(struct settle_tcp_conn *conn, struct batch *batch,
		struct settle_frame *frame)
{
	size_t head_sent = settle_min(frame->sent, frame->head);
	struct settle_vector rest;

	if (frame->type == SETTLE_FRAME_READ_REPLY &&
	    !resolve(conn, batch, frame)) {
		if (frame->sent || !conn->base.session.agreed)
			return false;
		settle_frame_replace(conn, frame, SETTLE_FRAME_READ_REFUSED);
	}
	if (!frame->sent)
		frame->bytes[SETTLE_HEADER_NUMBER_AT] = batch->number++;
	if (head_sent < frame->head)
		batch->iov[batch->iov_count++] =
			(struct iovec){ frame->bytes + head_sent,
					frame->head - head_sent };
	if (frame->size > frame->head) {
		settle_vector_slice(&frame->data, NULL,
				    frame->sent - head_sent - frame->skipped,
				    SIZE_MAX, &rest);
		memcpy(batch->iov + batch->iov_count, rest.iov,
		       rest.count * sizeof(*rest.iov));
		batch->iov_count += rest.count;
	}
	batch->bytes += frame->size - frame->sent;
	batch->frames[batch->frame_count++] = frame;
	return batch->frame_count < BATCH_FRAMES && batch->bytes < BATCH_BYTES;
}

static bool add_all(struct settle_tcp_conn *conn, struct batch *batch,
		    struct settle_list *frames)
{
	struct settle_frame *frame;

	settle_list_for_each(frames, struct settle_frame, frame, link) {
		if (!add(conn, batch, frame))
			return false;
	}
	return true;
}

/* Returns the bytes written, or an error. -FI_EKEYREJECTED: a closed region. */
static ssize_t write_batch(struct settle_tcp_conn *conn, struct batch *batch)
{
	const int flags = MSG_NOSIGNAL | MSG_DONTWAIT;
	struct msghdr msg = { .msg_iov = batch->iov };
	ssize_t ret = -FI_EKEYREJECTED;

	batch->frame_count = batch->iov_count = batch->bytes = 0;
	batch->number = conn->next_number;
	batch->keys = NULL;
	if ((!conn->begun || add(conn, batch, conn->begun)) &&
	    add_all(conn, batch, &conn->replies))
		add_all(conn, batch, &conn->transmits);
	msg.msg_iovlen = batch->iov_count;
	if (batch->iov_count == 1)
		ret = send(conn->base.socket, batch->iov->iov_base,
			   batch->iov->iov_len, flags);
	else if (batch->iov_count)
		ret = sendmsg(conn->base.socket, &msg, flags);
	if (ret == -1)
		ret = -errno;
	else if (ret > 0 && conn->base.session.agreed)
		settle_stream_keep(&conn->kept, conn->base.socket, batch->iov,
				   batch->iov_count, (size_t)ret);
	if (batch->keys)
		settle_unlock(&batch->keys->lock);
	return ret;
}

/*
 * An ack that reaches a process that has been killed destroys what its socket
 * still holds. So nothing succeeds behind one that stock would not ask for.
 */
static bool must_follow_ack(const struct settle_tcp_conn *conn,
			    const struct settle_frame *frame)
{
	return conn->induced_acks && frame->op &&
	       !settle_list_empty(&conn->unacked);
}

static void end_writing(struct settle_tcp_conn *conn,
			struct settle_frame *frame)
{
	conn->begun = NULL;
	/* Only now may its owner change the memory. */
	if (frame->type == SETTLE_FRAME_READ_REPLY)
		settle_counter_add(conn->base.rdm->ep.track
					   .counters[SETTLE_COUNT_REMOTE_READ],
				   0);
	if (frame->type == SETTLE_FRAME_RTS)
		settle_list_move(&conn->offered, &frame->link);
	else if (frame->type == SETTLE_FRAME_READ)
		settle_list_move(&conn->reading, &frame->link);
	else if (frame->wants_ack || must_follow_ack(conn, frame))
		settle_list_move(&conn->unacked, &frame->link);
	else
		settle_frame_finish(conn, frame);
}

static void account(struct settle_tcp_conn *conn, const struct batch *batch,
		    uint64_t written)
{
	for (size_t i = 0; written && i < batch->frame_count; i++) {
		struct settle_frame *frame = batch->frames[i];
		uint64_t part = settle_min(written, frame->size - frame->sent);

		conn->next_number += !frame->sent;
		frame->sent += part;
		written -= part;
		if (frame->sent == frame->size) {
			end_writing(conn, frame);
		} else {
			settle_list_remove(&frame->link);
			conn->begun = frame;
		}
	}
}

/* A socket that cannot be written may still hold the peer's last messages. */
static void fail(struct settle_tcp_conn *conn, int err)
{
	if (err == FI_EKEYREJECTED && !conn->base.session.agreed) {
		settle_regions_refuse(conn);
	} else if (err == FI_EKEYREJECTED) {
		if (settle_tcp_abandon(conn))
			settle_frame_replace(conn, conn->begun,
					     SETTLE_FRAME_READ_REFUSED);
	} else if (err == EFAULT || err == EINVAL) {
		SETTLE_WARN(EP_DATA, "a send's buffer cannot be read\n");
		settle_conn_cut(&conn->base);
	} else if (err == ENOMEM || err == ENOBUFS || err == EINTR) {
		settle_rdm_retry_later(conn->base.rdm);
	} else if (err != EAGAIN) {
		conn->base.state = SETTLE_CONN_DRAINING;
		conn->base.ending = SETTLE_END_LOST;
		conn->base.err = settle_loss_error(err);
		conn->hung_up = true;
		shutdown(conn->base.socket, SHUT_RD);
	}
}

/* False once the socket is full. */
static bool resend(struct settle_tcp_conn *conn)
{
	while (settle_stream_is_behind(&conn->kept)) {
		struct iovec next = settle_stream_next(&conn->kept);
		ssize_t ret = send(conn->base.socket, next.iov_base,
				   next.iov_len, MSG_NOSIGNAL | MSG_DONTWAIT);

		if (ret < 0) {
			fail(conn, errno);
			return false;
		}
		conn->kept.resent += (size_t)ret;
	}
	return true;
}

void settle_tcp_write(struct settle_tcp_conn *conn)
{
	struct batch batch;

	settle_burst_end(&conn->base);
	while (conn->base.state == SETTLE_CONN_UP && resend(conn) &&
	       settle_tcp_has_output(conn)) {
		ssize_t ret = write_batch(conn, &batch);

		if (ret < 0) {
			fail(conn, (int)-ret);
			break;
		}
		account(conn, &batch, (uint64_t)ret);
		if ((uint64_t)ret < batch.bytes)
			break;
	}
	settle_tcp_rewatch(conn);
}

/* No more of the regions than the buffers cover. False if they are shorter. */
static bool fit_regions(const struct settle_request *request,
			struct fi_rma_iov regions[SETTLE_IOV_LIMIT])
{
	size_t left = request->len;

	for (size_t i = 0; i < request->remote_count; i++) {
		regions[i] = request->remote[i];
		regions[i].len = settle_min(regions[i].len, left);
		left -= regions[i].len;
	}
	return !left;
}

static void describe(const struct settle_request *request,
		     struct settle_frame_header *header)
{
	static const enum settle_frame_type types[] = {
		[SETTLE_SEND] = SETTLE_FRAME_MSG,
		[SETTLE_TSEND] = SETTLE_FRAME_TAGGED,
		[SETTLE_WRITE] = SETTLE_FRAME_WRITE,
		[SETTLE_READ] = SETTLE_FRAME_READ,
	};
	bool reads = request->kind == SETTLE_READ;
	uint64_t flags = reads ? 0 : request->flags;

	header->type = types[request->kind];
	header->index = 0;
	header->commits =
		request->kind == SETTLE_WRITE && flags & FI_COMMIT_COMPLETE;
	header->wants_ack = header->commits || flags & (FI_TRANSMIT_COMPLETE |
							FI_DELIVERY_COMPLETE);
	header->payload = reads ? 0 : request->len;
	header->envelope.size = request->len;
	header->envelope.flags = (uint32_t)(flags & FI_REMOTE_CQ_DATA);
	header->envelope.data = request->data;
	header->envelope.tag = request->tag;
	header->region_count =
		settle_kind_is_rma(request->kind) ? request->remote_count : 0;
}

/* The peer may hold no longer an unexpected message than we would. */
static bool needs_rendezvous(const struct settle_tcp_conn *conn,
			     const struct settle_request *request)
{
	const struct settle_rdm_config *config = conn->base.rdm->config;

	return request->len > config->longest_saved &&
	       request->len > config->eager_limit &&
	       request->kind == SETTLE_TSEND && conn->rendezvous;
}

static void attach(struct settle_tcp_conn *conn, struct settle_frame *frame,
		   const struct settle_request *request)
{
	frame->later = request->len;
	if (request->kind != SETTLE_READ &&
	    request->len <= conn->base.rdm->config->eager_limit) {
		settle_gather(frame->bytes + frame->head, request->iov,
			      request->count, 0, request->len);
		frame->head += request->len;
	} else {
		settle_vector_init(&frame->data, request->iov, NULL,
				   request->count, request->len);
	}
	if (request->inject) {
		frame->inject = (uint8_t)request->kind;
		conn->base.injects++;
		return;
	}
	frame->op = settle_op_accept_transmit(&conn->base, request);
	frame->op->tx.frame = frame;
	if (frame->type == SETTLE_FRAME_RTS)
		frame->op->op.state |= SETTLE_OP_AWAITS_PEER;
}

static bool hold(struct settle_conn *base, const struct settle_request *request)
{
	if (request->len > base->rdm->config->eager_limit)
		return false;
	if (settle_conn_holds_burst(base))
		return settle_burst_suits(request) && settle_burst_grow(base);
	if (!settle_burst_is_on(base, request))
		return false;
	settle_burst_begin(base);
	return true;
}

void settle_tcp_send_burst(struct settle_conn *base)
{
	settle_tcp_write(settle_to_tcp_conn(base));
}

ssize_t settle_tcp_transmit(struct settle_conn *base,
			    const struct settle_request *request)
{
	struct settle_tcp_conn *conn = settle_to_tcp_conn(base);
	bool waits = settle_tcp_has_output(conn) &&
		     !settle_conn_holds_burst(base),
	     induces_ack;
	struct fi_rma_iov regions[SETTLE_IOV_LIMIT];
	struct settle_frame_header header;
	struct settle_frame *frame;

	describe(request, &header);
	header.regions = regions;
	if (header.region_count && !fit_regions(request, regions)) {
		SETTLE_WARN(EP_DATA, "cannot post: its remote regions are "
				     "shorter than its buffers\n");
		return -FI_EINVAL;
	}
	if ((conn->transmit_count >= FEWEST_TRANSMITS &&
	     conn->transmit_count >= base->rdm->tx_size) ||
	    (request->inject && conn->induced_acks) ||
	    !settle_frames_reserve(settle_tcp_of(conn)))
		return -FI_EAGAIN;
	if (needs_rendezvous(conn, request)) {
		header.type = SETTLE_FRAME_RTS;
		header.payload = 0;
		header.index = settle_frame_take_index(conn);
		if (!header.index)
			return -FI_EAGAIN;
	}
	induces_ack = request->kind == SETTLE_WRITE && base->session.agreed &&
		      !request->inject && !header.wants_ack;
	header.wants_ack |= induces_ack;
	frame = settle_frame_take(conn, &header);
	frame->induces_ack = induces_ack;
	conn->induced_acks += induces_ack;
	attach(conn, frame, request);
	settle_list_append(&conn->transmits, &frame->link);
	if (!waits && !hold(base, request))
		settle_tcp_write(conn);
	if (settle_unlikely(base->injects) && !base->wanted)
		settle_conn_want(base);
	return 0;
}
