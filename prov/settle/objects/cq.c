/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/cq.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "objects/ep.h"
#include "track/translate.h"

static struct settle_cq *to_cq(void *fid)
{
	return fid;
}

/* The quick read looks at nothing but the countdown. */
static void bar_quick_reads_if_needed(struct settle_cq *cq)
{
	if (cq->stream.backlog.first || !cq->stream.backlog.spare_count)
		settle_poke(&cq->reader.countdown, 0);
}

static ssize_t read_entries(struct settle_cq *cq, void *buf, size_t count,
			    fi_addr_t *sources, bool lock)
{
	ssize_t ret;

	lock |= settle_peek(&cq->reader.countdown) <= 0;
	if (lock)
		settle_group_lock(&cq->reader.member);
	if (settle_reader_count_poll(&cq->reader) && lock)
		settle_reader_tick_locked(&cq->reader);
	ret = settle_stream_read(&cq->stream, buf, count, sources);
	bar_quick_reads_if_needed(cq);
	if (lock)
		settle_group_unlock(&cq->reader.member);
	return ret;
}

static ssize_t cq_readfrom(struct fid_cq *fid, void *buf, size_t count,
			   fi_addr_t *sources)
{
	return read_entries(to_cq(fid), buf, count, sources,
			    to_cq(fid)->locked);
}

static ssize_t cq_read(struct fid_cq *fid, void *buf, size_t count)
{
	return cq_readfrom(fid, buf, count, NULL);
}

struct read_call {
	struct settle_cq *cq;
	void *buf;
	size_t count;
};

static __attribute__((noinline)) ssize_t
finish_quick_read(const struct read_call *call, ssize_t ret)
{
	struct settle_cq *cq = call->cq;
	size_t count = ret > 0 ? settle_translate(&cq->stream, call->buf,
						  (size_t)ret, NULL) :
				 0;

	return count ? (ssize_t)count :
		       cq_read(&cq->fid, call->buf, call->count);
}

/* Under FI_THREAD_DOMAIN, when the application's format is the inner one. */
static ssize_t cq_read_quickly(struct fid_cq *fid, void *buf, size_t count)
{
	struct settle_cq *cq = to_cq(fid);
	struct read_call call = { cq, buf, count };
	ssize_t ret;

	if (settle_unlikely(settle_reader_count_poll(&cq->reader)))
		return cq_read(fid, buf, count);
	ret = fi_cq_read(cq->stream.inner, buf, count);
	return settle_likely(ret == -FI_EAGAIN) ? ret :
						  finish_quick_read(&call, ret);
}

/* The same in the other threading models. */
static ssize_t cq_lock_and_read_quickly(struct fid_cq *fid, void *buf,
					size_t count)
{
	struct settle_cq *cq = to_cq(fid);
	struct settle_group *group = settle_group_lock(&cq->reader.member);
	ssize_t ret = 0;

	if (settle_likely(!settle_reader_count_poll(&cq->reader)))
		ret = fi_cq_read(cq->stream.inner, buf, count);
	if (ret > 0)
		ret = (ssize_t)settle_translate(&cq->stream, buf, (size_t)ret,
						NULL);
	settle_unlock(&group->lock);
	return settle_likely(ret > 0 || ret == -FI_EAGAIN) ?
		       ret :
		       cq_read(fid, buf, count);
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *buf,
			  uint64_t flags settle_unused)
{
	struct settle_cq *cq = to_cq(fid);
	ssize_t ret;

	settle_group_lock(&cq->reader.member);
	ret = settle_stream_readerr(&cq->stream, buf,
				    cq->reader.domain->fabric->fid.api_version);
	bar_quick_reads_if_needed(cq);
	settle_group_unlock(&cq->reader.member);
	return ret;
}

int settle_cq_trywait(struct settle_cq *cq)
{
	int ret;

	settle_group_lock(&cq->reader.member);
	ret = settle_reader_trywait_locked(&cq->reader);
	settle_group_unlock(&cq->reader.member);
	/* The reset may have eaten a signal's wake-up. */
	if (!ret && atomic_exchange(&cq->signaled, false))
		ret = -FI_EAGAIN;
	return ret;
}

/* Returns 0 when it is time to read again. */
static int wait_for_entries(struct settle_cq *cq, uint64_t limit)
{
	struct settle_reader *reader = &cq->reader;
	bool broken;
	int ret = 0;

	settle_group_lock(&reader->member);
	if (settle_waiter_has_fd(&reader->waiter))
		ret = settle_reader_trywait_locked(reader);
	broken = reader->inner_wait_broken;
	settle_group_unlock(&reader->member);

	if (atomic_exchange(&cq->signaled, false) || settle_now() >= limit)
		return -FI_EAGAIN;
	if (broken)
		usleep(1000);
	if (ret)
		return ret == -FI_EAGAIN ? 0 : ret;
	return settle_waiter_sleep(&reader->waiter, limit);
}

