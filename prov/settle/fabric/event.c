/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/event.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"

/* An entry, and more connection data than any provider carries. */
#define EVENT_CAPACITY 1024

static bool is_connection_event(const struct settle_event *event)
{
	return !event->failed &&
	       (event->type == FI_CONNREQ || event->type == FI_CONNECTED ||
		event->type == FI_SHUTDOWN);
}

struct fi_info *settle_event_request(const struct settle_event *event)
{
	if (event->failed || event->type != FI_CONNREQ)
		return NULL;
	return ((const struct fi_eq_cm_entry *)event->data)->info;
}

struct settle_event *settle_event_create(uint32_t type, const void *buf,
					 size_t len)
{
	struct settle_event *event = calloc(1, sizeof(*event) + len);

	if (!event)
		return NULL;
	event->type = type;
	event->size = len;
	if (len)
		memcpy(event->data, buf, len);
	return event;
}

void settle_event_discard_locked(struct settle_eq *eq,
				 const struct settle_eq_source *source)
{
	struct settle_event *event;

	settle_list_for_each_safe(&eq->events, struct settle_event, event,
				  link) {
		if (event->source != source)
			continue;
		if (source)
			fi_freeinfo(settle_event_request(event));
		settle_list_remove(&event->link);
		free(event);
	}
}

static int read_error(struct settle_eq *eq, struct settle_event *event)
{
	struct fi_eq_err_entry *error = &event->error;
	ssize_t ret;

	/* Borrowed data works with every API version, and has a true size. */
	ret = fi_eq_readerr(eq->inner, error, 0);
	if (ret <= 0)
		return ret ? (int)ret : -FI_EAGAIN;
	event->failed = true;
	if (error->err_data) {
		event->size = settle_min(error->err_data_size,
					 (size_t)EVENT_CAPACITY);
		memcpy(event->data, error->err_data, event->size);
	}
	return 0;
}

static int read_inner(struct settle_eq *eq, struct settle_event *event)
{
	ssize_t ret = fi_eq_read(eq->inner, &event->type, event->data,
				 EVENT_CAPACITY, 0);

	if (ret == -FI_EAVAIL)
		return read_error(eq, event);
	if (ret <= 0)
		return ret ? (int)ret : -FI_EAGAIN;
	event->size = (size_t)ret;
	return 0;
}

/* The application will open a domain or fabric from this info. */
static void add_suffix(const struct settle_fabric *fabric, struct fi_info *info)
{
	char *name;

	if (!fabric->named || !info || !info->fabric_attr ||
	    asprintf(&name, "%s;" SETTLE_NAME, fabric->quirks.name) < 0)
		return;
	free(info->fabric_attr->prov_name);
	info->fabric_attr->prov_name = name;
}

/* False for an event about a closed object, or one already given. */
static bool translate(struct settle_eq *eq, struct settle_event *event)
{
	struct fid **fid =
		event->failed ? &event->error.fid : (struct fid **)event->data;
	struct settle_table_link *link =
		settle_table_find(&eq->sources, (uintptr_t)*fid);
	struct settle_eq_source *source;

	if (!link)
		return !is_connection_event(event);
	source = settle_container(link, struct settle_eq_source, link);
	event->source = source;
	*fid = source->outer;
	if (event->failed)
		event->error.context = source->outer->context;
	add_suffix(eq->fabric, settle_event_request(event));
	if (!is_connection_event(event))
		return true;
	if (source->changed)
		source->changed(source, event->type);
	if (event->type != FI_SHUTDOWN)
		return true;
	/* verbs 1.18.1 raises one for an error and one for the disconnect. */
	if (source->heard_shutdown)
		return false;
	source->heard_shutdown = true;
	return !source->announced;
}

int settle_event_fetch_locked(struct settle_eq *eq)
{
	struct settle_event *event = eq->blank;
	int ret;

	assert(settle_lock_held(&eq->lock));
	/* Before the read, so that a lack of memory loses no event. */
	if (!event)
		event = eq->blank = malloc(sizeof(*event) + EVENT_CAPACITY);
	if (!event)
		return -FI_ENOMEM;
	for (;;) {
		memset(event, 0, sizeof(*event) + sizeof(struct fi_eq_entry));
		ret = read_inner(eq, event);
		eq->may_have_more = !ret;
		if (ret)
			return ret;
		if (translate(eq, event))
			break;
		fi_freeinfo(settle_event_request(event));
	}
	eq->blank = NULL;
	settle_list_append(&eq->events, &event->link);
	return 0;
}
