/* SPDX-License-Identifier: BSD-2-Clause */
/* Poll sets. The lower provider's would not see our backlogs. */
#ifndef SETTLE_FABRIC_POLL_SET_H
#define SETTLE_FABRIC_POLL_SET_H

#include <rdma/fi_domain.h>

int settle_poll_open(struct fid_domain *domain, struct fi_poll_attr *attr,
		     struct fid_poll **fid);

#endif
