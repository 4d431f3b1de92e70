/* SPDX-License-Identifier: BSD-2-Clause */
/* Sleeping on the core provider's queues, in rxm's place. */
#include "tap/state.h"

static int join_wait(struct fid *queue, struct settle_waiter *waiter)
{
	int fd;
	int ret = fi_control(queue, FI_GETWAIT, &fd);

	return ret ? ret : settle_waiter_add(waiter, fd);
}

/* The kernel takes the descriptors out again when their queues close. */
int settle_tap_join_wait(struct settle_tap *tap, struct settle_waiter *waiter)
{
	int ret;

	if (!settle_waiter_has_fd(waiter) || !tap->cq || !tap->eq)
		return 0;
	ret = join_wait(&tap->cq->fid, waiter);
	return ret ? ret : join_wait(&tap->eq->fid, waiter);
}

void settle_tap_prepare_wait(struct settle_tap *tap)
{
	if (!tap->real_cq_ops)
		return;
	settle_lock(&tap->lock);
	tap->wants_arming = true;
	tap->armed = false;
	settle_core_cq_choose_locked(tap);
	settle_unlock(&tap->lock);
}

int settle_tap_trywait(struct settle_tap *tap)
{
	struct fid *queues[2];
	bool armed;

	if (!tap->cq || !tap->eq)
		return 0;
	queues[0] = &tap->eq->fid;
	queues[1] = &tap->cq->fid;
	if (!tap->real_cq_ops)
		return fi_trywait(tap->fabric, queues, 2);
	settle_lock(&tap->lock);
	armed = tap->armed;
	settle_unlock(&tap->lock);
	return armed ? fi_trywait(tap->fabric, queues, 1) : -FI_EAGAIN;
}
