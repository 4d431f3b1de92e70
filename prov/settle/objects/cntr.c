/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/cntr.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "objects/ep.h"

/* Progress made by another thread does not wake us, so naps start short. */
#define LONGEST_SLEEP 50

static struct settle_cntr *lock_cntr(void *fid)
{
	struct settle_cntr *cntr = fid;

	settle_group_lock(&cntr->reader.member);
	return cntr;
}

static void unlock_cntr(struct settle_cntr *cntr)
{
	settle_group_unlock(&cntr->reader.member);
}

static uint64_t read_locked(struct settle_cntr *cntr, bool errors)
{
	struct settle_tally *tally = &cntr->tally;
	uint64_t value;

	if (settle_reader_count_poll(&cntr->reader))
		settle_reader_tick_locked(&cntr->reader);
	if (!tally->inner) {
		settle_reader_progress_locked(&cntr->reader);
		return errors ? tally->errors : tally->successes;
	}
	if (!errors)
		return fi_cntr_read(tally->inner);
	value = fi_cntr_readerr(tally->inner);
	return value - settle_min(value, tally->false_errors);
}

static uint64_t cntr_read(struct fid_cntr *fid)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	uint64_t value = read_locked(cntr, false);

	unlock_cntr(cntr);
	return value;
}

static uint64_t cntr_readerr(struct fid_cntr *fid)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	uint64_t value = cntr->errors_seen = read_locked(cntr, true);

	unlock_cntr(cntr);
	return value;
}

uint64_t settle_cntr_peek_errors(struct fid_cntr *fid)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	uint64_t value = read_locked(cntr, true);

	unlock_cntr(cntr);
	return value;
}

static int change_own(struct settle_cntr *cntr, uint64_t *value, uint64_t to)
{
	*value = to;
	settle_waiter_wake(&cntr->reader.waiter);
	return 0;
}

static int cntr_add(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_tally *tally = &cntr->tally;
	int ret = tally->inner ? fi_cntr_add(tally->inner, value) :
				 change_own(cntr, &tally->successes,
					    tally->successes + value);

	unlock_cntr(cntr);
	return ret;
}

static int cntr_adderr(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_tally *tally = &cntr->tally;
	int ret = tally->inner ? fi_cntr_adderr(tally->inner, value) :
				 change_own(cntr, &tally->errors,
					    tally->errors + value);

	unlock_cntr(cntr);
	return ret;
}

static int cntr_set(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_tally *tally = &cntr->tally;
	int ret = tally->inner ? fi_cntr_set(tally->inner, value) :
				 change_own(cntr, &tally->successes, value);

	unlock_cntr(cntr);
	return ret;
}

static int cntr_seterr(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_tally *tally = &cntr->tally;
	int ret = tally->inner ? fi_cntr_seterr(tally->inner, value) :
				 change_own(cntr, &tally->errors, value);

	if (!ret) {
		cntr->tally.false_errors = 0;
		cntr->errors_seen = value;
	}
	unlock_cntr(cntr);
	return ret;
}

int settle_cntr_trywait(struct settle_cntr *cntr)
{
	int ret;

	lock_cntr(cntr);
	ret = settle_reader_trywait_locked(&cntr->reader);
	unlock_cntr(cntr);
	return ret;
}

/* An error that came just before the wait must end it too, or it would hang. */
static int check_locked(struct settle_cntr *cntr, uint64_t threshold,
			uint64_t errors_before)
{
	uint64_t errors;

	if (read_locked(cntr, false) >= threshold)
		return 0;
	errors = read_locked(cntr, true);
	if (errors <= errors_before)
		return -FI_EAGAIN;
	cntr->errors_seen = errors;
	return -FI_EAVAIL;
}

