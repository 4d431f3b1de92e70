/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/source.h"

#include <rdma/fi_cm.h>

void settle_eq_add_source_locked(struct settle_eq *eq,
				 struct settle_eq_source *source,
				 struct fid *inner)
{
	source->eq = eq;
	settle_table_insert(&eq->sources, &source->link, (uintptr_t)inner);
	atomic_fetch_add(&eq->users, 1);
}

static void remove_source_locked(struct settle_eq_source *source)
{
	struct settle_eq *eq = source->eq;

	settle_event_discard_locked(eq, source);
	settle_table_remove(&eq->sources, &source->link);
	source->eq = NULL;
}

/*
 * verbs leaves a closed endpoint's events queued. They must be gone before a
 * new endpoint can be bound that has the same address.
 */
static int drop_stale_events_locked(struct settle_eq *eq)
{
	while (eq->may_have_stale_events) {
		int ret = settle_event_fetch_locked(eq);

		if (ret == -FI_ENOMEM)
			return ret;
		eq->may_have_stale_events = !ret;
	}
	return 0;
}

int settle_eq_bind_source(struct settle_eq *eq, struct settle_eq_source *source,
			  struct fid *inner, uint64_t flags)
{
	struct settle_eq *earlier = source->eq;
	int ret;

	settle_lock(&eq->lock);
	ret = drop_stale_events_locked(eq);
	settle_eq_unlock(eq);
	if (!ret)
		ret = inner->ops->bind(inner, &eq->inner->fid, flags);
	if (ret)
		return ret;
	if (earlier) {
		settle_lock(&earlier->lock);
		remove_source_locked(source);
		settle_eq_unlock(earlier);
		atomic_fetch_sub(&earlier->users, 1);
	}
	settle_lock(&eq->lock);
	settle_eq_add_source_locked(eq, source, inner);
	settle_eq_unlock(eq);
	return 0;
}

/*
 * A request left below could not be rejected later, and verbs would follow the
 * closed listener to read it. tcp does that for a socket that one read has
 * accepted and the next has yet to parse, so there we read only with a reason.
 */
static void fetch_requests_locked(struct settle_eq *eq)
{
	int empty_reads = 0;

	if (!eq->fabric->quirks.verbs && !eq->may_have_more)
		return;
	while (empty_reads < 2)
		empty_reads =
			settle_event_fetch_locked(eq) ? empty_reads + 1 : 0;
}

static void reject_unread_locked(struct settle_eq_source *source,
				 struct fid_pep *listener)
{
	struct settle_eq *eq = source->eq;
	struct settle_event *event;

	fetch_requests_locked(eq);
	settle_list_for_each(&eq->events, struct settle_event, event, link) {
		if (event->source == source && settle_event_request(event))
			fi_reject(listener, settle_event_request(event)->handle,
				  NULL, 0);
	}
}

int settle_eq_close_source(struct settle_eq_source *source, struct fid *inner)
{
	struct settle_eq *eq = source->eq;
	size_t fclass = inner->fclass;
	int ret;

	if (!eq)
		return fi_close(inner);
	settle_lock(&eq->lock);
	if (fclass == FI_CLASS_PEP)
		reject_unread_locked(source, (struct fid_pep *)inner);
	ret = fi_close(inner);
	if (!ret)
		remove_source_locked(source);
	if (!ret && fclass == FI_CLASS_EP) {
		eq->may_have_stale_events =
			eq->fabric->quirks.verbs && !eq->fabric->quirks.rxm;
		/* Without memory, the next bind does it. */
		drop_stale_events_locked(eq);
	}
	settle_eq_unlock(eq);
	if (!ret)
		atomic_fetch_sub(&eq->users, 1);
	return ret;
}

int settle_eq_prepare_shutdown(struct settle_eq_source *source)
{
	struct fi_eq_cm_entry entry = { .fid = source->outer };

	source->shutdown_event =
		settle_event_create(FI_SHUTDOWN, &entry, sizeof(entry));
	if (!source->shutdown_event)
		return -FI_ENOMEM;
	source->shutdown_event->source = source;
	return 0;
}

void settle_eq_announce_shutdown(struct settle_eq_source *source)
{
	struct settle_eq *eq = source->eq;

	if (!eq)
		return;
	settle_lock(&eq->lock);
	if (!source->heard_shutdown) {
		settle_list_append(&eq->events, &source->shutdown_event->link);
		source->shutdown_event = NULL;
		source->announced = true;
	}
	settle_eq_unlock(eq);
}
