/* SPDX-License-Identifier: BSD-2-Clause */
/* The life of a tap. */
#include "tap/state.h"

#include "base/log.h"
#include "base/parse.h"

void settle_tap_step_back(struct settle_tap *tap, const char *reason)
{
	static atomic_bool said;

	atomic_store(&tap->active, false);
	atomic_store(&tap->eager_limit, SIZE_MAX);
	if (tap->keys)
		atomic_store(&tap->keys->unwatched, true);
	if (!atomic_exchange(&said, true))
		settle_say("%s: peer loss, deadlines and the cancel of sends "
			   "are not covered; close still is",
			   reason);
}

static const char *unsupported_mode(const struct fi_info *info)
{
	const char *by_write = getenv("FI_OFI_RXM_USE_RNDV_WRITE");
	bool on = false;

	if (FI_MAJOR(fi_version()) > 2)
		return "this major version of libfabric is not recognised";
	if (info->ep_attr->protocol == FI_PROTO_RXM_TCP)
		return "rxm's passthru protocol is not supported";
	if (by_write && settle_parse_switch(by_write, &on) && on)
		return "FI_OFI_RXM_USE_RNDV_WRITE is not supported";
	return NULL;
}

struct settle_tap *settle_tap_create(const struct fi_info *info,
				     const struct settle_quirks *quirks,
				     void (*alert)(void *owner), void *owner,
				     _Atomic uint64_t *loss_count)
{
	struct settle_tap *tap = settle_alloc_lines(sizeof(*tap));
	const char *obstacle = unsupported_mode(info);

	if (!tap)
		return NULL;
	tap->quirks = quirks;
	tap->alert = alert;
	tap->owner = owner;
	tap->loss_count = loss_count;
	settle_list_init(&tap->working);
	settle_list_init(&tap->expecting);
	settle_list_init(&tap->idle_peers);
	settle_list_init(&tap->news);
	settle_list_init(&tap->losses);
	settle_list_init(&tap->lost_sends);
	settle_list_init(&tap->all_conns);
	settle_list_init(&tap->closed_conns);
	settle_list_init(&tap->unused_sends);
	settle_list_init(&tap->unused_incoming);
	atomic_store(&tap->active, true);
	if (obstacle)
		settle_tap_step_back(tap, obstacle);
	return tap;
}

void settle_tap_destroy(struct settle_tap *tap)
{
	struct settle_send *send;

	if (!tap)
		return;
	settle_list_for_each_safe(&tap->unused_sends, struct settle_send, send,
				  link)
		free(send);
	settle_incoming_destroy(tap);
	settle_probe_destroy(tap);
	settle_peer_destroy_all(tap);
	settle_table_destroy(&tap->markers);
	settle_table_destroy(&tap->conns);
	settle_table_destroy(&tap->bound_conns);
	settle_table_destroy(&tap->awaited);
	free(tap->relay.entries);
	free(tap);
}

bool settle_tap_active(struct settle_tap *tap)
{
	return settle_peek(&tap->active);
}

bool settle_tap_troubled(struct settle_tap *tap)
{
	return atomic_load(&tap->troubled);
}

size_t settle_tap_eager_limit(struct settle_tap *tap)
{
	return settle_peek(&tap->eager_limit);
}

uint64_t settle_tap_entries_read(struct settle_tap *tap)
{
	uint64_t count;

	settle_lock(&tap->lock);
	count = tap->relay.read;
	settle_unlock(&tap->lock);
	return count;
}

struct settle_marker *settle_marker_find_locked(struct settle_tap *tap,
						const void *context)
{
	struct settle_table_link *link =
		settle_table_find(&tap->markers, (uintptr_t)context);

	return link ? settle_container(link, struct settle_marker, link) : NULL;
}

void settle_marker_add_locked(struct settle_tap *tap,
			      struct settle_marker *marker, int kind,
			      const void *context)
{
	marker->kind = kind;
	settle_table_insert(&tap->markers, &marker->link, (uintptr_t)context);
}
