/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/cq.h"

#include <stdio.h>

#include <rdma/fi_ext_settle.h>
#include <unistd.h>

#include "base/log.h"
#include "fabric/polling.h"

static ssize_t read_entries(struct settle_cq *cq, void *buf, size_t count,
			    fi_addr_t *sources, bool lock)
{
	ssize_t ret;

	lock |= settle_peek(&cq->pollable.countdown) <= 0;
	if (lock)
		settle_progress_lock(&cq->pollable.member);
	if (settle_pollable_count_poll(&cq->pollable) && lock)
		settle_pollable_tick_locked(&cq->pollable);
	ret = cq->ops->read(cq, buf, count, sources);
	if (lock)
		settle_progress_unlock(&cq->pollable.member);
	return ret;
}

static ssize_t cq_readfrom(struct fid_cq *fid, void *buf, size_t count,
			   fi_addr_t *sources)
{
	return read_entries(settle_to_cq(fid), buf, count, sources,
			    settle_to_cq(fid)->locked);
}

ssize_t settle_cq_read(struct fid_cq *fid, void *buf, size_t count)
{
	return cq_readfrom(fid, buf, count, NULL);
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *buf,
			  uint64_t flags settle_unused)
{
	struct settle_cq *cq = settle_to_cq(fid);
	ssize_t ret;

	settle_progress_lock(&cq->pollable.member);
	if (cq->ops->fill)
		cq->ops->fill(cq);
	ret = settle_backlog_readerr(
		&cq->backlog, buf,
		cq->pollable.domain->fabric->fid.api_version);
	settle_progress_unlock(&cq->pollable.member);
	return ret;
}

int settle_cq_trywait(struct settle_cq *cq)
{
	int ret;

	settle_progress_lock(&cq->pollable.member);
	ret = settle_pollable_trywait_locked(&cq->pollable);
	settle_progress_unlock(&cq->pollable.member);
	/* The reset may have eaten a signal's wake-up. */
	if (!ret && atomic_exchange(&cq->signaled, false))
		ret = -FI_EAGAIN;
	return ret;
}

/* Returns 0 when it is time to read again. */
static int wait_for_entries(struct settle_cq *cq, uint64_t limit)
{
	struct settle_pollable *pollable = &cq->pollable;
	bool broken;
	int ret = 0;

	settle_progress_lock(&pollable->member);
	if (settle_waiter_has_fd(&pollable->waiter))
		ret = settle_pollable_trywait_locked(pollable);
	broken = pollable->inner_wait_broken;
	settle_progress_unlock(&pollable->member);

	if (atomic_exchange(&cq->signaled, false) || settle_now() >= limit)
		return -FI_EAGAIN;
	if (broken)
		usleep(1000);
	if (ret)
		return ret == -FI_EAGAIN ? 0 : ret;
	return settle_waiter_sleep(&pollable->waiter, limit);
}

