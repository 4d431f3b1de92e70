/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding out about peers that are awaited and say nothing. */
#ifndef SETTLE_RDM_KEEPALIVE_H
#define SETTLE_RDM_KEEPALIVE_H

#include "rdm/rdm.h"

/* Returns when to call again. */
uint64_t settle_keepalive_run(struct settle_rdm *rdm, uint64_t now);

#endif
