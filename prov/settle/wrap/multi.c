/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/multi.h"

int settle_multi_begin(struct settle_op *op, void *buf, size_t size)
{
	op->multi = calloc(1, sizeof(*op->multi));
	if (!op->multi)
		return -FI_EAGAIN;
	op->multi->start = buf;
	op->multi->size = size;
	return 0;
}

void settle_multi_end(struct settle_op *op)
{
	free(op->multi);
}

static void pass_slice(struct settle_op *op, struct settle_backlog *backlog,
		       struct settle_err_entry *slice)
{
	if (!slice->err && op->state & SETTLE_OP_SILENT)
		return;
	slice->entry.flags &= ~FI_MULTI_RECV;
	if (slice->err)
		slice->entry.flags |= settle_kind_flags(op->kind);
	settle_backlog_append(backlog, NULL, slice, 0);
}

static bool was_withdrawn(const struct settle_err_entry *result)
{
	/* A slice that the device flushed has the device's code instead. */
	return result->err == FI_ECANCELED &&
	       result->prov_errno == -FI_ECANCELED;
}

static void add_up(struct settle_multi *multi,
		   const struct settle_err_entry *result)
{
	size_t len = result->entry.len, end;

	if (!result->entry.buf) {
		multi->inexact |= result->err && !was_withdrawn(result);
		return;
	}
	if (result->err)
		len -= settle_min(len, result->olen);
	end = (size_t)((char *)result->entry.buf - multi->start) + len;
	multi->bytes_done += len;
	if (end > multi->furthest_end)
		multi->furthest_end = end;
}

bool settle_multi_can_release(struct settle_op *op)
{
	return op->multi->holding;
}

static bool slices_are_done(struct settle_op *op)
{
	const struct settle_multi *multi = op->multi;
	const struct settle_err_entry *release = &multi->held;

	if (multi->inexact)
		return true;
	if (multi->bytes_done != multi->furthest_end)
		return false;
	/* A release without a message does not say where the last one ends. */
	return release->err || release->entry.buf ||
	       multi->size - multi->bytes_done <
		       settle_wrap_ep_of(op)->min_multi_recv;
}

static bool is_last_when_early(struct settle_op *op,
			       struct settle_backlog *backlog,
			       struct settle_err_entry *result)
{
	struct settle_multi *multi = op->multi;
	bool releases =
		result->entry.flags & FI_MULTI_RECV || was_withdrawn(result);

	add_up(multi, result);
	/* An error entry never has the flag, though the buffer is used up. */
	releases |= result->err == FI_ETRUNC;
	if (releases && !multi->holding) {
		multi->holding = true;
		multi->held = *result;
		multi->held.entry.flags |= FI_MULTI_RECV;
		multi->held.err_data_size = 0;
	} else if (result->err || result->entry.buf) {
		pass_slice(op, backlog, result);
	}
	if (!multi->holding || !slices_are_done(op))
		return false;
	*result = multi->held;
	return true;
}

bool settle_multi_is_last(struct settle_op *op, struct settle_backlog *backlog,
			  struct settle_err_entry *result)
{
	struct settle_wrap_ep *wrap = settle_wrap_ep_of(op);

	if (wrap->quirks->multi_recv_releases_early)
		return is_last_when_early(op, backlog, result);
	/* tcp, and rxm in 2.0, leave the flag off a cancel. */
	if (result->entry.flags & FI_MULTI_RECV ||
	    (op->state & SETTLE_OP_CANCELED && result->err == FI_ECANCELED &&
	     (!wrap->quirks->rxm || was_withdrawn(result)))) {
		result->entry.flags |= FI_MULTI_RECV;
		return true;
	}
	/*
	 * rxm leaves an overrun buffer posted, with a length that has wrapped.
	 */
	if (result->err == FI_ETRUNC && !wrap->stopping)
		fi_cancel(&wrap->ep.inner->fid, (void *)settle_op_wr_id(op));
	pass_slice(op, backlog, result);
	return false;
}

void settle_multi_flush(struct settle_op *op, struct settle_backlog *backlog)
{
	struct settle_multi *multi = op->multi;

	if (multi->holding && multi->held.entry.buf &&
	    settle_backlog_reserve(backlog, 2) == 2)
		pass_slice(op, backlog, &multi->held);
}
