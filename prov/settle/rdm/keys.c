/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/keys.h"

#include <sys/uio.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/compat.h"
#include "base/mr_cache.h"

/* Where the caller chooses keys, ours stay clear of an application's. */
#define FIRST_KEY 0x5e77000000000000ULL
#define IDLE_KEYS 256
/* An idle key for unregistered memory can keep freed pages pinned. */
#define IDLE_BYTES ((size_t)256 << 20)
#define REMOTE_ACCESS (FI_REMOTE_READ | FI_REMOTE_WRITE)

struct settle_private_key {
	struct settle_list link;
	struct fid_mr *mr;
	char *base;
	size_t size;
	uint64_t access;
	/*
	 * It can be used again while the same pages lie there: for as long as
	 * this region is open, or the cache answers with this registration.
	 */
	uint64_t region_serial;
	struct fid_mr *cached_mr;
};

static int register_with(struct settle_keys *keys, const void *buf, size_t len,
			 uint64_t access, uint64_t flags, struct fid_mr **mr)
{
	int ret;

	do {
		ret = fi_mr_reg(keys->core, buf, len, access, 0,
				keys->next_key++, flags, mr, NULL);
	} while (ret == -FI_ENOKEY && !keys->pins);
	return ret;
}

int settle_keys_register(struct settle_keys *keys, const void *buf, size_t len,
			 uint64_t access, struct fid_mr **mr)
{
	uint64_t flags = keys->pins ? SETTLE_MR_NOCACHE : 0;
	int ret = register_with(keys, buf, len, access, flags, mr);

	/* Idle keys count against the limit on locked memory. */
	if (ret && keys->pins) {
		settle_keys_drop_idle(keys);
		ret = register_with(keys, buf, len, access, flags, mr);
	}
	return ret;
}

uint64_t settle_keys_flags(const struct settle_keys *keys)
{
	return keys->cached && settle_mr_cache_is_blind() ? SETTLE_MR_NOCACHE :
							    0;
}

/* A cache answers the same question with the same object. */
static bool has_cache(struct settle_keys *keys)
{
	struct fid_mr *first, *second;
	bool same = false;

	if (register_with(keys, keys, sizeof(*keys), FI_SEND, 0, &first))
		return false;
	if (!register_with(keys, keys, sizeof(*keys), FI_SEND, 0, &second)) {
		same = first == second;
		fi_close(&second->fid);
	}
	fi_close(&first->fid);
	return same;
}

void settle_keys_init(struct settle_keys *keys, struct fid_domain *core,
		      const struct fi_info *core_info, bool verbs)
{
	int mode = core_info->domain_attr->mr_mode;

	keys->core = core;
	keys->local = verbs || mode & FI_MR_LOCAL;
	keys->virtual_addresses = mode & (SETTLE_MR_BASIC | FI_MR_VIRT_ADDR);
	keys->pins = verbs;
	keys->next_key = FIRST_KEY;
	settle_list_init(&keys->idle);
	keys->cached = verbs && has_cache(keys);
}

static void free_private(struct settle_private_key *own)
{
	if (own->mr)
		fi_close(&own->mr->fid);
	if (own->cached_mr)
		fi_close(&own->cached_mr->fid);
	free(own);
}

static struct settle_private_key *
take_idle_locked(struct settle_keys *keys, struct settle_private_key *own)
{
	settle_list_remove(&own->link);
	keys->idle_count--;
	keys->idle_bytes -= own->cached_mr ? own->size : 0;
	return own;
}

static void trim_idle_locked(struct settle_keys *keys, size_t most)
{
	struct settle_private_key *own;

	settle_list_for_each_safe(&keys->idle, struct settle_private_key, own,
				  link) {
		if (keys->idle_count <= most && keys->idle_bytes <= IDLE_BYTES)
			break;
		free_private(take_idle_locked(keys, own));
	}
}

void settle_keys_drop_idle(struct settle_keys *keys)
{
	settle_lock(&keys->lock);
	trim_idle_locked(keys, 0);
	settle_unlock(&keys->lock);
}

void settle_keys_destroy(struct settle_keys *keys)
{
	settle_table_destroy(&keys->regions);
}

void settle_region_add(struct settle_keys *keys, struct settle_region *region)
{
	settle_lock(&keys->lock);
	region->serial = ++keys->region_serial;
	settle_table_insert(&keys->regions, &region->by_key,
			    fi_mr_key(region->core));
	settle_unlock(&keys->lock);
}

void settle_region_remove(struct settle_keys *keys,
			  struct settle_region *region)
{
	struct settle_private_key *own;

	settle_lock(&keys->lock);
	settle_table_remove(&keys->regions, &region->by_key);
	settle_list_for_each_safe(&keys->idle, struct settle_private_key, own,
				  link) {
		if (own->region_serial == region->serial)
			free_private(take_idle_locked(keys, own));
	}
	settle_unlock(&keys->lock);
}

static bool covers(const char *base, size_t size, uintptr_t start, size_t len)
{
	uintptr_t offset = start - (uintptr_t)base;

	return offset <= size && len <= size - offset;
}

