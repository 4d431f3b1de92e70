/* SPDX-License-Identifier: BSD-2-Clause */
/* Taking events from an inner event queue. The queue is locked throughout. */
#ifndef SETTLE_OBJECTS_EVENT_H
#define SETTLE_OBJECTS_EVENT_H

#include "objects/eq.h"

struct settle_event {
	struct settle_list link;
	/* NULL if it names no object that we know. */
	struct settle_eq_source *source;
	uint32_t type;
	bool failed;
	struct fi_eq_err_entry error;
	/* The entry, or the error's data. */
	size_t size;
	_Alignas(void *) char data[];
};

/* Moves one event to our list. Returns 0, -FI_EAGAIN or another error. */
int settle_event_fetch_locked(struct settle_eq *eq);

/* Drops that source's unread events; with NULL, those that have none. */
void settle_event_discard_locked(struct settle_eq *eq,
				 const struct settle_eq_source *source);

struct settle_event *settle_event_create(uint32_t type, const void *buf,
					 size_t len);

/* NULL unless it is an FI_CONNREQ. */
struct fi_info *settle_event_request(const struct settle_event *event);

#endif