static ssize_t cq_sreadfrom(struct fid_cq *fid, void *buf, size_t count,
			    fi_addr_t *sources, const void *cond, int timeout)
{
	struct settle_cq *cq = to_cq(fid);
	uint64_t limit = settle_waiter_limit(timeout);
	size_t enough = cq->waits_for_threshold ? (size_t)cond : 1;
	size_t done = 0;
	ssize_t ret;

	if (cq->reader.waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	enough = settle_min(enough, count);
	for (;;) {
		/* Locked in every model, so that a close can wake a sleeper. */
		ret = read_entries(
			cq,
			done ? (char *)buf + done * cq->stream.outer_size : buf,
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
	struct settle_cq *cq = to_cq(fid);

	if (cq->reader.waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	atomic_store(&cq->signaled, true);
	settle_waiter_wake(&cq->reader.waiter);
	return 0;
}

/* rxm asks its first endpoint, and crashes if that is closed or not enabled. */
static bool inner_can_describe_locked(struct settle_cq *cq)
{
	struct settle_group *group = settle_group_of(&cq->reader.member);
	struct settle_ep *ep;

	if (!cq->reader.domain->fabric->quirks.rxm)
		return true;
	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		if (!ep->enabled)
			return false;
	}
	return cq->reader.users > 0;
}

static const char *cq_strerror(struct fid_cq *fid, int prov_errno,
			       const void *err_data, char *buf, size_t len)
{
	struct settle_cq *cq = to_cq(fid);
	const char *text = "error reported by the transport";

	settle_group_lock(&cq->reader.member);
	/* Our own entries, like rxm's, carry a negated fabric error. */
	if (prov_errno < 0 && prov_errno > -FI_ERRNO_MAX)
		text = fi_strerror(-prov_errno);
	else if (inner_can_describe_locked(cq))
		text = fi_cq_strerror(cq->stream.inner, prov_errno, err_data,
				      NULL, 0);
	settle_group_unlock(&cq->reader.member);
	if (buf && len)
		snprintf(buf, len, "%s", text);
	return text;
}

static int cq_close(struct fid *fid)
{
	int ret = settle_reader_close(&to_cq(fid)->reader);

	if (!ret)
		free(fid);
	return ret;
}

static int cq_control(struct fid *fid, int command, void *arg)
{
	return settle_waiter_control(&to_cq(fid)->reader.waiter, command, arg);
}

static struct fi_ops cq_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = cq_close,
	.bind = settle_no_bind,
	.control = cq_control,
	.ops_open = settle_no_ops_open,
};

static struct fi_ops_cq cq_ops = {
	.size = sizeof(struct fi_ops_cq),
	.read = cq_read,
	.readfrom = cq_readfrom,
	.readerr = cq_readerr,
	.sread = cq_sread,
	.sreadfrom = cq_sreadfrom,
	.signal = cq_signal,
	.strerror = cq_strerror,
};

struct settle_cq *settle_cq_from(struct fid *fid)
{
	return fid && fid->ops == &cq_fid_ops ? to_cq(fid) : NULL;
}

static void stream_filled(struct settle_stream *stream)
{
	struct settle_cq *cq =
		settle_container(stream, struct settle_cq, stream);

	settle_poke(&cq->reader.countdown, 0);
	settle_waiter_wake(&cq->reader.waiter);
}

static size_t entry_size(enum fi_cq_format format)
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

/* We need the flags and, for rxm's multi-receive, each slice's address. */
static enum fi_cq_format inner_format(const struct settle_quirks *quirks,
				      enum fi_cq_format format)
{
	enum fi_cq_format least =
		quirks->rxm ? FI_CQ_FORMAT_DATA : FI_CQ_FORMAT_MSG;

	return format > least ? format : least;
}

static int open_inner(struct settle_cq *cq, struct settle_domain *domain,
		      struct fi_cq_attr attr, void *context)
{
	size_t outer_size = entry_size(attr.format);
	int ret = settle_waiter_init(&cq->reader.waiter, &attr.wait_obj);

	if (ret)
		return ret;
	attr.format = inner_format(&domain->fabric->quirks, attr.format);
	settle_stream_init(&cq->stream, &domain->pool, entry_size(attr.format),
			   outer_size);
	ret = fi_cq_open(domain->inner, &attr, &cq->stream.inner, context);
	if (ret)
		return ret;
	/* So that an operation can be reported when memory has run out. */
	if (!settle_backlog_reserve(&cq->stream.backlog, 1))
		ret = -FI_ENOMEM;
	else
		ret = settle_reader_open(&cq->reader, domain,
					 &cq->stream.inner->fid);
	if (ret) {
		settle_stream_destroy(&cq->stream);
		fi_close(&cq->stream.inner->fid);
	}
	return ret;
}

int settle_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
		   struct fid_cq **fid, void *context)
{
	struct settle_cq *cq;
	int ret;

	if (!attr || !entry_size(attr->format)) {
		SETTLE_WARN(CQ, "unknown completion format\n");
		return -FI_EINVAL;
	}
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer completion queue");
	cq = settle_alloc_lines(sizeof(*cq));
	if (!cq)
		return -FI_ENOMEM;
	ret = open_inner(cq, settle_to_domain(domain), *attr, context);
	if (ret) {
		free(cq);
		return ret;
	}
	cq->reader.stream = &cq->stream;
	cq->stream.filled = stream_filled;
	cq->locked = settle_to_domain(domain)->locked;
	cq->waits_for_threshold = attr->wait_cond == FI_CQ_COND_THRESHOLD;
	cq->fid.fid.fclass = FI_CLASS_CQ;
	cq->fid.fid.context = context;
	cq->fid.fid.ops = &cq_fid_ops;
	cq->ops = cq_ops;
	if (cq->stream.inner_size == cq->stream.outer_size)
		cq->ops.read =
			cq->locked ? cq_lock_and_read_quickly : cq_read_quickly;
	cq->fid.ops = &cq->ops;
	*fid = &cq->fid;
	return 0;
}
