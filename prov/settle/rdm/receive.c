/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/receive.h"

#include "base/log.h"
#include "rdm/mpi.h"
#include "rdm/op.h"
#include "rdm/status.h"
#include "rdm/notes.h"

static struct settle_message *message_of(struct settle_unexpected *unexpected)
{
	return unexpected ? settle_container(unexpected, struct settle_message,
					     match) :
			    NULL;
}

static void land(struct settle_rdm *rdm, const struct settle_target *target,
		 const struct settle_message *message, const void *payload)
{
	if (!message->err)
		settle_scatter(target->vector.iov, target->vector.count, 0,
			       payload, target->vector.len);
	settle_target_finish(rdm, target, message, message->err);
}

static void stop_holding(const struct settle_message *message)
{
	message->match.peer->held -= !!message->held;
	message->match.peer->held_bytes -= message->held;
}

/* With no operation, discards it. True if the receive is still posted. */
static bool deliver(struct settle_rdm *rdm, struct settle_message *message,
		    struct settle_rdm_op *op)
{
	struct settle_target target = { 0 };
	bool stays = op && settle_target_aim(rdm, op, message->size, &target);

	stop_holding(message);
	if (message->arriving) {
		settle_arrival_aim(settle_arrival_of(message), &target);
		rdm->protocol->matched(settle_arrival_of(message));
	} else {
		land(rdm, &target, message, message->payload);
		settle_message_free(rdm, message);
	}
	return stays;
}

static void keep(struct settle_rdm *rdm, struct settle_message *message,
		 size_t bytes)
{
	/* The size is only the peer's word. */
	message->held = sizeof(*message) + settle_min(bytes, (size_t)INT32_MAX);
	message->match.peer->held++;
	message->match.peer->held_bytes += message->held;
	settle_match_keep(&rdm->matchers[message->tagged], &message->match);
	settle_note_add(rdm, message);
}

static void take(struct settle_rdm *rdm, struct settle_message *message)
{
	settle_match_take(&rdm->matchers[message->tagged], &message->match);
	settle_note_remove(rdm, message);
}

static bool keep_whole(struct settle_conn *conn,
		       const struct settle_envelope *envelope,
		       const void *payload)
{
	struct settle_message *message =
		malloc(sizeof(*message) + envelope->size);

	if (!message)
		return false;
	settle_message_init(message, settle_peer_hold(conn->peer), envelope);
	message->payload = memcpy(message + 1, payload, envelope->size);
	conn->peer->status->received++;
	keep(conn->rdm, message, envelope->size);
	return true;
}

bool settle_receive_whole(struct settle_conn *conn,
			  const struct settle_envelope *envelope,
			  const void *payload)
{
	struct settle_posted *posted = settle_receive_find(conn, envelope);
	struct settle_rdm *rdm = conn->rdm;
	struct settle_message message;
	struct settle_target target;

	if (!posted)
		return keep_whole(conn, envelope, payload);
	conn->peer->status->received++;
	if (settle_target_fill(rdm, settle_posted_op(posted), conn->peer,
			       envelope, payload))
		return true;
	settle_message_init(&message, conn->peer, envelope);
	settle_target_aim(rdm, settle_posted_op(posted), message.size, &target);
	land(rdm, &target, &message, payload);
	return true;
}

void settle_receive_begin(struct settle_arrival *arrival,
			  struct settle_posted *posted, size_t held)
{
	struct settle_conn *conn = arrival->conn;

	settle_peer_hold(conn->peer)->status->received++;
	settle_list_append(&conn->arrivals, &arrival->link);
	if (posted)
		deliver(conn->rdm, &arrival->message, settle_posted_op(posted));
	else
		keep(conn->rdm, &arrival->message, held);
}

void settle_receive_withdraw(struct settle_arrival *arrival)
{
	struct settle_message *message = &arrival->message;

	if (settle_receive_is_taken(arrival))
		return;
	take(arrival->conn->rdm, message);
	stop_holding(message);
	arrival->matched = true;
}

/* Fills in the entry that the post will have. False without memory. */
static inline bool note_buffers(struct settle_rdm_op *op,
				const struct settle_request *request)
{
	op->rx.posted.pattern = NULL;
	op->rx.vector = NULL;
	op->rx.landing = 0;
	op->rx.err = 0;
	op->rx.buffer = request->count ? *request->iov : (struct iovec){ 0 };
	op->rx.desc = request->count ? settle_request_desc(request, 0) : NULL;
	if (request->count <= 1)
		return true;
	op->rx.vector = malloc(sizeof(*op->rx.vector));
	if (op->rx.vector)
		settle_vector_init(op->rx.vector, request->iov, request->desc,
				   request->count, SIZE_MAX);
	return op->rx.vector;
}

/* A peek or a discard moves no data, so no counter counts it. */
static void answer(struct settle_rdm *rdm, const struct settle_request *request,
		   const struct settle_message *message)
{
	struct settle_rdm_op *op = settle_op_accept(
		&rdm->ep.track.rq_list, request,
		request->flags & (FI_CLAIM | FI_DISCARD) ? SETTLE_CLAIM :
							   SETTLE_TRECV);
	struct settle_err_entry result = {
		.entry = { .flags = FI_TAGGED | FI_RECV, .tag = request->tag },
		.err = FI_ENOMSG,
		.prov_errno = -FI_ENOMSG,
		.src_addr = FI_ADDR_NOTAVAIL,
	};

	if (message)
		result = settle_message_entry(rdm, message, SETTLE_TRECV);
	if (request->flags & FI_PEEK)
		op->op.state &= ~SETTLE_OP_SILENT;
	op->op.state |= SETTLE_OP_COUNTED;
	settle_op_finish(op, &result);
}

