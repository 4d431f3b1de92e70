/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a completion queue, and waiting on it. */
#include "objects/cq.h"

#include <unistd.h>

#include "track/translate.h"

/* A reader with entries to spare makes progress this often. */
#define READS_PER_PROGRESS 16

/* The quick read looks at nothing but the countdown. */
static void bar_quick_reads_if_needed(struct settle_cq *cq)
{
	if (cq->stream.inner && cq->stream.backlog.first)
		settle_poke(&cq->reader.countdown, 0);
}

static inline ssize_t read_own_locked(struct settle_cq *cq, void *buf,
				      size_t count, fi_addr_t *sources)
{
	const struct settle_op *first = cq->stream.backlog.first;

	if (!first || first->err || !count ||
	    ++cq->idle_reads >= READS_PER_PROGRESS) {
		cq->idle_reads = 0;
		settle_reader_progress_locked(&cq->reader);
	}
	return settle_stream_take(&cq->stream, buf, count, sources);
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
	ret = cq->stream.inner ?
		      settle_stream_read(&cq->stream, buf, count, sources) :
		      read_own_locked(cq, buf, count, sources);
	bar_quick_reads_if_needed(cq);
	if (lock)
		settle_group_unlock(&cq->reader.member);
	return ret;
}

static ssize_t cq_readfrom(struct fid_cq *fid, void *buf, size_t count,
			   fi_addr_t *sources)
{
	return read_entries(settle_to_cq(fid), buf, count, sources,
			    settle_to_cq(fid)->locked);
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

static inline __attribute__((always_inline)) ssize_t
finish_read(const struct read_call *call, ssize_t ret, bool unlock)
{
	struct settle_cq *cq = call->cq;
	size_t count = ret > 0 ? settle_translate(&cq->stream, call->buf,
						  (size_t)ret, NULL) :
				 0;

	if (unlock)
		settle_group_unlock(&cq->reader.member);
	return count ? (ssize_t)count :
		       cq_read(&cq->fid, call->buf, call->count);
}

/* Out of line, so that an empty poll saves no registers for them. */
static __attribute__((noinline)) ssize_t
finish_quick_read(const struct read_call *call, ssize_t ret)
{
	return finish_read(call, ret, false);
}

static __attribute__((noinline)) ssize_t
finish_locked_read(const struct read_call *call, ssize_t ret)
{
	return finish_read(call, ret, true);
}

/* Under FI_THREAD_DOMAIN, when the application's format is the inner one. */
static ssize_t cq_read_quickly(struct fid_cq *fid, void *buf, size_t count)
{
	struct settle_cq *cq = settle_to_cq(fid);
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
	struct settle_cq *cq = settle_to_cq(fid);
	struct read_call call = { cq, buf, count };
	struct settle_group *group = settle_group_of(&cq->reader.member);
	ssize_t ret;

	if (settle_unlikely(!settle_trylock(&group->lock)))
		return cq_read(fid, buf, count);
	if (settle_unlikely(group != settle_group_of(&cq->reader.member) ||
			    settle_reader_count_poll(&cq->reader))) {
		settle_unlock(&group->lock);
		return cq_read(&call.cq->fid, call.buf, call.count);
	}
	ret = fi_cq_read(cq->stream.inner, buf, count);
	if (settle_unlikely(ret != -FI_EAGAIN))
		return finish_locked_read(&call, ret);
	settle_unlock(&group->lock);
	return -FI_EAGAIN;
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *buf,
			  uint64_t flags settle_unused)
{
	struct settle_cq *cq = settle_to_cq(fid);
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
	struct settle_cq *cq = settle_to_cq(fid);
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
	struct settle_cq *cq = settle_to_cq(fid);

	if (cq->reader.waiter.kind == FI_WAIT_NONE)
		return -FI_ENOSYS;
	atomic_store(&cq->signaled, true);
	settle_waiter_wake(&cq->reader.waiter);
	return 0;
}

static void stream_filled(struct settle_stream *stream)
{
	struct settle_cq *cq =
		settle_container(stream, struct settle_cq, stream);

	if (stream->inner)
		settle_poke(&cq->reader.countdown, 0);
	settle_waiter_wake(&cq->reader.waiter);
}

void settle_cq_init_reads(struct settle_cq *cq)
{
	cq->stream.filled = stream_filled;
	cq->ops.read = cq_read;
	if (cq->stream.inner && cq->stream.inner_size == cq->stream.outer_size)
		cq->ops.read =
			cq->locked ? cq_lock_and_read_quickly : cq_read_quickly;
	cq->ops.readfrom = cq_readfrom;
	cq->ops.readerr = cq_readerr;
	cq->ops.sread = cq_sread;
	cq->ops.sreadfrom = cq_sreadfrom;
	cq->ops.signal = cq_signal;
}
