/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A domain's registrations: the application's regions, and the keys under
 * which transfers reach its buffers. Thread safe.
 *
 * A key that a peer is given is private to one transfer, so that it can be
 * revoked. The core provider's cache would keep a shared one alive.
 */
#ifndef SETTLE_RDM_KEYS_H
#define SETTLE_RDM_KEYS_H

#include "base/list.h"
#include "base/lock.h"
#include "base/table.h"

#include <rdma/fi_domain.h>

struct settle_keys {
	struct fid_domain *core;
	/* The core provider wants descriptors for local buffers. */
	bool local;
	/* Peers address a region by virtual address, not by offset. */
	bool virtual_addresses;
	/* Registering pins memory, and goes through a cache. */
	bool pins;
	bool cached;
	_Atomic uint64_t next_key;

	struct settle_lock lock;
	struct settle_table regions;
	uint64_t region_serial;
	/* Private keys that can be used again, the oldest first. */
	struct settle_list idle;
	size_t idle_count;
	size_t idle_bytes;
};

/* Memory that the application registered. Its descriptor points here. */
struct settle_region {
	struct settle_table_link by_key;
	struct fid_mr *core;
	char *base;
	size_t size;
	uint64_t access;
	uint64_t serial;
};

/* A transfer's access to one buffer. All zeros is none. */
struct settle_key {
	void *desc;
	/* What a peer is told. */
	uint64_t addr;
	uint64_t value;
	/* At most one of these. */
	struct settle_private_key *own;
	struct fid_mr *shared;
};

void settle_keys_init(struct settle_keys *keys, struct fid_domain *core,
		      const struct fi_info *core_info, bool verbs);
void settle_keys_drop_idle(struct settle_keys *keys);
void settle_keys_destroy(struct settle_keys *keys);

/* For memory of our own, or that must not come from the cache. */
int settle_keys_register(struct settle_keys *keys, const void *buf, size_t len,
			 uint64_t access, struct fid_mr **mr);
/* What to add to the flags of the application's registrations. */
uint64_t settle_keys_flags(const struct settle_keys *keys);

/* The caller has filled in the core registration, its extent and its access. */
void settle_region_add(struct settle_keys *keys, struct settle_region *region);
void settle_region_remove(struct settle_keys *keys,
			  struct settle_region *region);
/* Where a peer's address leads, or NULL if that access is not allowed. */
void *settle_region_resolve_locked(struct settle_keys *keys, uint64_t key,
				   uint64_t addr, size_t len, uint64_t access);

/* `desc` is the application's descriptor for the buffer, or NULL. */
int settle_key_open(struct settle_keys *keys, const struct iovec *buffer,
		    const void *desc, uint64_t access, struct settle_key *key);
/* Without `revoke`, the peer has said that it is finished with the key. */
void settle_key_close(struct settle_keys *keys, struct settle_key *key,
		      bool revoke);

bool settle_keys_can_move(const struct settle_keys *keys);
/* Makes a private key lead to a copy of its buffer, or failing that nowhere. */
void settle_key_move(struct settle_keys *keys, struct settle_key *key,
		     void *copy);

#endif
