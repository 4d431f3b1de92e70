/* SPDX-License-Identifier: BSD-2-Clause */
/* The objects that an event queue's events can name. */
#ifndef SETTLE_FABRIC_SOURCE_H
#define SETTLE_FABRIC_SOURCE_H

#include "fabric/eq.h"

void settle_eq_add_source_locked(struct settle_eq *eq,
				 struct settle_eq_source *source,
				 struct fid *inner);
/* Binds the inner object to the queue, in place of any earlier one. */
int settle_eq_bind_source(struct settle_eq *eq, struct settle_eq_source *source,
			  struct fid *inner, uint64_t flags);
/* Closes the inner object, and drops the unread events that name it. */
int settle_eq_close_source(struct settle_eq_source *source, struct fid *inner);
/* Before the announcement below can be made. Its owner frees the event. */
int settle_eq_prepare_shutdown(struct settle_eq_source *source);
/* After a cut of ours: verbs has no event until the peer has answered. */
void settle_eq_announce_shutdown(struct settle_eq_source *source);

#endif
