/* SPDX-License-Identifier: BSD-2-Clause */
/* Address vectors of RDM endpoints: a table of the layer's own. */
#ifndef SETTLE_RDM_AV_H
#define SETTLE_RDM_AV_H

#include <rdma/fi_domain.h>

int settle_rdm_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		       struct fid_av **fid, void *context);

#endif
