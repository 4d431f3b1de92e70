/* SPDX-License-Identifier: BSD-2-Clause */
/* The steps of fi_ep_bind that every endpoint takes. */
#ifndef SETTLE_FABRIC_BIND_H
#define SETTLE_FABRIC_BIND_H

#include "fabric/ep.h"

/* What fi_ep_bind calls each of an endpoint's CQs and counters. */
extern const uint64_t settle_bind_flags[SETTLE_EP_POLLABLES];

/* NULL, with a warning, for anything but one of our CQs or counters. */
struct settle_pollable *settle_pollable_from(struct fid *fid);

/* Gives the two one lock and, unless it fails, takes that. */
int settle_bind_lock(struct settle_ep *ep, struct settle_domain *domain,
		     struct settle_member *other);

/*
 * A bit for each of the endpoint's pollables that the flags name. An error if
 * one is bound already, or a flag means nothing.
 */
int settle_bind_check_slots(const struct settle_ep *ep,
			    const struct settle_pollable *pollable,
			    uint64_t flags);
void settle_bind_pollable_locked(struct settle_ep *ep,
				 struct settle_pollable *pollable,
				 uint64_t flags);

/* Binds their inner objects too. */
int settle_bind_av(struct settle_ep *ep, struct settle_av *av, uint64_t flags);

#endif
