/* SPDX-License-Identifier: BSD-2-Clause */
/* The endpoints' timers. They run inside the application's calls. */
#ifndef SETTLE_FABRIC_TIMERS_H
#define SETTLE_FABRIC_TIMERS_H

#include "fabric/ep.h"

/* How often an endpoint with something to wait for is looked at. */
#define SETTLE_TICK 250

/* Those of every endpoint that is alerted or due. */
void settle_timers_run_due_locked(struct settle_progress *progress);
/* Those of one endpoint, now. Each pending operation then has its stamp. */
void settle_timers_run_locked(struct settle_ep *ep);
/* For the first post since they last ran. */
void settle_timers_start_locked(struct settle_ep *ep);

/* Reads the event queues that its endpoints watch. */
void settle_timers_read_events_locked(struct settle_progress *progress);

#endif
