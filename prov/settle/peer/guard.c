/* SPDX-License-Identifier: BSD-2-Clause */
#include "peer/guard.h"

#include "base/settings.h"

/* A teardown takes a few rounds of progress, which need not be the caller's. */
#define ROUNDS_PER_SERVICE 8
/* At close, without any operation ending. */
#define ROUNDS_BEFORE_HURRY 256

void settle_guard_init(struct settle_guard *guard, struct settle_tracker *track)
{
	guard->track = track;
	guard->deadline = settle_settings()->deadline;
	guard->next_peer_check = SETTLE_NEVER;
}

bool settle_guard_covers_peers(const struct settle_guard *guard)
{
	return guard->tap && settle_tap_active(guard->tap);
}

bool settle_guard_can_cut(const struct settle_guard *guard)
{
	return guard->connected || settle_guard_covers_peers(guard);
}

static uint64_t shortest_send_timer(const struct settle_guard *guard)
{
	return settle_earlier(guard->deadline, settle_settings()->stall_report);
}

void settle_guard_age(struct settle_guard *guard, uint64_t roused, uint64_t now)
{
	struct settle_tracker *track = guard->track;
	struct settle_op *op;
	/* A stamp that starts a timer must not be early. */
	uint64_t tx_stamp =
		shortest_send_timer(guard) == SETTLE_NEVER ? roused : now;
	uint64_t rx_stamp =
		guard->tap && settle_tap_has_lost_peers(guard->tap) ? now :
								      roused;

	while (settle_queue_age_one(&track->sq_list, tx_stamp))
		continue;
	while ((op = settle_queue_age_one(&track->rq_list, rx_stamp)))
		settle_loss_list(guard, op, now);
}

/* An endpoint that is only a target of RMA needs no completion queue. */
static void drive_progress(struct settle_guard *guard)
{
	struct settle_tracker *track = guard->track;
	struct settle_stream *stream = track->sq_list.stream ?
					       track->sq_list.stream :
					       track->rq_list.stream;

	if (stream)
		settle_stream_drain(stream, NULL);
	for (int i = 0; !stream && i < SETTLE_COUNTERS; i++) {
		if (track->counters[i])
			fi_cntr_read(track->counters[i]->inner);
	}
}

uint64_t settle_guard_service(struct settle_guard *guard, uint64_t now)
{
	uint64_t next = settle_cancel_service(guard, now);

	next = settle_earlier(next, settle_deadline_service(guard, now));
	if (!settle_guard_covers_peers(guard))
		return next;
	next = settle_earlier(next, settle_loss_service(guard, now));
	for (int i = 0; i < ROUNDS_PER_SERVICE && settle_tap_busy(guard->tap);
	     i++)
		drive_progress(guard);
	return settle_tap_busy(guard->tap) ? settle_earlier(next, now + 5) :
					     next;
}

uint64_t settle_guard_patience(const struct settle_guard *guard)
{
	uint64_t patience = SETTLE_NEVER;

	if (settle_guard_covers_peers(guard)) {
		if (settle_settings()->keepalive != SETTLE_NEVER)
			patience = settle_settings()->keepalive / 4;
		if (settle_tap_has_lost_peers(guard->tap))
			patience = settle_earlier(patience, SETTLE_TICK);
	}
	if (shortest_send_timer(guard) != SETTLE_NEVER)
		patience = settle_min(settle_earlier(patience, SETTLE_TICK),
				      shortest_send_timer(guard) / 4);
	return patience;
}

/* The tap knows the reads of a rendezvous, but not the application's own. */
static void cut_peers_with_reads(struct settle_guard *guard)
{
	struct settle_queue *queue = &guard->track->sq_list;

	for (struct settle_op *op = settle_queue_first(queue); op;
	     op = settle_queue_next(queue, op)) {
		if (op->kind == SETTLE_READ)
			settle_cancel_cut(guard, op->addr);
	}
}

/* The device gets a bounded number of polls to flush, and no time at all. */
void settle_guard_stop(struct settle_guard *guard)
{
	int idle_rounds = 0;
	uint64_t done = 0;

	if (!guard->tap)
		return;
	if (guard->track->quirks->frees_half_read_twice)
		cut_peers_with_reads(guard);
	settle_tap_stop(guard->tap, false);
	while (settle_tap_busy(guard->tap) &&
	       idle_rounds++ < 2 * ROUNDS_BEFORE_HURRY) {
		drive_progress(guard);
		if (done != settle_tap_entries_read(guard->tap))
			idle_rounds = 0;
		done = settle_tap_entries_read(guard->tap);
		if (idle_rounds == ROUNDS_BEFORE_HURRY)
			settle_tap_stop(guard->tap, true);
	}
}
