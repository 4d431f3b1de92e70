/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Automatic progress: a thread that sleeps on an RDM endpoint as a reader
 * of one of its queues would.
 */
#ifndef SETTLE_RDM_THREAD_H
#define SETTLE_RDM_THREAD_H

#include "rdm/rdm.h"

/* Neither may be called with a lock held, and both are harmless twice. */
int settle_thread_start(struct settle_rdm *rdm);
void settle_thread_stop(struct settle_rdm *rdm);

bool settle_thread_is_current(void);

#endif
