/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Events that outlive their connection. verbs leaves them queued at the close,
 * and they then name freed memory, or a new endpoint at the same address.
 */
#include "tap/state.h"

/* Events are read in order, so those ahead of a fence are older than it. */
bool settle_stale_fence_locked(struct settle_tap *tap)
{
	struct fi_eq_entry fence = { .fid = &tap->eq->fid };

	if (!tap->may_have_stale_events)
		return true;
	if (tap->real_eq_ops->write(tap->eq, FI_NOTIFY, &fence, sizeof(fence),
				    0) <= 0)
		return false;
	tap->fences_written++;
	tap->may_have_stale_events = false;
	return true;
}

bool settle_stale_conn_bound_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;
	bool fenced = settle_stale_fence_locked(tap);

	conn->fences_before = tap->fences_written;
	settle_table_insert(&tap->bound_conns, &conn->by_address,
			    (uintptr_t)conn->ep);
	return fenced;
}

void settle_stale_conn_closed_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;

	settle_table_remove(&tap->bound_conns, &conn->by_address);
	tap->may_have_stale_events = tap->quirks->verbs;
}

bool settle_stale_is_fence_locked(struct settle_tap *tap, const struct fid *fid)
{
	if (fid != &tap->eq->fid)
		return false;
	tap->fences_read++;
	return true;
}

struct settle_conn *settle_stale_filter_locked(struct settle_tap *tap,
					       const struct fid *fid)
{
	struct settle_table_link *link =
		settle_table_find(&tap->bound_conns, (uintptr_t)fid);
	struct settle_conn *conn;

	if (!link)
		return NULL;
	conn = settle_container(link, struct settle_conn, by_address);
	return tap->fences_read < conn->fences_before ? NULL : conn;
}
