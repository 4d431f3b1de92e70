/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory regions of an RDM domain. Keys are the core provider's own. */
#ifndef SETTLE_RDM_MR_H
#define SETTLE_RDM_MR_H

#include <rdma/fi_domain.h>

extern struct fi_ops_mr settle_rdm_mr_ops;

#endif
