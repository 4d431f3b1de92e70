/* SPDX-License-Identifier: BSD-2-Clause */
/* Completion queues of RDM endpoints: a backlog, which progress fills. */
#ifndef SETTLE_RDM_CQ_H
#define SETTLE_RDM_CQ_H

#include <rdma/fi_domain.h>

int settle_rdm_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
		       struct fid_cq **fid, void *context);

#endif
