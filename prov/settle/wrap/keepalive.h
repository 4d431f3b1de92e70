/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding out that a MSG endpoint's peer is on a host that has gone silent. */
#ifndef SETTLE_WRAP_KEEPALIVE_H
#define SETTLE_WRAP_KEEPALIVE_H

#include "wrap/wrap.h"

/* From the timers. It may set `silent`. Returns when to call again. */
uint64_t settle_wrap_keep_alive(struct settle_wrap_ep *wrap, uint64_t now);
/* Its transport has stopped. */
void settle_wrap_end_keepalive(struct settle_wrap_ep *wrap);

#endif
