/* SPDX-License-Identifier: BSD-2-Clause */
/* The endpoint's timers: aborts, lost peers, keepalive and retries. */
#ifndef SETTLE_RDM_TIMERS_H
#define SETTLE_RDM_TIMERS_H

#include "rdm/rdm.h"

/* Returns when to call again. */
uint64_t settle_rdm_run_timers(struct settle_ep *ep, uint64_t now);

#endif
