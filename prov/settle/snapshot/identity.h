/* SPDX-License-Identifier: BSD-2-Clause */
/* Who a process is, from its directory in /proc. */
#ifndef SETTLE_SNAPSHOT_IDENTITY_H
#define SETTLE_SNAPSHOT_IDENTITY_H

#include "snapshot/snapshot.h"

/* Fills in all but the pid and the snapshot. False if it has ended. */
bool identity_read(struct process *process, int directory);
/* Whether it was started with FI_HOOK=settle. */
bool identity_has_hook(int directory);

#endif
