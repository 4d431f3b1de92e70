/* SPDX-License-Identifier: BSD-2-Clause */
/* The core provider's objects beneath an RDM endpoint. */
#ifndef SETTLE_RDM_ENDPOINT_H
#define SETTLE_RDM_ENDPOINT_H

#include "rdm/rdm.h"

int settle_rdm_open_core(struct settle_rdm *rdm, const struct fi_info *info);
/* With `waits`, they have descriptors to sleep on. */
int settle_rdm_enable_core(struct settle_rdm *rdm, bool waits);
/*
 * Leaves what is unfinished in the tracker. If the core provider will not stop,
 * the endpoint is good only for another close.
 */
int settle_rdm_close_core(struct settle_rdm *rdm);

#endif
