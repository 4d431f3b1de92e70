/* SPDX-License-Identifier: BSD-2-Clause */
/* The core domain's registrations, and whether each key is still open. */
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
	/* A tap of this domain has stepped back. */
	atomic_bool unwatched;

	struct settle_lock lock;
	struct settle_table open;
	struct settle_list unused;
	struct settle_list in_use;
	/* Private keys that no send is using, oldest first. */
	struct settle_list idle_aliases;
	size_t idle_count;
	uint64_t next_alias_key;
};

/* A cache returns one region for many registrations, so we count them. */
struct settle_key {
	struct fid_mr *mr;
	struct fi_ops fid_ops, *real_fid_ops;
	struct settle_keys *keys;
	struct settle_table_link by_value;
	struct settle_list link;
	struct settle_list aliases;
	unsigned int opens;
	unsigned int grants;
	char *base;
	bool of_application;
	bool host_memory;
};

void settle_keys_init(struct settle_keys *keys, struct fid_domain *domain,
		      bool verbs, const struct settle_key_hooks *hooks);
/*
 * Where the tap has stepped back, rxm never closes its registrations for the
 * transfers that a close cut short. Call this once the application has closed
 * all its endpoints and regions.
 */
void settle_keys_close_forgotten(struct settle_keys *keys);
void settle_keys_destroy(struct settle_keys *keys);

/* A region that no cache holds and that we keep no record of. */
int settle_keys_register_locked(struct settle_keys *keys, const void *buf,
				size_t len, uint64_t access,
				struct fid_mr **mr);
/* Frees the record, if the key is neither open nor granted. */
void settle_key_recycle_locked(struct settle_key *key);


#endif
