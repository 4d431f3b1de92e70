/* SPDX-License-Identifier: BSD-2-Clause */
/* Letting those who sleep on a CQ or counter hear an endpoint's network. */
#ifndef SETTLE_RDM_WAITS_H
#define SETTLE_RDM_WAITS_H

#include "rdm/rdm.h"

/* Whether any that it is bound to can sleep. */
bool settle_waits_wanted(const struct settle_rdm *rdm);
/* Once it is enabled: for those that it is bound to, and for a later one. */
int settle_waits_join_locked(struct settle_rdm *rdm);
int settle_waits_add_locked(struct settle_rdm *rdm,
			    struct settle_pollable *pollable);
/* Closing the descriptors is not enough, if a child has inherited them. */
void settle_waits_leave_locked(struct settle_rdm *rdm);

#endif
