/* SPDX-License-Identifier: BSD-2-Clause */
/* The core completion queue, as rxm reads it. */
#include "tap/state.h"

#include "base/patch.h"

static struct settle_tap *to_tap(struct fid_cq *cq)
{
	return settle_container(cq->ops, struct settle_tap, cq_ops);
}

/* False if rxm must not see the packet. */
static bool inspect_packet_locked(struct settle_tap *tap, void *context)
{
	struct settle_rxm_header *header =
		&settle_packet_at(tap, context)->header;
	struct settle_conn *conn;

	if (header->type == SETTLE_RXM_READ_DONE ||
	    header->type == SETTLE_RXM_ATOMIC_REPLY)
		return settle_send_replied_locked(tap, header);
	if (header->type != SETTLE_RXM_SEGMENT &&
	    header->type != SETTLE_RXM_REQUEST &&
	    header->type != SETTLE_RXM_ATOMIC)
		return true;
	conn = settle_conn_numbered_locked(tap, header->conn_id);
	/* rxm would reply on the endpoint that it has closed. */
	if (header->type == SETTLE_RXM_ATOMIC)
		return conn && conn->state != SETTLE_CONN_CLOSING;
	if (!conn || conn->state > SETTLE_CONN_FLUSHING)
		return false;
	if (header->type == SETTLE_RXM_SEGMENT)
		settle_incoming_segment_locked(conn, header);
	else
		settle_incoming_request_locked(conn, context);
	return true;
}

static bool mislabels_writes(const struct settle_tap *tap)
{
	return tap->quirks->verbs && tap->real_srx_ops;
}

/*
 * On a shared context, verbs reports a write with data as a receive. rxm would
 * deliver whatever packet that buffer last held. Its own packets have no data.
 */
static void relabel_write(struct fi_cq_data_entry *entry)
{
	if (entry->flags & FI_RECV && entry->flags & FI_REMOTE_CQ_DATA)
		entry->flags = FI_RMA | FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA;
}

/* False if the entry is ours alone. It may be altered. */
static bool inspect_locked(struct settle_tap *tap,
			   struct settle_core_entry *result)
{
	void *context = result->entry.op_context;
	struct settle_marker *marker = NULL;

	if (!result->err && mislabels_writes(tap))
		relabel_write(&result->entry);
	/* A peer's write that was cut short: rxm would follow the context. */
	if (result->err && !context && result->entry.flags & FI_REMOTE_WRITE)
		return false;
	if (result->entry.flags & FI_REMOTE_WRITE && !result->err) {
		/* It may have used up a receive, which rxm would post again. */
		if (tap->stopping && context)
			result->err = FI_ECANCELED;
	} else if (result->entry.flags & FI_RECV) {
		/* A failed receive is how rxm can be made to drop a packet. */
		if (!result->err && settle_tap_active(tap) &&
		    (tap->stopping || !inspect_packet_locked(tap, context)))
			result->err = FI_ECANCELED;
		if (result->err && settle_tap_active(tap))
			settle_salvage_locked(tap, result);
	} else if (result->err || tap->in_flight) {
		marker = settle_marker_find_locked(tap, context);
	}
	if (!marker)
		return true;
	if (marker->kind == SETTLE_IS_PROBE) {
		settle_probe_done_locked(marker, result);
		return false;
	}
	if (marker->kind == SETTLE_IS_INCOMING)
		settle_incoming_done_locked(marker, result);
	else if (result->err)
		settle_send_failed_locked(marker,
					  settle_core_error(tap, result));
	return true;
}

static void relay_entries_locked(struct settle_tap *tap,
				 const struct fi_cq_data_entry *entries,
				 ssize_t count)
{
	for (ssize_t i = 0; i < count; i++) {
		struct settle_core_entry result = { .entry = entries[i] };

		if (inspect_locked(tap, &result))
			settle_relay_push(&tap->relay, &result);
	}
}

static ssize_t relay_error_locked(struct settle_tap *tap)
{
	struct settle_err_entry error = { 0 };
	struct settle_core_entry result;
	ssize_t ret = tap->real_cq_ops->readerr(
		tap->cq, (struct fi_cq_err_entry *)&error, 0);

	if (ret <= 0)
		return -FI_EAGAIN;
	memcpy(&result.entry, &error.entry, sizeof(result.entry));
	result.err = error.err ? error.err : FI_EOTHER;
	result.prov_errno = error.prov_errno;
	if (!(result.entry.flags & FI_RECV))
		atomic_store(&tap->troubled, true);
	if (inspect_locked(tap, &result))
		settle_relay_push(&tap->relay, &result);
	return 1;
}

static ssize_t pull_locked(struct settle_tap *tap)
{
	struct fi_cq_data_entry entries[SETTLE_RELAY_BATCH];
	ssize_t count;

	if (!settle_relay_reserve(&tap->relay, SETTLE_RELAY_BATCH))
		return -FI_ENOMEM;
	count = tap->real_cq_ops->read(tap->cq, entries, SETTLE_RELAY_BATCH);
	if (count == -FI_EAVAIL)
		return relay_error_locked(tap);
	relay_entries_locked(tap, entries, count);
	return count ? count : -FI_EAGAIN;
}

/* This ends: rxm posts nothing meanwhile. */
bool settle_core_cq_empty_locked(struct settle_tap *tap)
{
	ssize_t ret;

	do
		ret = pull_locked(tap);
	while (ret > 0 && tap->relay.written - tap->relay.read < 1 << 20);
	settle_core_cq_choose_locked(tap);
	return ret == -FI_EAGAIN;
}

