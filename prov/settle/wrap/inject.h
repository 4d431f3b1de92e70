/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An inject has no context, so there is nothing to track. Where it needs no
 * lock of ours either, it goes straight to the lower endpoint.
 */
#ifndef SETTLE_WRAP_INJECT_H
#define SETTLE_WRAP_INJECT_H

#include "fabric/domain.h"

void settle_wrap_pass_injects(struct settle_transfer_ops *ops);

#endif
