/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The core domain's memory keys. A peer keeps a rendezvous request after its
 * connection is gone, and could read through the next one. So the send may be
 * reported only once the key in that request is dead.
 */
#ifndef SETTLE_TAP_KEYS_H
#define SETTLE_TAP_KEYS_H

#include "base/list.h"
#include "base/lock.h"
#include "base/table.h"
#include "compat/compat.h"

struct settle_key_hooks {
	/* Whether rxm is registering the buffer of a rendezvous send. */
	bool (*is_for_send)(uint64_t access);
	void (*note_mr)(struct fid_mr *mr);
};

struct settle_keys {
	struct fi_ops_mr ops, *real_ops;
	struct fid_domain *domain;
	bool verbs;
	const struct settle_key_hooks *hooks;

	struct settle_lock lock;
	struct settle_table open;
	struct settle_list unused;
	/* Private keys that no send is using, oldest first. */
	struct settle_list idle_aliases;
	size_t idle_count;
	uint64_t next_alias_key;
};

/* The access that one region of a request gives. All zeros is none. */
struct settle_grant {
	struct settle_key *key;
	struct settle_alias *alias;
};

void settle_keys_init(struct settle_keys *keys, struct fid_domain *domain,
		      bool verbs, const struct settle_key_hooks *hooks);
void settle_keys_destroy(struct settle_keys *keys);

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
void settle_keys_revoke(struct settle_keys *keys, const void *owner);
/* Makes the keys that are open now die at their last close, cached or not. */
void settle_keys_purge_cache(struct settle_keys *keys);

#endif
