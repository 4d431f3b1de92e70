/* SPDX-License-Identifier: BSD-2-Clause */
/* The data transfer calls of an endpoint. */
#ifndef SETTLE_TRANSFER_TRANSFER_H
#define SETTLE_TRANSFER_TRANSFER_H

#include <rdma/fi_atomic.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

extern struct fi_ops_msg settle_msg_ops;
extern struct fi_ops_tagged settle_tagged_ops;
extern struct fi_ops_rma settle_rma_ops;
extern struct fi_ops_atomic settle_atomic_ops;

#endif