static ssize_t cq_sreadfrom(struct fid_cq *fid, void *buf, size_t count,
			    fi_addr_t *sources, const void *cond, int timeout)
{
	struct settle_cq *cq = settle_to_cq(fid);
	uint64_t limit = settle_waiter_limit(timeout);
	size_t enough = cq->waits_for_threshold ? (size_t)cond : 1;
	size_t done = 0;
	ssize_t ret;

	if (cq->pollable.waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	enough = settle_min(enough, count);
	for (;;) {
		/* Locked in every model, so that a close can wake a sleeper. */
		ret = read_entries(
			cq,
			done ? (char *)buf + done * cq->backlog.entry_size :
			       buf,
			count - done, sources ? sources + done : NULL, true);
		if (ret >= 0) {
			done += (size_t)ret;
			if (done >= enough)
				return (ssize_t)done;
			continue;
		}
		if (ret == -FI_EAGAIN)
			ret = wait_for_entries(cq, limit);
		if (ret)
			return done ? (ssize_t)done : ret;
	}
}

static ssize_t cq_sread(struct fid_cq *fid, void *buf, size_t count,
			const void *cond, int timeout)
{
	return cq_sreadfrom(fid, buf, count, NULL, cond, timeout);
}

static int cq_signal(struct fid_cq *fid)
{
	struct settle_cq *cq = settle_to_cq(fid);

	if (cq->pollable.waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	atomic_store(&cq->signaled, true);
	settle_waiter_wake(&cq->pollable.waiter);
	return 0;
}

static const char *cq_strerror(struct fid_cq *fid, int prov_errno,
			       const void *err_data, char *buf, size_t len)
{
	struct settle_cq *cq = settle_to_cq(fid);
	const char *text;

	settle_progress_lock(&cq->pollable.member);
	/* Our own entries, like rxm's, carry a negated fabric error. */
	if (prov_errno < 0 && prov_errno > -FI_ERRNO_MAX)
		text = fi_strerror(-prov_errno);
	else if (prov_errno == FI_SETTLE_NOT_DELIVERED)
		text = "not delivered";
	else
		text = cq->ops->strerror(cq, prov_errno, err_data);
	settle_progress_unlock(&cq->pollable.member);
	if (!text)
		text = "error reported by the transport";
	if (buf && len)
		snprintf(buf, len, "%s", text);
	return text;
}

static int cq_close(struct fid *fid)
{
	struct settle_cq *cq = settle_to_cq(fid);
	int ret;

	settle_progress_lock(&cq->pollable.member);
	ret = settle_pollable_close_locked(&cq->pollable);
	if (ret) {
		settle_progress_unlock(&cq->pollable.member);
		return ret;
	}
	if (cq->ops->closing)
		cq->ops->closing(cq);
	settle_backlog_destroy(&cq->backlog);
	settle_pollable_destroy_locked(&cq->pollable);
	free(cq);
	return 0;
}

static int cq_control(struct fid *fid, int command, void *arg)
{
	return settle_waiter_control(&settle_to_cq(fid)->pollable.waiter,
				     command, arg);
}

static struct fi_ops cq_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = cq_close,
	.bind = settle_no_bind,
	.control = cq_control,
	.ops_open = settle_no_ops_open,
};

static const struct fi_ops_cq cq_ops = {
	.size = sizeof(struct fi_ops_cq),
	.read = settle_cq_read,
	.readfrom = cq_readfrom,
	.readerr = cq_readerr,
	.sread = cq_sread,
	.sreadfrom = cq_sreadfrom,
	.signal = cq_signal,
	.strerror = cq_strerror,
};

struct settle_cq *settle_cq_from(struct fid *fid)
{
	return fid && fid->ops == &cq_fid_ops ? settle_to_cq(fid) : NULL;
}

size_t settle_cq_entry_size(enum fi_cq_format format)
{
	switch (format) {
	case FI_CQ_FORMAT_UNSPEC:
	case FI_CQ_FORMAT_CONTEXT:
		return sizeof(struct fi_cq_entry);
	case FI_CQ_FORMAT_MSG:
		return sizeof(struct fi_cq_msg_entry);
	case FI_CQ_FORMAT_DATA:
		return sizeof(struct fi_cq_data_entry);
	case FI_CQ_FORMAT_TAGGED:
		return sizeof(struct fi_cq_tagged_entry);
	default:
		return 0;
	}
}

static void wake_sleepers(struct settle_backlog *backlog)
{
	settle_waiter_wake(&settle_container(backlog, struct settle_cq, backlog)
				    ->pollable.waiter);
}

int settle_cq_create(struct fid_domain *fid, const struct fi_cq_attr *attr,
		     size_t size, struct fi_cq_attr *inner_attr,
		     struct settle_cq **result)
{
	struct settle_domain *domain = settle_to_domain(fid);
	struct settle_cq *cq;
	int ret;

	if (!attr || !settle_cq_entry_size(attr->format)) {
		SETTLE_WARN(CQ, "unknown completion format\n");
		return -FI_EINVAL;
	}
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer completion queue");
	cq = settle_alloc_lines(size);
	if (!cq)
		return -FI_ENOMEM;
	*inner_attr = *attr;
	ret = settle_waiter_init(&cq->pollable.waiter, &inner_attr->wait_obj);
	if (ret) {
		free(cq);
		return ret;
	}
	cq->pollable.domain = domain;
	cq->pollable.backlog = &cq->backlog;
	cq->backlog.pool = &domain->pool;
	cq->backlog.entry_size = settle_cq_entry_size(attr->format);
	cq->backlog.notify = wake_sleepers;
	cq->locked = domain->locked;
	cq->waits_for_threshold = attr->wait_cond == FI_CQ_COND_THRESHOLD;
	*result = cq;
	return 0;
}

int settle_cq_start(struct settle_cq *cq, const struct settle_cq_ops *ops,
		    struct fid *inner, void *context)
{
	int ret = -FI_ENOMEM;

	/* So that an operation can be reported when memory has run out. */
	if (settle_backlog_reserve(&cq->backlog, 1))
		ret = settle_pollable_open(&cq->pollable, cq->pollable.domain,
					   inner);
	if (ret) {
		settle_backlog_destroy(&cq->backlog);
		return ret;
	}
	cq->ops = ops;
	cq->fid_ops = cq_ops;
	cq->fid.fid.fclass = FI_CLASS_CQ;
	cq->fid.fid.context = context;
	cq->fid.fid.ops = &cq_fid_ops;
	cq->fid.ops = &cq->fid_ops;
	return 0;
}
