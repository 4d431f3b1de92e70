/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/arrival.h"

void settle_message_init(struct settle_message *message,
			 struct settle_peer *peer,
			 const struct settle_envelope *envelope)
{
	message->match.peer = peer;
	message->match.tag = envelope->tag;
	message->size = envelope->size;
	message->flags = envelope->flags;
	message->data = envelope->data;
	message->err = 0;
	message->arriving = message->claimed = false;
	message->tagged = envelope->tagged;
}

void settle_message_free(struct settle_rdm *rdm, struct settle_message *message)
{
	settle_peer_put(rdm, message->match.peer);
	if (message->payload != (char *)(message + 1))
		free(message->payload);
	free(message);
}

void settle_arrival_init(struct settle_arrival *arrival,
			 struct settle_conn *conn,
			 const struct settle_envelope *envelope)
{
	settle_message_init(&arrival->message, conn->peer, envelope);
	arrival->message.arriving = true;
	arrival->conn = conn;
}

/* By what has come, since the size is only the peer's word. */
bool settle_arrival_make_room(struct settle_arrival *arrival, size_t len)
{
	size_t needed = arrival->offset + len;
	size_t wanted = settle_min(4 * needed, arrival->message.size);
	char *grown;

	if (arrival->message.payload && needed <= arrival->capacity)
		return true;
	grown = realloc(arrival->message.payload, wanted + 1);
	if (!grown)
		return false;
	arrival->message.payload = grown;
	arrival->capacity = wanted;
	return true;
}

void settle_arrival_aim(struct settle_arrival *arrival,
			const struct settle_target *target)
{
	struct settle_message *message = &arrival->message;

	arrival->matched = true;
	arrival->target = *target;
	settle_scatter(target->vector.iov, target->vector.count, 0,
		       message->payload, arrival->offset);
	free(message->payload);
	message->payload = NULL;
}

void settle_arrival_end(struct settle_arrival *arrival, int err, int own_err)
{
	struct settle_message *message = &arrival->message;
	struct settle_rdm *rdm = arrival->conn->rdm;
	const struct settle_rdm_op *op = arrival->target.op;

	if (err && op && op->op.kind == SETTLE_MULTI_RECV)
		arrival->conn->lost_something = true;
	else if (err && op)
		arrival->conn->failed_something = true;
	settle_list_remove(&arrival->link);
	message->arriving = false;
	message->err = err;
	if (err) {
		free(message->payload);
		message->payload = NULL;
	}
	if (!arrival->matched)
		return;
	/* A close reports the receives itself, in their order. */
	if (!err || !rdm->closing)
		settle_target_finish(rdm, &arrival->target, message,
				     err ? err : own_err);
	settle_message_free(rdm, message);
}

bool settle_conn_is_awaited(const struct settle_conn *conn)
{
	const struct settle_arrival *arrival;

	if (!settle_list_empty(&conn->ops) ||
	    !settle_list_empty(&conn->peer->receives))
		return true;
	settle_list_for_each(&conn->arrivals, struct settle_arrival, arrival,
			     link) {
		if (arrival->matched)
			return true;
	}
	return false;
}
