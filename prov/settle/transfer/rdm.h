/* SPDX-License-Identifier: BSD-2-Clause */
/* The data transfer calls of our own RDM endpoint. */
#ifndef SETTLE_TRANSFER_RDM_H
#define SETTLE_TRANSFER_RDM_H

#include "rdm/rdm.h"

/* The request has the call's flags, or else the endpoint's default ones. */
ssize_t settle_transfer_rdm(struct fid_ep *fid, struct settle_request *request);

#endif
