/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting on an RDM endpoint. */
#ifndef SETTLE_RDM_POST_H
#define SETTLE_RDM_POST_H

#include "fabric/ep.h"
#include "track/request.h"

ssize_t settle_rdm_post(struct settle_ep *ep, struct settle_request *request);

#endif