/* verbs' cache can give two regions one key. */
void *settle_region_resolve_locked(struct settle_keys *keys, uint64_t key,
				   uint64_t addr, size_t len, uint64_t access)
{
	struct settle_table_link *link = settle_table_find(&keys->regions, key);

	assert(settle_lock_held(&keys->lock));
	for (; link; link = settle_table_next(link)) {
		const struct settle_region *region =
			settle_container(link, struct settle_region, by_key);
		uintptr_t start = keys->virtual_addresses ?
					  addr :
					  (uintptr_t)region->base + addr;

		if ((region->access & access) == access &&
		    covers(region->base, region->size, start, len))
			return (void *)start;
	}
	return NULL;
}

static void describe(const struct settle_keys *keys, struct settle_key *key,
		     struct fid_mr *mr, const char *base, const char *buf)
{
	key->desc = fi_mr_desc(mr);
	key->value = fi_mr_key(mr);
	key->addr = (uintptr_t)buf -
		    (keys->virtual_addresses ? 0 : (uintptr_t)base);
}

static struct settle_private_key *
find_idle(struct settle_keys *keys, const struct settle_private_key *wanted)
{
	struct settle_private_key *found = NULL;

	settle_lock(&keys->lock);
	for (struct settle_list *at = keys->idle.prev;
	     at != &keys->idle && !found; at = at->prev) {
		struct settle_private_key *idle =
			settle_container(at, struct settle_private_key, link);

		if (idle->region_serial == wanted->region_serial &&
		    idle->cached_mr == wanted->cached_mr &&
		    idle->access == wanted->access &&
		    covers(idle->base, idle->size, (uintptr_t)wanted->base,
			   wanted->size))
			found = take_idle_locked(keys, idle);
	}
	settle_unlock(&keys->lock);
	return found;
}

static bool is_reusable(const struct settle_private_key *own)
{
	return own->region_serial || own->cached_mr;
}

static int open_private(struct settle_keys *keys, const struct iovec *buffer,
			const struct settle_region *region, uint64_t access,
			struct settle_key *key)
{
	struct settle_private_key *idle, *own = calloc(1, sizeof(*own));
	int ret = 0;

	if (!own)
		return -FI_ENOMEM;
	own->base = buffer->iov_base;
	own->size = buffer->iov_len;
	own->access = access;
	if (region && keys->pins)
		own->region_serial = region->serial;
	else if (keys->cached && !settle_mr_cache_is_blind() &&
		 register_with(keys, own->base, own->size, access, 0,
			       &own->cached_mr))
		own->cached_mr = NULL;

	idle = is_reusable(own) ? find_idle(keys, own) : NULL;
	if (!idle)
		ret = settle_keys_register(keys, own->base, own->size, access,
					   &own->mr);
	if (ret)
		own->mr = NULL;
	if (idle || ret)
		free_private(own);
	if (ret)
		return ret;
	key->own = idle ? idle : own;
	describe(keys, key, key->own->mr, key->own->base, buffer->iov_base);
	return 0;
}

int settle_key_open(struct settle_keys *keys, const struct iovec *buffer,
		    const void *desc, uint64_t access, struct settle_key *key)
{
	const struct settle_region *region = desc;
	struct fid_mr *mr;
	int ret;

	*key = (struct settle_key){ 0 };
	if (!(access & REMOTE_ACCESS) && (!keys->local || !buffer->iov_len))
		return 0;
	if (region && !covers(region->base, region->size,
			      (uintptr_t)buffer->iov_base, buffer->iov_len))
		region = NULL;
	if (access & REMOTE_ACCESS && settle_settings()->private_keys) {
		if (!open_private(keys, buffer, region, access, key))
			return 0;
		SETTLE_WARN(MR,
			    "no private key for a large message: it cannot be "
			    "cancelled\n");
	}
	/* Anything that is registered can be read locally. */
	if (region && !(access & ~FI_WRITE & ~region->access)) {
		describe(keys, key, region->core, region->base,
			 buffer->iov_base);
		return 0;
	}
	ret = register_with(keys, buffer->iov_base, buffer->iov_len, access,
			    settle_keys_flags(keys), &mr);
	if (ret) {
		SETTLE_WARN(MR, "cannot register %zu bytes at %p: %s\n",
			    buffer->iov_len, buffer->iov_base,
			    fi_strerror(-ret));
		return ret;
	}
	key->shared = mr;
	describe(keys, key, mr, buffer->iov_base, buffer->iov_base);
	return 0;
}

void settle_key_close(struct settle_keys *keys, struct settle_key *key,
		      bool revoke)
{
	struct settle_private_key *own = key->own;

	if (key->shared) {
		fi_close(&key->shared->fid);
	} else if (own && (revoke || !is_reusable(own))) {
		free_private(own);
	} else if (own) {
		settle_lock(&keys->lock);
		settle_list_append(&keys->idle, &own->link);
		keys->idle_count++;
		keys->idle_bytes += own->cached_mr ? own->size : 0;
		trim_idle_locked(keys, IDLE_KEYS);
		settle_unlock(&keys->lock);
	}
	*key = (struct settle_key){ 0 };
}

bool settle_keys_can_move(const struct settle_keys *keys)
{
	return !keys->pins && !keys->virtual_addresses;
}

void settle_key_move(struct settle_keys *keys, struct settle_key *key,
		     void *copy)
{
	struct settle_private_key *own = key->own;

	fi_close(&own->mr->fid);
	own->base = copy;
	if (fi_mr_reg(keys->core, copy, own->size, own->access, 0, key->value,
		      0, &own->mr, NULL))
		own->mr = NULL;
}
