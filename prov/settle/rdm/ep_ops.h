/* SPDX-License-Identifier: BSD-2-Clause */
/* The calls of an RDM endpoint, other than data transfers. */
#ifndef SETTLE_RDM_EP_OPS_H
#define SETTLE_RDM_EP_OPS_H

#include <rdma/fi_endpoint.h>

int settle_rdm_ep_open(struct fid_domain *domain, struct fi_info *info,
		       struct fid_ep **fid, void *context);

#endif
