/* SPDX-License-Identifier: BSD-2-Clause */
/* One round of all that the endpoint does by itself. */
#ifndef SETTLE_RXM_PROGRESS_H
#define SETTLE_RXM_PROGRESS_H

#include "rxm/rxm.h"

void settle_rxm_progress(struct settle_rdm *rdm);
/* The same, until nothing more has happened. */
void settle_rxm_collect(struct settle_rdm *rdm);
/* As fi_trywait, for the core provider's queues. */
int settle_rxm_trywait(struct settle_rdm *rdm);

#endif
