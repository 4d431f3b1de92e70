/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_OFI_SETTLE_STALL_REPORT. */
#ifndef SETTLE_REPORT_STALL_H
#define SETTLE_REPORT_STALL_H

#include "rdm/av.h"
#include "report/sheet.h"

/*
 * Reports the aged sends that have newly stalled. Returns when to call again.
 */
uint64_t settle_stall_report(const struct settle_sheet *sheet,
			     struct settle_av_table *av, uint64_t now);

#endif
