/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting on an RDM endpoint. */
#ifndef SETTLE_RDM_POST_H
#define SETTLE_RDM_POST_H

#include "rdm/rdm.h"

ssize_t settle_rdm_post(struct settle_ep *ep, struct settle_request *request);

/* One that is known to be valid, and to have room in the queue. */
ssize_t settle_rdm_transmit(struct settle_rdm *rdm,
			    const struct settle_request *request);

#endif