static void peek(struct settle_rdm *rdm, const struct settle_request *request,
		 struct settle_message *message)
{
	answer(rdm, request, message);
	if (message)
		rdm->status.probe.since = 0;
	else
		settle_attempt_note(&rdm->status.probe, request,
				    rdm->status.last_call);
	if (!message || !(request->flags & (FI_CLAIM | FI_DISCARD)))
		return;
	take(rdm, message);
	if (request->flags & FI_DISCARD) {
		deliver(rdm, message, NULL);
		return;
	}
	message->claimed = true;
	settle_list_append(&rdm->claims, &message->match.link);
	settle_table_insert(&rdm->claimed, &message->claim,
			    (uintptr_t)request->context);
}

static ssize_t claim(struct settle_rdm *rdm,
		     const struct settle_request *request)
{
	struct settle_queue *queue = &rdm->ep.track.rq_list;
	struct settle_table_link *link =
		settle_table_find(&rdm->claimed, (uintptr_t)request->context);
	struct settle_rdm_op *op = NULL;
	struct settle_message *message;

	if (!link || !(request->flags & FI_CLAIM)) {
		SETTLE_WARN(EP_DATA, "no completed FI_PEEK | FI_CLAIM has this "
				     "claim's context\n");
		return -FI_EINVAL;
	}
	message = settle_container(link, struct settle_message, claim);
	if (request->flags & FI_DISCARD)
		answer(rdm, request, message);
	else if (note_buffers(settle_op_next(queue), request))
		op = settle_op_accept(queue, request, SETTLE_CLAIM);
	else
		return -FI_EAGAIN;
	settle_table_remove(&rdm->claimed, link);
	settle_list_remove(&message->match.link);
	deliver(rdm, message, op);
	return 0;
}

static void await_peer(struct settle_rdm *rdm, struct settle_rdm_op *op,
		       struct settle_peer *peer)
{
	settle_list_append(&settle_peer_hold(peer)->receives, &op->link);
	if (!peer->lost) {
		if (!peer->conn || !peer->conn->was_up)
			settle_peer_await(rdm, peer);
		return;
	}
	op->op.state |= SETTLE_OP_LOST;
	settle_peer_suspect(rdm, peer);
}

static ssize_t receive(struct settle_rdm *rdm,
		       const struct settle_request *request,
		       const struct settle_selector *selector,
		       struct settle_message *message)
{
	struct settle_matcher *matcher = settle_matcher_of(rdm, request->kind);
	struct settle_queue *queue = &rdm->ep.track.rq_list;
	struct settle_rdm_op *op = settle_op_next(queue);
	bool posts = !message || request->kind == SETTLE_MULTI_RECV;

	if (!note_buffers(op, request))
		return -FI_EAGAIN;
	if (posts && !settle_match_post(matcher, &op->rx.posted, selector,
					++rdm->receives_posted)) {
		free(op->rx.vector);
		return -FI_EAGAIN;
	}
	settle_op_accept(queue, request, request->kind);
	if (posts && selector->peer)
		await_peer(rdm, op, selector->peer);
	else if (settle_unlikely(rdm->crash_time) && !message)
		settle_mpi_check_receive(rdm, op);
	while (message) {
		take(rdm, message);
		if (!deliver(rdm, message, op))
			break;
		message = message_of(
			settle_match_find_unexpected(matcher, selector));
	}
	return 0;
}

ssize_t settle_receive_post(struct settle_rdm *rdm,
			    const struct settle_request *request)
{
	uint64_t flags = request->kind == SETTLE_TRECV ? request->flags : 0;
	struct settle_selector selector = { request->tag, request->ignore,
					    NULL };
	struct settle_message *message;

	if (flags & (FI_CLAIM | FI_DISCARD) && !(flags & FI_PEEK))
		return claim(rdm, request);
	if (rdm->ep.caps & FI_DIRECTED_RECV &&
	    request->addr != FI_ADDR_UNSPEC) {
		int ret = settle_peer_at(rdm, request->addr, &selector.peer);

		if (ret)
			return ret;
	}
	message = message_of(settle_match_find_unexpected(
		settle_matcher_of(rdm, request->kind), &selector));
	if (!(flags & FI_PEEK))
		return receive(rdm, request, &selector, message);
	if (settle_unlikely(rdm->crash_time) && !message) {
		int ret = settle_mpi_check_probe(rdm, request);

		if (ret)
			return ret;
	}
	peek(rdm, request, message);
	return 0;
}

static void drop_messages(struct settle_rdm *rdm, struct settle_list *messages)
{
	struct settle_message *message;

	settle_list_for_each_safe(messages, struct settle_message, message,
				  match.link)
		settle_message_free(rdm, message);
}

void settle_receive_drop_all(struct settle_rdm *rdm)
{
	struct settle_queue *queue = &rdm->ep.track.rq_list;

	for (struct settle_op *op = settle_queue_first(queue); op;
	     op = settle_queue_next(queue, op))
		settle_receive_release(rdm, settle_rdm_op(op));
	drop_messages(rdm, &rdm->claims);
	settle_table_destroy(&rdm->claimed);
	for (size_t i = 0; i < settle_count_of(rdm->matchers); i++) {
		drop_messages(rdm, &rdm->matchers[i].unexpected);
		settle_match_destroy(&rdm->matchers[i]);
	}
}
