/* SPDX-License-Identifier: BSD-2-Clause */
/* A domain over the lower provider's. */
#ifndef SETTLE_WRAP_DOMAIN_H
#define SETTLE_WRAP_DOMAIN_H

#include "fabric/domain.h"

int settle_wrap_domain_open(struct fid_fabric *fabric, struct fi_info *info,
			    const struct settle_transfer_ops *transfer,
			    struct fid_domain **fid, void *context);

#endif
