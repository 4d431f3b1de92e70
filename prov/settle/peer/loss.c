/* SPDX-License-Identifier: BSD-2-Clause */
/* Turning the tap's news, and rxm's completions, into a lost peer's errors. */
#include "peer/guard.h"

#include "base/settings.h"
#include "track/chain.h"
#include "track/complete.h"
#include "track/multi.h"

#define BATCH 256

static struct settle_guard *guard_of(const struct settle_op *op)
{
	return op->queue->tracker->hook_state;
}

static int blame(struct settle_guard *guard, const struct settle_op *op,
		 int err)
{
	struct settle_name name;

	if (!settle_directory_name(guard->directory, op->addr, &name))
		return err;
	return settle_tap_blame(guard->tap, &name, err);
}

/* A send fails at its peer only if rxm's own buffers there are gone. */
static int device_loss_code(const struct settle_op *op, int status)
{
	if (status == SETTLE_VERBS_RETRY_EXCEEDED)
		return FI_EHOSTUNREACH;
	if (status == SETTLE_VERBS_FAILED_AT_PEER &&
	    settle_kind_flags(op->kind) & FI_SEND)
		return FI_ECONNRESET;
	return 0;
}

/* The code for an error that means a broken connection, else 0. */
static int loss_code(const struct settle_op *op,
		     const struct settle_err_entry *result)
{
	switch (result->err) {
	case FI_ECANCELED:
		/* Without our asking, this is how a flush shows. */
		if (result->prov_errno == -FI_ECANCELED &&
		    !(op->state & SETTLE_OP_LOST))
			return 0;
		return FI_ECONNRESET;
	case FI_ECONNRESET:
	case FI_ECONNABORTED:
	case FI_ENOTCONN:
	case FI_ESHUTDOWN:
	case EPIPE:
		return FI_ECONNRESET;
	case FI_ETIMEDOUT:
	case FI_EHOSTUNREACH:
		return FI_EHOSTUNREACH;
	case FI_EIO:
		return op->queue->tracker->quirks->verbs ?
			       device_loss_code(op, result->prov_errno) :
			       0;
	default:
		return 0;
	}
}

static void take_back_success(struct settle_op *op)
{
	struct settle_tally *counter =
		settle_tracker_counter(op->queue->tracker, op->kind);

	if (counter)
		counter->false_successes++;
}

static void review_lost_message(struct settle_op *op,
				struct settle_err_entry *result)
{
	bool silent = result->entry.flags & SETTLE_MESSAGE_HOST_SILENT;

	if (!result->err)
		take_back_success(op);
	/* The buffer stays posted, and its owner never knew of the message. */
	if (op->kind == SETTLE_MULTI_RECV)
		return;
	settle_count_error(op);
	result->entry.len = result->olen = 0;
	result->err = silent ? FI_EHOSTUNREACH : FI_ECONNRESET;
	result->prov_errno = -result->err;
}

static bool review(struct settle_op *op, struct settle_err_entry *result)
{
	struct settle_guard *guard = guard_of(op);
	int err;

	if (op->state & SETTLE_OP_WATCHED && settle_send_doomed(op->send)) {
		if (!result->err)
			take_back_success(op);
		return false;
	}
	if (result->entry.flags & SETTLE_MESSAGE_LOST &&
	    settle_kind_receives(op->kind)) {
		review_lost_message(op, result);
		return true;
	}
	if (!result->err || !settle_guard_covers_peers(guard))
		return true;
	err = loss_code(op, result);
	if (err && op->kind == SETTLE_MULTI_RECV &&
	    !(op->state & SETTLE_OP_LOST))
		result->err = err;
	else if (err && op->kind != SETTLE_MULTI_RECV)
		result->err = blame(guard, op, err);
	else if (result->err == FI_EIO && !settle_kind_receives(op->kind))
		blame(guard, op, FI_ECONNRESET);
	return true;
}

static void forget(struct settle_op *op)
{
	settle_send_forget(op->send);
}

static bool writes_to(struct settle_op *op, const void *buf, size_t size)
{
	return settle_tap_writes_to(guard_of(op)->tap, buf, size);
}

const struct settle_tracker_hooks settle_loss_hooks = {
	.review = review,
	.forget = forget,
	.writes_to = writes_to,
};

/*
 * rxm ignores the source of a multi-receive buffer, or does on some versions.
 */
static bool is_directed(const struct settle_guard *guard,
			const struct settle_op *op)
{
	return guard->tap && guard->directed_receives &&
	       op->addr != UINT32_MAX &&
	       (op->kind == SETTLE_RECV || op->kind == SETTLE_TRECV);
}

static void check_peers_soon(struct settle_guard *guard, uint64_t now)
{
	guard->next_peer_check =
		settle_earlier(guard->next_peer_check, now + SETTLE_TICK);
}

