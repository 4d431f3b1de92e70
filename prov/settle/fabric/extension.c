/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/extension.h"

#include <rdma/fi_ext_settle.h>

#include "base/log.h"
#include "base/settings.h"
#include "fabric/cancel.h"
#include "fabric/timers.h"

#define SELF "ofi_settle_self"

struct settle_ep *settle_ep_from(struct fid *fid)
{
	return fid && FI_CHECK_OP(fid->ops, struct fi_ops, ops_open) &&
			       fid->ops->ops_open == settle_ep_ops_open ?
		       settle_to_ep(fid) :
		       NULL;
}

/* Locks the endpoint, with every pending operation stamped and so findable. */
static struct settle_ep *begin(void *fid)
{
	struct settle_ep *ep = settle_ep_from(fid);

	/* Another hook may have wrapped ours; it passes fi_open_ops down. */
	if (!ep && fid &&
	    FI_CHECK_OP(((struct fid *)fid)->ops, struct fi_ops, ops_open))
		fi_open_ops(fid, SELF, 0, (void **)&ep, NULL);
	if (!ep) {
		SETTLE_WARN(EP_CTRL, "not an endpoint of this layer\n");
		return NULL;
	}
	settle_progress_lock(&ep->member);
	settle_timers_run_locked(ep);
	return ep;
}

static int end(struct settle_ep *ep, int ret)
{
	settle_timers_run_locked(ep);
	settle_progress_unlock(&ep->member);
	return ret;
}

ssize_t settle_ep_cancel(struct fid *fid, void *context)
{
	struct settle_ep *ep = begin(fid);

	return ep ? end(ep, settle_cancel_context_locked(ep, context)) :
		    -FI_EINVAL;
}

/*
 * The structs start with their size, and the caller's may be older or newer.
 */
static int copy_out(void *to, void *from, size_t size)
{
	if (!to || *(size_t *)to < sizeof(size_t)) {
		SETTLE_WARN(EP_CTRL, "set the struct's size before the call\n");
		return -FI_EINVAL;
	}
	*(size_t *)from = settle_min(size, *(size_t *)to);
	memcpy(to, from, *(size_t *)from);
	return 0;
}

static uint64_t promises(const struct settle_ep *ep)
{
	const struct settle_settings *settings = settle_settings();
	uint64_t in_force = settings->cancel_on_close ? FI_SETTLE_CLOSE : 0;

	if (!ep->ops->abort)
		return in_force;
	in_force |= FI_SETTLE_PEER_LOSS;
	if (settings->cancel_grace != SETTLE_NEVER)
		in_force |= FI_SETTLE_CANCEL;
	if (settings->keepalive != SETTLE_NEVER)
		in_force |= FI_SETTLE_KEEPALIVE;
	if (ep->deadline != SETTLE_NEVER)
		in_force |= FI_SETTLE_DEADLINE;
	if (ep->resumes)
		in_force |= FI_SETTLE_RESUME;
	return in_force;
}

static int ext_status(struct fid_ep *fid, struct fi_settle_status *out)
{
	struct fi_settle_status status = { 0 };
	struct settle_ep *ep = begin(fid);

	if (!ep)
		return -FI_EINVAL;
	status.promises = promises(ep);
	if (status.promises & FI_SETTLE_DEADLINE)
		status.deadline_ms = ep->deadline;
	status.breaks = settle_peek(&ep->status.breaks);
	status.resumes = settle_peek(&ep->status.resumes);
	return end(ep, copy_out(out, &status, sizeof(status)));
}

static int ext_disconnect(struct fid_ep *fid, fi_addr_t peer)
{
	struct settle_ep *ep = begin(fid);

	if (!ep)
		return -FI_EINVAL;
	return end(ep, ep->ops->disconnect ? ep->ops->disconnect(ep, peer) :
					     -FI_ENOSYS);
}

static int ext_cancel_all(struct fid_ep *fid)
{
	struct settle_ep *ep = begin(fid);

	return ep ? end(ep, settle_cancel_all_locked(ep)) : -FI_EINVAL;
}

static int ext_set_deadline(struct fid_ep *fid, uint64_t milliseconds)
{
	struct settle_ep *ep = begin(fid);
	uint32_t now = (uint32_t)settle_now();

	if (!ep)
		return -FI_EINVAL;
	if (milliseconds && !(promises(ep) & FI_SETTLE_PEER_LOSS))
		return end(ep, -FI_ENOSYS);
	/* Without a deadline the stamps may be early, so they start afresh. */
	if (milliseconds && ep->deadline == SETTLE_NEVER) {
		for (struct settle_op *op = ep->track.sq_list.stamped.first; op;
		     op = op->next)
			op->stamp = now;
	}
	ep->deadline = milliseconds ? milliseconds : SETTLE_NEVER;
	return end(ep, 0);
}

static int ext_read_lost_peer(struct fid_ep *fid,
			      struct fi_settle_lost_peer *out)
{
	struct fi_settle_lost_peer lost = { 0 };
	struct settle_ep *ep;

	if (!out || out->size < sizeof(out->size))
		return -FI_EINVAL;
	ep = begin(fid);
	if (!ep)
		return -FI_EINVAL;
	if (!ep->ops->read_loss)
		return end(ep, -FI_ENOSYS);
	if (!ep->ops->read_loss(ep, &lost))
		return end(ep, -FI_EAGAIN);
	return end(ep, copy_out(out, &lost, sizeof(lost)));
}

static uint64_t oldest_age(const struct settle_queue *queue, uint64_t now)
{
	return queue->stamped.first ?
		       now - settle_stamp_time(queue->stamped.first->stamp,
					       now) :
		       0;
}

static int ext_counts(struct fid_ep *fid, struct fi_settle_counts *out)
{
	struct fi_settle_counts counts = { 0 };
	struct settle_ep *ep = begin(fid);
	uint64_t now = settle_now(), send_age, receive_age;
	struct settle_counts sums;

	if (!ep)
		return -FI_EINVAL;
	sums = settle_tracker_counts(&ep->track);
	send_age = oldest_age(&ep->track.sq_list, now);
	receive_age = oldest_age(&ep->track.rq_list, now);
	counts.posted = sums.posted;
	counts.completed = sums.completed;
	counts.failed = sums.failed;
	counts.canceled = sums.canceled;
	counts.pending = (uint64_t)ep->track.sq_list.stamped.count +
			 ep->track.rq_list.stamped.count;
	counts.peers_lost = settle_peek(&ep->status.peers_lost);
	counts.oldest_age_ms = send_age > receive_age ? send_age : receive_age;
	return end(ep, copy_out(out, &counts, sizeof(counts)));
}

static struct fi_settle_ops extension_ops = {
	.size = sizeof(struct fi_settle_ops),
	.status = ext_status,
	.disconnect = ext_disconnect,
	.cancel_all = ext_cancel_all,
	.set_deadline = ext_set_deadline,
	.read_lost_peer = ext_read_lost_peer,
	.counts = ext_counts,
};

int settle_ep_ops_open(struct fid *fid, const char *name, uint64_t flags,
		       void **ops, void *context)
{
	if (name && !strcmp(name, SELF)) {
		*ops = fid;
		return 0;
	}
	if (!name || strcmp(name, FI_SETTLE_OPS) != 0)
		return settle_no_ops_open(fid, name, flags, ops, context);
	if (flags)
		return -FI_EBADFLAGS;
	*ops = &extension_ops;
	return 0;
}
