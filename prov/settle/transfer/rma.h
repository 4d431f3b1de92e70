/* SPDX-License-Identifier: BSD-2-Clause */
/* Remote reads and writes. */
#ifndef SETTLE_TRANSFER_RMA_H
#define SETTLE_TRANSFER_RMA_H

#include <rdma/fi_rma.h>

extern struct fi_ops_rma settle_rma_ops;

#endif