void settle_loss_list(struct settle_guard *guard, struct settle_op *op,
		      uint64_t now)
{
	struct settle_name name;

	if (!is_directed(guard, op) ||
	    !settle_directory_name(guard->directory, op->addr, &name))
		return;
	if (!settle_queue_list_by_peer(op->queue, op))
		guard->unlisted = true;
	check_peers_soon(guard, now);
}

static void list_again(struct settle_guard *guard, uint64_t now)
{
	guard->unlisted = false;
	for (struct settle_op *op = guard->track->rq_list.aged_first; op;
	     op = op->next) {
		if (!(op->state & SETTLE_OP_LISTED))
			settle_loss_list(guard, op, now);
	}
}

static struct settle_op *next_of_peer(struct settle_queue *queue,
				      fi_addr_t addr, struct settle_op *op)
{
	uint32_t first = addr < queue->peer_capacity ? queue->by_peer[addr] : 0;
	uint32_t next = op ? op->same_peer.next : first;

	if (!first || (op && next == first))
		return NULL;
	return settle_chain_op(queue->pool, next);
}

/*
 * Which receives fail is fixed when the loss is first known. They are withdrawn
 * only at the close, once what had already arrived has had its chance to match.
 */
static void hear_news(struct settle_guard *guard, uint64_t now)
{
	struct settle_queue *queue = &guard->track->rq_list;
	struct settle_name name;
	unsigned int news;

	while ((news = settle_tap_news(guard->tap, &name))) {
		fi_addr_t addr = settle_directory_addr(guard->directory, &name);
		struct settle_op *op = NULL;

		while (!settle_settings()->keep_receives &&
		       (op = next_of_peer(queue, addr, op))) {
			if (news & SETTLE_NEWS_DYING)
				settle_op_mark(op, SETTLE_OP_LOST);
			/* One that stays needs the check of all peers. */
			if (!(op->state & SETTLE_OP_LOST) ||
			    (news & SETTLE_NEWS_CLOSED &&
			     settle_cancel_withdraw(guard, op)))
				check_peers_soon(guard, now);
		}
	}
}

static void check_peer(struct settle_guard *guard, fi_addr_t addr, uint64_t now,
		       uint64_t *next)
{
	struct settle_queue *queue = &guard->track->rq_list;
	struct settle_op *op = NULL;
	struct settle_name name;

	if (!settle_directory_name(guard->directory, addr, &name))
		return;
	while ((op = next_of_peer(queue, addr, op)) &&
	       settle_tap_await(guard->tap, &name,
				settle_stamp_time(op->stamp, now), now, next) &&
	       !settle_settings()->keep_receives) {
		settle_op_mark(op, SETTLE_OP_LOST);
		settle_cancel_withdraw(guard, op);
	}
}

static void check_peers(struct settle_guard *guard, uint64_t now)
{
	struct settle_queue *queue = &guard->track->rq_list;
	uint64_t next = settle_tap_keep_alive(guard->tap, now);

	for (size_t addr = 0; addr < queue->peer_capacity; addr++) {
		if (queue->by_peer[addr])
			check_peer(guard, addr, now, &next);
	}
	guard->next_peer_check =
		next > now + SETTLE_TICK ? next : now + SETTLE_TICK;
}

/* rxm may yet complete some of them, and what it says comes first. */
static bool fail_lost_sends(struct settle_guard *guard)
{
	struct settle_queue *queue = &guard->track->sq_list;
	struct settle_lost_send lost[BATCH];
	bool holding;
	size_t count;

	while ((count = settle_tap_lost_sends(guard->tap, lost, BATCH,
					      &holding))) {
		settle_tracker_drain(guard->track);
		for (size_t i = 0; i < count; i++) {
			struct settle_op *op =
				settle_pool_find(queue->pool, lost[i].wr_id);

			if (op) {
				blame(guard, op, FI_ECONNRESET);
				settle_fail(op, lost[i].err);
			}
		}
	}
	return holding;
}

uint64_t settle_loss_service(struct settle_guard *guard, uint64_t now)
{
	bool retry;

	if (guard->unlisted)
		list_again(guard, now);
	hear_news(guard, now);
	settle_tap_forget_peers(guard->tap,
				settle_directory_size(guard->directory));
	retry = fail_lost_sends(guard) || guard->unlisted;
	if (settle_tracker_idle(guard->track))
		guard->next_peer_check = SETTLE_NEVER;
	else if (now >= guard->next_peer_check ||
		 guard->next_peer_check == SETTLE_NEVER)
		check_peers(guard, now);
	else if (guard->track->sq_list.aged_first)
		check_peers_soon(guard, now);
	return retry ? settle_earlier(guard->next_peer_check,
				      now + SETTLE_TICK) :
		       guard->next_peer_check;
}
