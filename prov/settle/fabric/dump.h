/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_OFI_SETTLE_SNAPSHOT_DIR. All need the endpoint's lock. */
#ifndef SETTLE_FABRIC_DUMP_H
#define SETTLE_FABRIC_DUMP_H

#include "status/layout.h"

/* Of one endpoint. */
struct settle_dump {
	const struct settle_ep_status *status;
	uint64_t news;
	uint64_t quiet_since;
	bool stalled;
};

/* How often an endpoint is looked at, or SETTLE_NEVER. */
uint64_t settle_dump_interval(void);
/* Writes the snapshot if the endpoint has stalled, and takes it back after. */
void settle_dump_look(struct settle_dump *dump, uint64_t now);
void settle_dump_loss(struct settle_dump *dump);
void settle_dump_close(struct settle_dump *dump);

#endif
