/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Endpoints, completion queues and counters that are bound to each other form
 * a group, and one lock covers all of their operations and backlogs. Groups
 * never split, but objects that have never been connected share no lock.
 *
 * The lock order is: poll set, address vector, domain, group, event queue,
 * keys, the lower provider, address table or pool, memory file. The group's
 * lock is held across calls into the lower provider, and never across a sleep.
 *
 * Under FI_THREAD_DOMAIN, posting and reading on endpoints that are passed
 * through skip the lock. Everything else takes it in every model. Other threads
 * reach an endpoint only by alerting it.
 */
#ifndef SETTLE_OBJECTS_GROUP_H
#define SETTLE_OBJECTS_GROUP_H

#include "base/list.h"
#include "base/lock.h"

struct settle_group {
	_Alignas(SETTLE_CACHE_LINE) struct settle_lock lock;
	size_t size;
	struct settle_list endpoints;
	struct settle_list readers;
	/* Closed endpoints whose queues an unlocked read may be looking at. */
	struct settle_list departed;
	/* When a polling application should next service the group. */
	uint64_t due;
	/* When a sleeping one must wake to do so. */
	uint64_t alarm;
	struct settle_list link;
};

struct settle_member {
	_Atomic(struct settle_group *) group;
	struct settle_list link;
};

/* A domain's groups. Unused ones are kept: a locker may still point at one. */
struct settle_groups {
	struct settle_lock lock;
	struct settle_list unused;
};

void settle_groups_init(struct settle_groups *groups);
void settle_groups_destroy(struct settle_groups *groups);

/* Starts a group of one. */
int settle_group_enter(struct settle_groups *groups,
		       struct settle_member *member, bool is_endpoint);
void settle_group_merge(struct settle_groups *groups, struct settle_member *a,
			struct settle_member *b);

/* Takes the member out, and releases the lock. */
void settle_group_leave_locked(struct settle_groups *groups,
			       struct settle_member *member);
/* The same, onto the departed list of a group that still has readers. */
void settle_group_depart_locked(struct settle_member *member);

static inline struct settle_group *settle_group_of(struct settle_member *member)
{
	return atomic_load_explicit(&member->group, memory_order_acquire);
}

static inline struct settle_group *
settle_group_lock(struct settle_member *member)
{
	for (;;) {
		struct settle_group *group = settle_group_of(member);

		settle_lock(&group->lock);
		if (settle_likely(group == settle_group_of(member)))
			return group;
		settle_unlock(&group->lock);
	}
}

static inline void settle_group_unlock(struct settle_member *member)
{
	settle_unlock(&settle_group_of(member)->lock);
}

#endif
