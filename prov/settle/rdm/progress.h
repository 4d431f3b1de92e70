/* SPDX-License-Identifier: BSD-2-Clause */
/* One round of all that the endpoint does by itself. */
#ifndef SETTLE_RDM_PROGRESS_H
#define SETTLE_RDM_PROGRESS_H

#include "rdm/rdm.h"

void settle_rdm_progress(struct settle_rdm *rdm);
/* The same, until nothing more has happened. */
void settle_rdm_collect(struct settle_rdm *rdm);
/* As fi_trywait, for the core provider's queues. */
int settle_rdm_trywait(struct settle_rdm *rdm);

#endif
