/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Automatic progress: a thread that sleeps on our own RDM endpoint as a reader
 * of one of its queues would.
 */
#ifndef SETTLE_OBJECTS_THREAD_H
#define SETTLE_OBJECTS_THREAD_H

#include "objects/ep.h"

/* Neither may be called with a lock held, and both are harmless twice. */
int settle_thread_start(struct settle_ep *ep);
void settle_thread_stop(struct settle_ep *ep);

#endif
