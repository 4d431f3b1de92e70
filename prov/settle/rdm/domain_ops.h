/* SPDX-License-Identifier: BSD-2-Clause */
/* The calls of a domain of RDM endpoints. */
#ifndef SETTLE_RDM_DOMAIN_OPS_H
#define SETTLE_RDM_DOMAIN_OPS_H

#include "rdm/domain.h"

/* It opens a fabric, which the hook must leave alone. */
int settle_rdm_domain_open(struct fid_fabric *fabric, struct fi_info *info,
			   const struct settle_protocol *protocol,
			   const struct settle_transfer_ops *transfer,
			   struct fid_domain **fid, void *context);

#endif
