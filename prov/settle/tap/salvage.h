/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef SETTLE_TAP_SALVAGE_H
#define SETTLE_TAP_SALVAGE_H

#include "tap/state.h"

/* Turns a failed receive into a success, if rxm would lose something by it. */
void settle_salvage_locked(struct settle_tap *tap,
			   struct settle_core_entry *result);

#endif
