/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/poll_set.h"

#include "base/log.h"
#include "fabric/cntr.h"
#include "fabric/cq.h"

struct member {
	struct settle_list link;
	struct fid *fid;
	struct settle_pollable *pollable;
	/* Of a counter: its values at the last poll. */
	uint64_t successes;
	uint64_t errors;
};

struct settle_poll {
	struct fid_poll fid;
	struct settle_domain *domain;
	/* Taken before any engine's lock. */
	struct settle_lock lock;
	struct settle_list members;
};

static struct settle_poll *to_poll(void *fid)
{
	return fid;
}

/* Makes progress too, and updates the member's values. */
static bool has_news(struct member *member)
{
	struct fid_cntr *cntr = (struct fid_cntr *)member->fid;
	struct member last = *member;

	/* fi_cq_read may go straight to verbs, which ignores a count of 0. */
	if (member->pollable->backlog)
		return fi_cq_readfrom((struct fid_cq *)member->fid, NULL, 0,
				      NULL) != -FI_EAGAIN;
	member->successes = fi_cntr_read(cntr);
	member->errors = settle_cntr_peek_errors(cntr);
	return member->successes != last.successes ||
	       member->errors != last.errors;
}

static int poll_run(struct fid_poll *fid, void **contexts, int room)
{
	struct settle_poll *poll = to_poll(fid);
	struct member *member;
	int count = 0;

	settle_lock(&poll->lock);
	settle_list_for_each(&poll->members, struct member, member, link) {
		/* News that does not fit must still be news next time. */
		struct member unreported = *member;

		if (count >= room)
			has_news(&unreported);
		else if (has_news(member))
			contexts[count++] = member->fid->context;
	}
	settle_unlock(&poll->lock);
	return count;
}

static void count_poller(struct settle_pollable *pollable, int change)
{
	settle_progress_lock(&pollable->member);
	pollable->poll_sets += change;
	settle_progress_unlock(&pollable->member);
}

static int add_locked(struct settle_poll *poll, struct fid *fid,
		      struct settle_pollable *pollable)
{
	struct member *member;

	settle_list_for_each(&poll->members, struct member, member, link) {
		if (member->fid == fid)
			return 0;
	}
	member = calloc(1, sizeof(*member));
	if (!member)
		return -FI_ENOMEM;
	member->fid = fid;
	member->pollable = pollable;
	count_poller(pollable, 1);
	settle_list_append(&poll->members, &member->link);
	return 0;
}

static int poll_add(struct fid_poll *fid, struct fid *other,
		    uint64_t flags settle_unused)
{
	struct settle_cq *cq = settle_cq_from(other);
	struct settle_cntr *cntr = settle_cntr_from(other);
	struct settle_poll *poll = to_poll(fid);
	int ret;

	if (!cq && !cntr) {
		SETTLE_WARN(
			DOMAIN,
			"a poll set takes completion queues and counters\n");
		return -FI_EINVAL;
	}
	settle_lock(&poll->lock);
	ret = add_locked(poll, other, cq ? &cq->pollable : &cntr->pollable);
	settle_unlock(&poll->lock);
	return ret;
}

/* With NULL, every member. */
static void remove_members(struct settle_poll *poll, const struct fid *which)
{
	struct member *member;

	settle_lock(&poll->lock);
	settle_list_for_each_safe(&poll->members, struct member, member, link) {
		if (which && member->fid != which)
			continue;
		count_poller(member->pollable, -1);
		settle_list_remove(&member->link);
		free(member);
	}
	settle_unlock(&poll->lock);
}

static int poll_del(struct fid_poll *fid, struct fid *other,
		    uint64_t flags settle_unused)
{
	if (!other)
		return -FI_EINVAL;
	remove_members(to_poll(fid), other);
	return 0;
}

static int poll_close(struct fid *fid)
{
	remove_members(to_poll(fid), NULL);
	atomic_fetch_sub(&to_poll(fid)->domain->users, 1);
	free(fid);
	return 0;
}

static struct fi_ops poll_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = poll_close,
	.bind = settle_no_bind,
	.control = settle_no_control,
	.ops_open = settle_no_ops_open,
};

static struct fi_ops_poll poll_ops = {
	.size = sizeof(struct fi_ops_poll),
	.poll = poll_run,
	.poll_add = poll_add,
	.poll_del = poll_del,
};

int settle_poll_open(struct fid_domain *domain, struct fi_poll_attr *attr,
		     struct fid_poll **fid)
{
	struct settle_poll *poll;

	if (!attr || attr->flags)
		return -FI_EINVAL;
	poll = calloc(1, sizeof(*poll));
	if (!poll)
		return -FI_ENOMEM;
	poll->domain = settle_to_domain(domain);
	settle_list_init(&poll->members);
	poll->fid.fid.fclass = FI_CLASS_POLL;
	poll->fid.fid.ops = &poll_fid_ops;
	poll->fid.ops = &poll_ops;
	atomic_fetch_add(&poll->domain->users, 1);
	*fid = &poll->fid;
	return 0;
}
