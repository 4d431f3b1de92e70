/* SPDX-License-Identifier: BSD-2-Clause */
/* Untagged messages. */
#ifndef SETTLE_TRANSFER_MSG_H
#define SETTLE_TRANSFER_MSG_H

#include <rdma/fi_endpoint.h>

extern struct fi_ops_msg settle_msg_ops;

#endif
