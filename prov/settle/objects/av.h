/* SPDX-License-Identifier: BSD-2-Clause */
/* Address vectors: the lower provider's own, with a few calls watched. */
#ifndef SETTLE_OBJECTS_AV_H
#define SETTLE_OBJECTS_AV_H

#include "peer/directory.h"

#include <rdma/fi_domain.h>

int settle_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		   struct fid_av **fid, void *context);

/* NULL for an address vector that is not one of ours. */
struct settle_directory *settle_av_directory(struct fid *fid);

#endif
