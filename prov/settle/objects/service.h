/* SPDX-License-Identifier: BSD-2-Clause */
/* The layer's own work, done on the application's calls: there is no thread. */
#ifndef SETTLE_OBJECTS_SERVICE_H
#define SETTLE_OBJECTS_SERVICE_H

#include "objects/ep.h"

/*
 * Looks after every endpoint that is alerted or due, and sets the next times.
 */
void settle_group_service_locked(struct settle_group *group);

/* The same for one endpoint, whether or not it is due. */
void settle_ep_service_locked(struct settle_ep *ep);

/* For the first post since the endpoint was serviced. */
void settle_ep_rouse_locked(struct settle_ep *ep);

/* Any thread: has the endpoint serviced at the next opportunity. */
void settle_ep_alert(struct settle_ep *ep);

/* Makes the sleepers of a verbs MSG endpoint wake for its connection events. */
void settle_ep_watch_events_locked(struct settle_ep *ep);
void settle_group_collect_events_locked(struct settle_group *group);

/* Any thread: sends the next post down the general path. */
void settle_ep_close_gates(struct settle_ep *ep);

#endif
