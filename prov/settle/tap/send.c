/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sends that rxm forgets when their connection closes: rendezvous requests and
 * atomics that wait for a reply, and segmented messages that are partly out.
 * We look at outgoing packets only while such a post is in progress.
 */
#include "tap/state.h"

#include <arpa/inet.h>

static _Thread_local struct settle_send *posting;

static void end_grants(struct settle_send *send)
{
	for (int i = 0; i < SETTLE_RXM_IOV_LIMIT; i++)
		settle_grant_end(send->tap->keys, &send->grants[i]);
}

static void stop_awaiting_locked(struct settle_send *send)
{
	if (send->awaiting)
		settle_table_remove(&send->tap->awaited, &send->by_id);
	if (send->marked)
		settle_table_remove(&send->tap->markers, &send->marker.link);
	send->awaiting = send->marked = false;
}

/* The record is of no more use to the tap. */
static void detach_locked(struct settle_send *send)
{
	stop_awaiting_locked(send);
	end_grants(send);
	settle_list_remove(&send->link);
	if (send->conn)
		settle_conn_stir_locked(send->conn);
	send->conn = NULL;
	if (!send->wr_id && !send->posting)
		settle_list_append(&send->tap->unused_sends, &send->link);
}

static bool is_for_send(uint64_t access)
{
	return posting && access == FI_REMOTE_READ;
}

static void note_mr(struct fid_mr *mr)
{
	if (posting->mr_count < SETTLE_RXM_IOV_LIMIT)
		posting->mrs[posting->mr_count++] = mr;
}

const struct settle_key_hooks settle_send_key_hooks = {
	.is_for_send = is_for_send,
	.note_mr = note_mr,
};

/* NULL unless the packet is the first of the operation being posted. */
static struct settle_send *before_packet(struct settle_conn *conn,
					 struct settle_rxm_packet *packet)
{
	struct settle_send *send = posting;
	const struct settle_rxm_header *header = &packet->header;

	if (!send || send->conn || !conn->peer ||
	    !settle_rxm_starts_operation(header) ||
	    header->type == SETTLE_RXM_EAGER)
		return NULL;
	send->type = header->type;
	for (int i = 0; send->type == SETTLE_RXM_REQUEST &&
			i < packet->request.count && i < SETTLE_RXM_IOV_LIMIT;
	     i++)
		settle_grant_begin(conn->tap->keys, &send->grants[i],
				   &packet->request.regions[i], conn);
	return send;
}

static void after_packet(struct settle_send *send, struct settle_conn *conn,
			 uint64_t msg_id, void *context)
{
	struct settle_tap *tap = conn->tap;

	settle_lock(&tap->lock);
	send->conn = conn;
	settle_list_append(&conn->sends, &send->link);
	settle_conn_stir_locked(conn);
	send->awaiting = send->type != SETTLE_RXM_SEGMENT;
	if (send->awaiting)
		settle_table_insert(&tap->awaited, &send->by_id, msg_id);
	send->marked = send->awaiting && context;
	if (send->marked)
		settle_marker_add_locked(tap, &send->marker, SETTLE_IS_SEND,
					 context);
	settle_unlock(&tap->lock);
}

/* A NULL context makes it an inject. */
static ssize_t watch_send(struct fid_ep *ep, const void *buf, size_t len,
			  void *desc, fi_addr_t dest, void *context)
{
	struct settle_conn *conn = settle_conn_of(&ep->fid);
	struct fi_ops_msg *real = &conn->tap->real_msg_ops;
	struct settle_rxm_packet *packet = (struct settle_rxm_packet *)buf;
	struct settle_send *send = before_packet(conn, packet);
	ssize_t ret = context ? real->send(ep, buf, len, desc, dest, context) :
				real->inject(ep, buf, len, dest);

	if (send && ret)
		end_grants(send);
	else if (send)
		after_packet(send, conn, packet->header.msg_id, context);
	return ret;
}

static ssize_t watch_inject(struct fid_ep *ep, const void *buf, size_t len,
			    fi_addr_t dest)
{
	return watch_send(ep, buf, len, NULL, dest, NULL);
}

static void choose(const struct settle_tap *tap, struct fi_ops_msg *ops)
{
	settle_set_slot(ops->send,
			tap->watching ? watch_send : tap->real_msg_ops.send);
	settle_set_slot(ops->inject, tap->watching ? watch_inject :
						     tap->real_msg_ops.inject);
}

void settle_send_choose_locked(struct settle_tap *tap)
{
	choose(tap, &tap->msg_ops);
	choose(tap, &tap->opening_msg_ops);
}

struct settle_send *settle_send_begin(struct settle_tap *tap, uint64_t wr_id,
				      size_t result_len)
{
	struct settle_send *send;

	settle_lock(&tap->lock);
	if (settle_list_empty(&tap->unused_sends)) {
		send = malloc(sizeof(*send));
	} else {
		send = settle_list_first(&tap->unused_sends, struct settle_send,
					 link);
		settle_list_remove(&send->link);
	}
	if (send) {
		*send = (struct settle_send){ .tap = tap,
					      .wr_id = wr_id,
					      .result_len = result_len,
					      .posting = true };
		settle_list_init(&send->link);
		tap->watching++;
		settle_send_choose_locked(tap);
	}
	settle_unlock(&tap->lock);
	posting = send;
	return send;
}

