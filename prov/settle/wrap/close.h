/* SPDX-License-Identifier: BSD-2-Clause */
/* Stopping a wrapped endpoint: at its close, or by a shutdown. */
#ifndef SETTLE_WRAP_CLOSE_H
#define SETTLE_WRAP_CLOSE_H

#include "wrap/wrap.h"

int settle_wrap_stop_locked(struct settle_ep *ep);
/* This one reports the unfinished operations too. */
int settle_wrap_shutdown_locked(struct settle_wrap_ep *wrap, uint64_t flags);

#endif
