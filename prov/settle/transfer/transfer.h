/* SPDX-License-Identifier: BSD-2-Clause */
/* The data transfer calls of every endpoint. */
#ifndef SETTLE_TRANSFER_TRANSFER_H
#define SETTLE_TRANSFER_TRANSFER_H

#include "fabric/domain.h"

struct settle_transfer_ops settle_transfer_ops(void);

#endif
