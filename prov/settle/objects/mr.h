/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory regions. Keys are the lower provider's own. */
#ifndef SETTLE_OBJECTS_MR_H
#define SETTLE_OBJECTS_MR_H

#include <rdma/fi_domain.h>

extern struct fi_ops_mr settle_mr_ops;

#endif