static int cntr_wait(struct fid_cntr *fid, uint64_t threshold, int timeout)
{
	uint64_t limit = settle_waiter_limit(timeout);
	struct settle_cntr *cntr = lock_cntr(fid);
	uint64_t errors_before = cntr->errors_seen;
	struct settle_waiter *waiter = &cntr->reader.waiter;
	uint64_t nap = 0;
	int ret;

	while ((ret = check_locked(cntr, threshold, errors_before)) ==
	       -FI_EAGAIN) {
		uint64_t now = settle_now();
		bool may_sleep, broken;

		if (now >= limit) {
			ret = -FI_ETIMEDOUT;
			break;
		}
		may_sleep = !settle_waiter_has_fd(waiter) ||
			    (!settle_reader_trywait_locked(&cntr->reader) &&
			     read_locked(cntr, false) < threshold);
		broken = cntr->reader.inner_wait_broken;
		unlock_cntr(cntr);
		if (broken) {
			usleep(1000);
		} else if (may_sleep) {
			nap += nap < LONGEST_SLEEP;
			settle_waiter_sleep(waiter,
					    settle_earlier(limit, now + nap));
		}
		lock_cntr(cntr);
	}
	unlock_cntr(cntr);
	return ret;
}

static int cntr_close(struct fid *fid)
{
	int ret = settle_reader_close(&((struct settle_cntr *)fid)->reader);

	if (!ret)
		free(fid);
	return ret;
}

static int cntr_control(struct fid *fid, int command, void *arg)
{
	return settle_waiter_control(
		&((struct settle_cntr *)fid)->reader.waiter, command, arg);
}

static struct fi_ops cntr_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = cntr_close,
	.bind = settle_no_bind,
	.control = cntr_control,
	.ops_open = settle_no_ops_open,
};

static struct fi_ops_cntr cntr_ops = {
	.size = sizeof(struct fi_ops_cntr),
	.read = cntr_read,
	.readerr = cntr_readerr,
	.add = cntr_add,
	.set = cntr_set,
	.wait = cntr_wait,
	.adderr = cntr_adderr,
	.seterr = cntr_seterr,
};

struct settle_cntr *settle_cntr_from(struct fid *fid)
{
	return fid && fid->ops == &cntr_fid_ops ? (struct settle_cntr *)fid :
						  NULL;
}

static int open_inner(struct settle_cntr *cntr, struct settle_domain *domain,
		      struct fi_cntr_attr attr, void *context)
{
	struct fid_domain *inner = domain->inner;
	int ret = settle_waiter_init(&cntr->reader.waiter, &attr.wait_obj);

	if (ret)
		return ret;
	cntr->tally.waiter = &cntr->reader.waiter;
	if (domain->rdm && (attr.flags || attr.events != FI_CNTR_EVENTS_COMP))
		return -FI_EINVAL;
	if (domain->rdm)
		return settle_reader_open(&cntr->reader, domain, NULL);
	if (!FI_CHECK_OP(inner->ops, struct fi_ops_domain, cntr_open))
		return -FI_ENOSYS;
	ret = fi_cntr_open(inner, &attr, &cntr->tally.inner, context);
	if (ret)
		return ret;
	ret = settle_reader_open(&cntr->reader, domain,
				 &cntr->tally.inner->fid);
	if (ret)
		fi_close(&cntr->tally.inner->fid);
	return ret;
}

int settle_cntr_open(struct fid_domain *domain, struct fi_cntr_attr *attr,
		     struct fid_cntr **fid, void *context)
{
	struct settle_cntr *cntr;
	int ret;

	if (!attr)
		return -FI_EINVAL;
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer counter");
	cntr = settle_alloc_lines(sizeof(*cntr));
	if (!cntr)
		return -FI_ENOMEM;
	ret = open_inner(cntr, settle_to_domain(domain), *attr, context);
	if (ret) {
		free(cntr);
		return ret;
	}
	cntr->fid.fid.fclass = FI_CLASS_CNTR;
	cntr->fid.fid.context = context;
	cntr->fid.fid.ops = &cntr_fid_ops;
	cntr->fid.ops = &cntr_ops;
	*fid = &cntr->fid;
	return 0;
}
