/* SPDX-License-Identifier: BSD-2-Clause */
/* The connection of a MSG endpoint: making it, cutting it and losing it. */
#ifndef SETTLE_WRAP_CONNECTION_H
#define SETTLE_WRAP_CONNECTION_H

#include "wrap/wrap.h"

extern struct fi_ops_cm settle_wrap_cm_ops;
extern const struct settle_ep_ops settle_connected_ops;

/* Before the inner endpoint is opened. */
int settle_connection_init(struct settle_wrap_ep *wrap);
/* After each bind of an event queue or a CQ. */
void settle_connection_watch_locked(struct settle_wrap_ep *wrap);

#endif
