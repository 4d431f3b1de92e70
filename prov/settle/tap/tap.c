/* SPDX-License-Identifier: BSD-2-Clause */
/* The life of a tap, and what sleepers need from it. */
#include "tap/state.h"

#include "base/log.h"
#include "base/parse.h"

void settle_tap_step_back(struct settle_tap *tap, const char *reason)
{
	static atomic_bool said;

	atomic_store(&tap->active, false);
	atomic_store(&tap->eager_limit, SIZE_MAX);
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
				     void (*alert)(void *owner), void *owner,
				     _Atomic uint64_t *loss_count)
{
	struct settle_tap *tap = settle_alloc_lines(sizeof(*tap));
	const char *obstacle = unsupported_mode(info);

	if (!tap)
		return NULL;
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
	settle_peer_destroy_all(tap);
	settle_table_destroy(&tap->markers);
	settle_table_destroy(&tap->conns);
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
