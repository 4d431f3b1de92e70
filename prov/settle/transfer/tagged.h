/* SPDX-License-Identifier: BSD-2-Clause */
/* Tagged messages. */
#ifndef SETTLE_TRANSFER_TAGGED_H
#define SETTLE_TRANSFER_TAGGED_H

#include <rdma/fi_tagged.h>

extern struct fi_ops_tagged settle_tagged_ops;

#endif
