/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_OFI_SETTLE_STALL_REPORT. */
#ifndef SETTLE_FABRIC_STALL_H
#define SETTLE_FABRIC_STALL_H

#include "fabric/ep.h"

/* Reports the sends that have newly stalled. Returns when to call again. */
uint64_t settle_stall_report(const struct settle_ep *ep, uint64_t now);

#endif
