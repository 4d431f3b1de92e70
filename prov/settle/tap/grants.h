/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a peer may read. It keeps a rendezvous request after its connection is
 * gone, and could read through the next one. So the send may be reported only
 * once the key in that request is dead.
 */
#ifndef SETTLE_TAP_GRANTS_H
#define SETTLE_TAP_GRANTS_H

#include "tap/keys.h"

/* The access that one region of a request gives. All zeros is none. */
struct settle_grant {
	struct settle_key *key;
	struct settle_alias *alias;
};

/*
 * For a region that is about to be sent on connection `owner`. The key of the
 * application's own registration is not ours to revoke, so it is replaced.
 */
void settle_grant_begin(struct settle_keys *keys, struct settle_grant *grant,
			struct settle_rxm_region *region, const void *owner);
void settle_grant_end(struct settle_keys *keys, struct settle_grant *grant);
bool settle_grant_revocable(struct settle_keys *keys,
			    const struct settle_grant *grant);
bool settle_grant_alive(struct settle_keys *keys,
			const struct settle_grant *grant);

/* Closes a connection's private keys, after its grants of them have ended. */
void settle_grants_revoke(struct settle_keys *keys, const void *owner);
/* The key has closed: its private keys go too, each when its sends end. */
void settle_grants_orphan_locked(struct settle_key *key);

#endif
