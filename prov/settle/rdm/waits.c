/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/waits.h"

static bool can_sleep(const struct settle_pollable *pollable)
{
	return pollable && settle_waiter_has_fd(&pollable->waiter);
}

bool settle_waits_wanted(const struct settle_rdm *rdm)
{
	bool wanted = false;

	for (int i = 0; i < SETTLE_EP_POLLABLES; i++)
		wanted |= can_sleep(rdm->ep.pollables[i]);
	return wanted;
}

static int add(struct settle_rdm *rdm, struct settle_pollable *pollable)
{
	int fds[SETTLE_WAIT_FDS], count, ret;

	if (!can_sleep(pollable) || !rdm->ep.enabled)
		return 0;
	count = rdm->waits ? rdm->protocol->wait_fds(rdm, fds) :
			     -FI_EOPBADSTATE;
	ret = settle_min(count, 0);
	for (int i = 0; i < count && !ret; i++)
		ret = settle_waiter_add(&pollable->waiter, fds[i]);
	/* A thread that is asleep already has not armed these. */
	settle_waiter_wake(&pollable->waiter);
	return ret;
}

int settle_waits_add_locked(struct settle_rdm *rdm,
			    struct settle_pollable *pollable)
{
	struct settle_progress *progress = settle_progress_of(&rdm->ep.member);
	struct settle_rdm *each;
	int ret = 0;

	if (!rdm->config->shared_progress)
		return add(rdm, pollable);
	settle_list_for_each(&progress->endpoints, struct settle_rdm, each,
			     ep.member.link) {
		if (!ret)
			ret = add(each, pollable);
	}
	return ret;
}

int settle_waits_join_locked(struct settle_rdm *rdm)
{
	struct settle_progress *progress = settle_progress_of(&rdm->ep.member);
	struct settle_pollable *pollable;
	int ret = 0;

	for (int i = 0; i < SETTLE_EP_POLLABLES && !ret; i++)
		ret = settle_waits_add_locked(rdm, rdm->ep.pollables[i]);
	if (!rdm->config->shared_progress)
		return ret;
	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     pollable, member.link) {
		if (!ret)
			ret = add(rdm, pollable);
	}
	return ret;
}

void settle_waits_leave_locked(struct settle_rdm *rdm)
{
	struct settle_progress *progress = settle_progress_of(&rdm->ep.member);
	struct settle_pollable *pollable;
	int fds[SETTLE_WAIT_FDS];
	int count = rdm->ep.enabled && rdm->waits ?
			    rdm->protocol->wait_fds(rdm, fds) :
			    0;

	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     pollable, member.link) {
		for (int i = 0; i < count; i++)
			settle_waiter_remove(&pollable->waiter, fds[i]);
	}
}
