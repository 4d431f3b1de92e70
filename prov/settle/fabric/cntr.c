/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/cntr.h"

#include <unistd.h>

#include "base/log.h"
#include "fabric/polling.h"

/* Progress made by another thread does not wake us, so naps start short. */
#define LONGEST_SLEEP 50

static struct settle_cntr *lock_cntr(void *fid)
{
	struct settle_cntr *cntr = fid;

	settle_progress_lock(&cntr->pollable.member);
	return cntr;
}

static void unlock_cntr(struct settle_cntr *cntr)
{
	settle_progress_unlock(&cntr->pollable.member);
}

static uint64_t read_locked(struct settle_cntr *cntr, bool errors)
{
	struct settle_counter *counter = &cntr->counter;
	uint64_t value;

	if (settle_pollable_count_poll(&cntr->pollable))
		settle_pollable_tick_locked(&cntr->pollable);
	if (!counter->inner) {
		settle_pollable_progress_locked(&cntr->pollable);
		return errors ? counter->errors : counter->successes;
	}
	if (!errors)
		return fi_cntr_read(counter->inner);
	value = fi_cntr_readerr(counter->inner);
	return value - settle_min(value, counter->false_errors);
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
	settle_waiter_wake(&cntr->pollable.waiter);
	return 0;
}

static int cntr_add(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_counter *counter = &cntr->counter;
	int ret = counter->inner ? fi_cntr_add(counter->inner, value) :
				   change_own(cntr, &counter->successes,
					      counter->successes + value);

	unlock_cntr(cntr);
	return ret;
}

static int cntr_adderr(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_counter *counter = &cntr->counter;
	int ret = counter->inner ? fi_cntr_adderr(counter->inner, value) :
				   change_own(cntr, &counter->errors,
					      counter->errors + value);

	unlock_cntr(cntr);
	return ret;
}

static int cntr_set(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_counter *counter = &cntr->counter;
	int ret = counter->inner ? fi_cntr_set(counter->inner, value) :
				   change_own(cntr, &counter->successes, value);

	unlock_cntr(cntr);
	return ret;
}

static int cntr_seterr(struct fid_cntr *fid, uint64_t value)
{
	struct settle_cntr *cntr = lock_cntr(fid);
	struct settle_counter *counter = &cntr->counter;
	int ret = counter->inner ? fi_cntr_seterr(counter->inner, value) :
				   change_own(cntr, &counter->errors, value);

	if (!ret) {
		cntr->counter.false_errors = 0;
		cntr->errors_seen = value;
	}
	unlock_cntr(cntr);
	return ret;
}

int settle_cntr_trywait(struct settle_cntr *cntr)
{
	int ret;

	lock_cntr(cntr);
	ret = settle_pollable_trywait_locked(&cntr->pollable);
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
	struct settle_waiter *waiter = &cntr->pollable.waiter;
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
			    (!settle_pollable_trywait_locked(&cntr->pollable) &&
			     read_locked(cntr, false) < threshold);
		broken = cntr->pollable.inner_wait_broken;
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
	int ret = settle_pollable_close(&((struct settle_cntr *)fid)->pollable);

	if (!ret)
		free(fid);
	return ret;
}

static int cntr_control(struct fid *fid, int command, void *arg)
{
	return settle_waiter_control(
		&((struct settle_cntr *)fid)->pollable.waiter, command, arg);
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

int settle_cntr_create(const struct fi_cntr_attr *attr,
		       struct fi_cntr_attr *inner_attr,
		       struct settle_cntr **result)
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
	*inner_attr = *attr;
	ret = settle_waiter_init(&cntr->pollable.waiter, &inner_attr->wait_obj);
	if (ret)
		free(cntr);
	else
		*result = cntr;
	return ret;
}

int settle_cntr_publish(struct settle_cntr *cntr, struct fid_domain *domain,
			struct fid_cntr **fid, void *context, int ret)
{
	struct fid *inner = ret ? NULL : (struct fid *)cntr->counter.inner;

	if (!ret)
		ret = settle_pollable_open(&cntr->pollable,
					   settle_to_domain(domain), inner);
	if (ret) {
		if (inner)
			fi_close(inner);
		free(cntr);
		return ret;
	}
	cntr->counter.waiter = &cntr->pollable.waiter;
	cntr->fid.fid.fclass = FI_CLASS_CNTR;
	cntr->fid.fid.context = context;
	cntr->fid.fid.ops = &cntr_fid_ops;
	cntr->fid.ops = &cntr_ops;
	*fid = &cntr->fid;
	return 0;
}
