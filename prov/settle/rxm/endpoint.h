/* SPDX-License-Identifier: BSD-2-Clause */
/* The core provider's objects beneath an RDM endpoint. See rdm/protocol.h. */
#ifndef SETTLE_RXM_ENDPOINT_H
#define SETTLE_RXM_ENDPOINT_H

#include "rxm/rxm.h"

int settle_rxm_open(struct settle_rdm *rdm, const struct fi_info *info);
int settle_rxm_enable(struct settle_rdm *rdm, bool waits);
void settle_rxm_let_injects_leave(struct settle_rdm *rdm);
void settle_rxm_stop(struct settle_rdm *rdm);
void settle_rxm_destroy(struct settle_rdm *rdm);

#endif
