/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory regions. Keys are the lower provider's own. */
#ifndef SETTLE_WRAP_MR_H
#define SETTLE_WRAP_MR_H

#include <rdma/fi_domain.h>

extern struct fi_ops_mr settle_wrap_mr_ops;

#endif