void settle_send_end(struct settle_send *send, bool accepted)
{
	struct settle_tap *tap = send->tap;

	posting = NULL;
	settle_lock(&tap->lock);
	tap->watching--;
	settle_send_choose_locked(tap);
	send->posting = false;
	if (!accepted)
		send->wr_id = 0;
	if (!accepted || (!send->wr_id && !send->conn))
		detach_locked(send);
	settle_unlock(&tap->lock);
}

void settle_send_forget(struct settle_send *send)
{
	struct settle_tap *tap = send->tap;

	settle_lock(&tap->lock);
	send->wr_id = 0;
	detach_locked(send);
	settle_unlock(&tap->lock);
}

bool settle_send_doomed(struct settle_send *send)
{
	bool doomed;

	settle_lock(&send->tap->lock);
	doomed = send->doomed;
	settle_unlock(&send->tap->lock);
	return doomed;
}

bool settle_send_worth_cutting(struct settle_send *send)
{
	struct settle_tap *tap = send->tap;
	bool worth;

	settle_lock(&tap->lock);
	worth = !send->err && !send->doomed;
	for (int i = 0; i < SETTLE_RXM_IOV_LIMIT; i++)
		worth &= settle_grant_revocable(tap->keys, &send->grants[i]);
	settle_unlock(&tap->lock);
	return worth;
}

/* A reply to a send that we have finished would corrupt rxm's next one. */
bool settle_send_replied_locked(struct settle_tap *tap,
				const struct settle_rxm_header *reply)
{
	struct settle_table_link *link =
		settle_table_find(&tap->awaited, reply->msg_id);
	struct settle_send *send;

	if (!link)
		return !tap->abandoned_sends;
	send = settle_container(link, struct settle_send, by_id);
	if (settle_conn_numbered_locked(tap, reply->conn_id) &&
	    settle_conn_numbered_locked(tap, reply->conn_id)->peer !=
		    send->conn->peer)
		return false;
	send->mr_count = 0;
	detach_locked(send);
	return true;
}

static void doom_locked(struct settle_send *send)
{
	stop_awaiting_locked(send);
	send->doomed = true;
	send->tap->abandoned_sends = true;
}

/* rxm will report it and take its credit back, but not close its regions. */
void settle_send_failed_locked(struct settle_marker *marker, int err)
{
	struct settle_send *send =
		settle_container(marker, struct settle_send, marker);

	settle_teardown_begin_locked(send->conn, err);
	doom_locked(send);
}

static void forge_reply(struct settle_rxm_packet *packet,
			const struct settle_send *send)
{
	packet->header.msg_id = send->by_id.key;
	if (send->type == SETTLE_RXM_REQUEST) {
		packet->header.type = SETTLE_RXM_READ_DONE;
		return;
	}
	/*
	 * A failed reply would make rxm report errors that name no operation.
	 */
	packet->header.type = SETTLE_RXM_ATOMIC_REPLY;
	packet->atomic_reply.result_len = htonl((uint32_t)send->result_len);
}

bool settle_send_play_locked(struct settle_conn *conn)
{
	struct settle_rxm_packet *packet;
	struct settle_send *send;

	settle_list_for_each_safe(&conn->sends, struct settle_send, send,
				  link) {
		if (send->awaiting) {
			packet = settle_carrier_forge_locked(conn);
			if (!packet)
				return true;
			forge_reply(packet, send);
			doom_locked(send);
			send->mr_count = 0;
			conn->quiet_rounds = 0;
		}
		settle_list_move(&conn->played_sends, &send->link);
	}
	return false;
}

static void release_locked(struct settle_conn *conn, struct settle_send *send)
{
	if (send->awaiting)
		doom_locked(send);
	while (send->mr_count)
		fi_close(&send->mrs[--send->mr_count]->fid);
	for (int i = 0; i < SETTLE_RXM_IOV_LIMIT; i++) {
		if (send->grants[i].alias || conn->peer_closed)
			settle_grant_end(conn->tap->keys, &send->grants[i]);
	}
	send->conn = NULL;
	send->err = conn->err ? conn->err : FI_ECONNRESET;
	if (send->wr_id)
		settle_list_move(&conn->tap->lost_sends, &send->link);
	else
		detach_locked(send);
}

void settle_send_release_locked(struct settle_conn *conn)
{
	struct settle_send *send;

	settle_list_for_each_safe(&conn->played_sends, struct settle_send, send,
				  link)
		release_locked(conn, send);
	settle_list_for_each_safe(&conn->sends, struct settle_send, send, link)
		release_locked(conn, send);
	settle_grants_revoke(conn->tap->keys, conn);
}

static bool peer_can_read(const struct settle_send *send)
{
	for (int i = 0; i < SETTLE_RXM_IOV_LIMIT; i++) {
		if (settle_grant_alive(send->tap->keys, &send->grants[i]))
			return true;
	}
	return false;
}

size_t settle_tap_lost_sends(struct settle_tap *tap,
			     struct settle_lost_send *lost, size_t room,
			     bool *holding)
{
	struct settle_send *send;
	size_t count = 0;

	settle_lock(&tap->lock);
	settle_list_for_each_safe(&tap->lost_sends, struct settle_send, send,
				  link) {
		if (count == room)
			break;
		if (peer_can_read(send))
			continue;
		settle_list_remove(&send->link);
		lost[count++] =
			(struct settle_lost_send){ send->wr_id, send->err };
	}
	*holding = !settle_list_empty(&tap->lost_sends);
	settle_unlock(&tap->lock);
	return count;
}
