/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/group.h"

#include <stdlib.h>

#include <rdma/fi_errno.h>

void settle_groups_init(struct settle_groups *groups)
{
	settle_list_init(&groups->unused);
}

void settle_groups_destroy(struct settle_groups *groups)
{
	struct settle_group *group;

	settle_list_for_each_safe(&groups->unused, struct settle_group, group,
				  link)
		free(group);
}

static struct settle_group *new_group(struct settle_groups *groups)
{
	struct settle_group *group = NULL;

	settle_lock(&groups->lock);
	if (!settle_list_empty(&groups->unused)) {
		group = settle_list_first(&groups->unused, struct settle_group,
					  link);
		settle_list_remove(&group->link);
	}
	settle_unlock(&groups->lock);
	if (group)
		return group;

	group = settle_alloc_lines(sizeof(*group));
	if (group) {
		settle_list_init(&group->endpoints);
		settle_list_init(&group->readers);
		settle_list_init(&group->departed);
	}
	return group;
}

int settle_group_enter(struct settle_groups *groups,
		       struct settle_member *member, bool is_endpoint)
{
	struct settle_group *group = new_group(groups);

	if (!group)
		return -FI_ENOMEM;
	group->size = 1;
	group->due = group->alarm = SETTLE_NEVER;
	settle_list_append(is_endpoint ? &group->endpoints : &group->readers,
			   &member->link);
	atomic_store(&member->group, group);
	return 0;
}

static void move_members_locked(struct settle_list *from,
				struct settle_list *to,
				struct settle_group *group)
{
	struct settle_member *member;

	settle_list_for_each_safe(from, struct settle_member, member, link) {
		settle_list_move(to, &member->link);
		atomic_store(&member->group, group);
	}
}

static void absorb_locked(struct settle_groups *groups,
			  struct settle_group *kept, struct settle_group *gone)
{
	move_members_locked(&gone->endpoints, &kept->endpoints, kept);
	move_members_locked(&gone->readers, &kept->readers, kept);
	move_members_locked(&gone->departed, &kept->departed, kept);
	kept->size += gone->size;
	kept->due = settle_earlier(kept->due, gone->due);
	kept->alarm = settle_earlier(kept->alarm, gone->alarm);
	settle_list_append(&groups->unused, &gone->link);
}

/* Only a merge holds two groups' locks, and the domain's lock orders merges. */
void settle_group_merge(struct settle_groups *groups, struct settle_member *a,
			struct settle_member *b)
{
	struct settle_group *first, *second;

	settle_lock(&groups->lock);
	if (settle_group_of(a) != settle_group_of(b)) {
		first = settle_group_lock(a);
		second = settle_group_lock(b);
		if (first->size >= second->size)
			absorb_locked(groups, first, second);
		else
			absorb_locked(groups, second, first);
		settle_unlock(&second->lock);
		settle_unlock(&first->lock);
	}
	settle_unlock(&groups->lock);
}

void settle_group_leave_locked(struct settle_groups *groups,
			       struct settle_member *member)
{
	struct settle_group *group = settle_group_of(member);
	bool empty = !--group->size;

	assert(settle_lock_held(&group->lock));
	settle_list_remove(&member->link);
	settle_unlock(&group->lock);
	if (!empty)
		return;
	settle_lock(&groups->lock);
	settle_list_append(&groups->unused, &group->link);
	settle_unlock(&groups->lock);
}

void settle_group_depart_locked(struct settle_member *member)
{
	struct settle_group *group = settle_group_of(member);

	assert(!settle_list_empty(&group->readers));
	group->size--;
	settle_list_move(&group->departed, &member->link);
	settle_unlock(&group->lock);
}
