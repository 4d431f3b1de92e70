/* SPDX-License-Identifier: BSD-2-Clause */
/* Completion queues over a lower provider's. */
#ifndef SETTLE_WRAP_CQ_H
#define SETTLE_WRAP_CQ_H

#include <rdma/fi_domain.h>

int settle_wrap_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
			struct fid_cq **fid, void *context);

#endif
