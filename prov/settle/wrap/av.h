/* SPDX-License-Identifier: BSD-2-Clause */
/* Address vectors over the lower provider's. */
#ifndef SETTLE_WRAP_AV_H
#define SETTLE_WRAP_AV_H

#include <rdma/fi_domain.h>

int settle_wrap_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
			struct fid_av **fid, void *context);

#endif
