/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The tap: our view of the core provider's objects beneath one rxm endpoint.
 * rxm gets the real objects, each with its own copy of an ops table.
 */
#ifndef SETTLE_PEER_TAP_H
#define SETTLE_PEER_TAP_H

#include "base/waiter.h"
#include "compat/quirks.h"

struct settle_tap;

/* On rxm's core fabric, before rxm opens anything on it. */
int settle_tap_install(struct fid_fabric *core,
		       const struct settle_quirks *quirks);

struct settle_tap *settle_tap_create(void);
/* After rxm's endpoint has closed. Takes NULL. */
void settle_tap_destroy(struct settle_tap *tap);

/* What rxm opens in this thread from now on belongs to this tap, or to none. */
void settle_tap_expect(struct settle_tap *tap);

/* Makes a sleeper on `waiter` wake for the core provider's events. */
int settle_tap_join_wait(struct settle_tap *tap, struct settle_waiter *waiter);
int settle_tap_trywait(struct settle_tap *tap);

#endif
