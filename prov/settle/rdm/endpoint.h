/* SPDX-License-Identifier: BSD-2-Clause */
/* Opening and closing an RDM endpoint. */
#ifndef SETTLE_RDM_ENDPOINT_H
#define SETTLE_RDM_ENDPOINT_H

#include "rdm/rdm.h"

int settle_rdm_open(struct settle_rdm *rdm, const struct fi_info *info);
/* With `waits`, it has descriptors to sleep on. */
int settle_rdm_enable(struct settle_rdm *rdm, bool waits);
/*
 * Leaves what is unfinished in the tracker. If the core provider will not stop,
 * the endpoint is good only for another close.
 */
int settle_rdm_close(struct settle_rdm *rdm);

#endif