/*
 * rxm retries what it has deferred only after a read that finds nothing, so a
 * teardown gives it one of those between batches, whatever the traffic.
 */
static ssize_t refill_locked(struct settle_tap *tap)
{
	ssize_t ret = 1;

	if (!settle_list_empty(&tap->working)) {
		tap->round_ended = !tap->round_ended && !tap->closing_conn;
		if (tap->round_ended) {
			settle_teardown_end_round_locked(tap);
			return -FI_EAGAIN;
		}
		settle_teardown_work_locked(tap);
	}
	while (ret > 0 && settle_relay_empty(&tap->relay))
		ret = pull_locked(tap);
	return ret == -FI_ENOMEM ? -FI_EAGAIN : ret;
}

/*
 * tcp's trywait makes progress and calls back into rxm, so it needs rxm's lock.
 */
static void arm_if_wanted_locked(struct settle_tap *tap)
{
	struct fid *cq = &tap->cq->fid;

	if (tap->wants_arming)
		tap->armed = !fi_trywait(tap->fabric, &cq, 1);
	tap->wants_arming = false;
}

static ssize_t read_with_care(struct fid_cq *cq, void *buf, size_t count)
{
	struct settle_tap *tap = to_tap(cq);
	ssize_t ret = 1;

	/*
	 * The core provider's own trywait comes this way, without rxm's lock.
	 */
	if (!count)
		return tap->real_cq_ops->read(cq, buf, 0);
	settle_lock(&tap->lock);
	/*
	 * The quick read trusts rxm to keep to batches that the relay can hold.
	 */
	if (count > 1)
		tap->batch_fits = count <= SETTLE_RELAY_BATCH;
	if (settle_relay_empty(&tap->relay))
		ret = refill_locked(tap);
	if (ret > 0)
		ret = settle_relay_read(&tap->relay, buf, count);
	if (ret == -FI_EAGAIN) {
		tap->closing_conn = false;
		arm_if_wanted_locked(tap);
	}
	settle_core_cq_choose_locked(tap);
	settle_unlock(&tap->lock);
	return ret;
}

/* The relay always has room for one batch, and is empty when we get here. */
static __attribute__((noinline)) ssize_t
look_closer(struct fid_cq *cq, struct fi_cq_data_entry *entries, ssize_t count)
{
	struct settle_tap *tap = to_tap(cq);
	ssize_t ret;

	settle_lock(&tap->lock);
	relay_entries_locked(tap, entries, count);
	ret = settle_relay_read(&tap->relay, entries, (size_t)count);
	settle_core_cq_choose_locked(tap);
	settle_unlock(&tap->lock);
	return ret;
}

struct read_call {
	struct fid_cq *cq;
	struct fi_cq_data_entry *entries;
};

/*
 * The usual case: only a packet other than an eager message concerns us.
 * Without `used`, gcc splits the struct and makes an empty poll save registers.
 */
static __attribute__((noinline, used)) ssize_t
finish_quick_read(const struct read_call *call, ssize_t count)
{
	struct fi_cq_data_entry *entry = call->entries;
	size_t type_offset = to_tap(call->cq)->packet_offset +
			     offsetof(struct settle_rxm_header, type);

	if (count <= 0)
		return count == -FI_EAVAIL && entry ?
			       read_with_care(call->cq, entry, 1) :
			       count;
	for (struct fi_cq_data_entry *end = entry + count; entry != end;
	     entry++) {
		if (entry->flags & FI_RECV &&
		    settle_unlikely(
			    ((uint8_t *)entry->op_context)[type_offset] !=
			    SETTLE_RXM_EAGER))
			return look_closer(call->cq, call->entries, count);
	}
	return count;
}

static ssize_t read_quickly(struct fid_cq *cq, void *buf, size_t count)
{
	struct read_call call = { cq, buf };
	ssize_t ret = to_tap(cq)->real_read(cq, buf, count);

	return settle_likely(ret == -FI_EAGAIN) ? ret :
						  finish_quick_read(&call, ret);
}

static ssize_t core_readerr(struct fid_cq *cq, struct fi_cq_err_entry *buf,
			    uint64_t flags settle_unused)
{
	struct settle_tap *tap = to_tap(cq);
	const struct settle_core_entry *error;

	settle_lock(&tap->lock);
	error = settle_relay_read_error(&tap->relay);
	if (error) {
		memcpy(buf, &error->entry, sizeof(error->entry));
		buf->err = error->err;
		buf->prov_errno = error->prov_errno;
	}
	settle_unlock(&tap->lock);
	return error ? 1 : -FI_EAGAIN;
}

void settle_core_cq_choose_locked(struct settle_tap *tap)
{
	bool careful = mislabels_writes(tap) || !tap->batch_fits ||
		       tap->wants_arming || tap->in_flight || tap->stopping ||
		       tap->closing_conn || !settle_relay_empty(&tap->relay) ||
		       !settle_list_empty(&tap->working);

	settle_set_slot(tap->cq_ops.read,
			careful ? read_with_care : read_quickly);
}

void settle_core_cq_patch(struct settle_tap *tap, struct fid_cq *cq)
{
	if (!settle_relay_reserve(&tap->relay, SETTLE_RELAY_BATCH)) {
		settle_tap_step_back(tap, "out of memory");
		return;
	}
	settle_patch(cq->ops, tap->real_cq_ops, tap->cq_ops);
	tap->real_read = tap->real_cq_ops->read;
	tap->cq_ops.read = read_with_care;
	tap->cq_ops.readerr = core_readerr;
}
