/* SPDX-License-Identifier: BSD-2-Clause */
/* Atomics. */
#ifndef SETTLE_TRANSFER_ATOMIC_H
#define SETTLE_TRANSFER_ATOMIC_H

#include <rdma/fi_atomic.h>

extern struct fi_ops_atomic settle_atomic_ops;

#endif
