/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/progress.h"

#include <stdlib.h>

#include <rdma/fi_errno.h>

void settle_progress_pool_init(struct settle_progress_pool *pool)
{
	settle_list_init(&pool->unused);
}

void settle_progress_pool_destroy(struct settle_progress_pool *pool)
{
	struct settle_progress *progress;

	settle_list_for_each_safe(&pool->unused, struct settle_progress,
				  progress, link)
		free(progress);
}

static struct settle_progress *new_progress(struct settle_progress_pool *pool)
{
	struct settle_progress *progress = NULL;

	settle_lock(&pool->lock);
	if (!settle_list_empty(&pool->unused)) {
		progress = settle_list_first(&pool->unused,
					     struct settle_progress, link);
		settle_list_remove(&progress->link);
	}
	settle_unlock(&pool->lock);
	if (progress)
		return progress;

	progress = settle_alloc_lines(sizeof(*progress));
	if (progress) {
		settle_list_init(&progress->endpoints);
		settle_list_init(&progress->pollables);
		settle_list_init(&progress->closed);
	}
	return progress;
}

int settle_progress_enter(struct settle_progress_pool *pool,
			  struct settle_member *member, bool is_endpoint)
{
	struct settle_progress *progress = new_progress(pool);

	if (!progress)
		return -FI_ENOMEM;
	progress->size = 1;
	progress->due = progress->alarm = SETTLE_NEVER;
	settle_list_append(is_endpoint ? &progress->endpoints :
					 &progress->pollables,
			   &member->link);
	atomic_store(&member->progress, progress);
	return 0;
}

static void move_members_locked(struct settle_list *from,
				struct settle_list *to,
				struct settle_progress *progress)
{
	struct settle_member *member;

	settle_list_for_each_safe(from, struct settle_member, member, link) {
		settle_list_move(to, &member->link);
		atomic_store(&member->progress, progress);
	}
}

static void absorb_locked(struct settle_progress_pool *pool,
			  struct settle_progress *kept,
			  struct settle_progress *gone)
{
	move_members_locked(&gone->endpoints, &kept->endpoints, kept);
	move_members_locked(&gone->pollables, &kept->pollables, kept);
	move_members_locked(&gone->closed, &kept->closed, kept);
	kept->size += gone->size;
	kept->holds_sends |= gone->holds_sends;
	kept->due = settle_earlier(kept->due, gone->due);
	kept->alarm = settle_earlier(kept->alarm, gone->alarm);
	settle_list_append(&pool->unused, &gone->link);
}

/* Only a merge holds two engines' locks, and the pool's lock orders merges. */
void settle_progress_merge(struct settle_progress_pool *pool,
			   struct settle_member *a, struct settle_member *b)
{
	struct settle_progress *first, *second;

	settle_lock(&pool->lock);
	if (settle_progress_of(a) != settle_progress_of(b)) {
		first = settle_progress_lock(a);
		second = settle_progress_lock(b);
		if (first->size >= second->size)
			absorb_locked(pool, first, second);
		else
			absorb_locked(pool, second, first);
		settle_unlock(&second->lock);
		settle_unlock(&first->lock);
	}
	settle_unlock(&pool->lock);
}

void settle_progress_leave_locked(struct settle_progress_pool *pool,
				  struct settle_member *member)
{
	struct settle_progress *progress = settle_progress_of(member);
	bool empty = !--progress->size;

	assert(settle_lock_held(&progress->lock));
	settle_list_remove(&member->link);
	settle_unlock(&progress->lock);
	if (!empty)
		return;
	settle_lock(&pool->lock);
	settle_list_append(&pool->unused, &progress->link);
	settle_unlock(&pool->lock);
}

void settle_progress_retire_locked(struct settle_member *member)
{
	struct settle_progress *progress = settle_progress_of(member);

	assert(!settle_list_empty(&progress->pollables));
	progress->size--;
	settle_list_move(&progress->closed, &member->link);
	settle_unlock(&progress->lock);
}
