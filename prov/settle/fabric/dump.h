/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_OFI_SETTLE_SNAPSHOT_DIR. All need the endpoint's lock. */
#ifndef SETTLE_FABRIC_DUMP_H
#define SETTLE_FABRIC_DUMP_H

#include "fabric/ep.h"

/* How often an endpoint is looked at, or SETTLE_NEVER. */
uint64_t settle_dump_interval(void);
/* Writes the snapshot if the endpoint has stalled, and takes it back after. */
void settle_dump_look(struct settle_ep *ep, uint64_t now);
void settle_dump_loss(struct settle_ep *ep);
void settle_dump_close(struct settle_ep *ep);

#endif
