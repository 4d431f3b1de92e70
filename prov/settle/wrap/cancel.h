/* SPDX-License-Identifier: BSD-2-Clause */
/* Asking the lower provider to give a receive back. */
#ifndef SETTLE_WRAP_CANCEL_H
#define SETTLE_WRAP_CANCEL_H

#include "fabric/ep.h"

int settle_wrap_cancel_receive(struct settle_ep *ep, struct settle_op *op);
/* For an endpoint that is not connected. Returns when to call again. */
uint64_t settle_wrap_retry_cancels(struct settle_ep *ep, uint64_t now);

#endif
