/* SPDX-License-Identifier: BSD-2-Clause */
/* Address vectors: the lower provider's own, with bind and close watched. */
#ifndef SETTLE_OBJECTS_AV_H
#define SETTLE_OBJECTS_AV_H

#include <rdma/fi_domain.h>

int settle_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		   struct fid_av **fid, void *context);

#endif
