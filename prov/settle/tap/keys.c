/* SPDX-License-Identifier: BSD-2-Clause */
#include "tap/keys.h"

#include "base/log.h"
#include "base/patch.h"
#include "base/settings.h"

#define IDLE_ALIASES_KEPT 256
/*
 * Where the requester picks keys, ours stay clear of rxm's and of small ones.
 */
#define FIRST_ALIAS_KEY 0x5e77000000000000ULL

/* A cache returns one region for many registrations, so we count them. */
struct settle_key {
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

/* A second registration of part of a region, for one connection. */
struct settle_alias {
	struct settle_list key_link;
	struct settle_list idle_link;
	const void *owner;
	struct fid_mr *mr;
	char *buf;
	size_t len;
	unsigned int grants;
};

static void close_alias_locked(struct settle_keys *keys,
			       struct settle_alias *alias)
{
	keys->idle_count -= !settle_list_empty(&alias->idle_link);
	settle_list_remove(&alias->idle_link);
	settle_list_remove(&alias->key_link);
	fi_close(&alias->mr->fid);
	free(alias);
}

static void recycle_locked(struct settle_key *key)
{
	if (!key->opens && !key->grants)
		settle_list_append(&key->keys->unused, &key->link);
}

static void last_close_locked(struct settle_key *key, struct fid *fid)
{
	struct settle_alias *alias;

	fid->ops = key->real_fid_ops;
	settle_table_remove(&key->keys->open, &key->by_value);
	settle_list_for_each_safe(&key->aliases, struct settle_alias, alias,
				  key_link) {
		if (alias->grants)
			settle_list_remove(&alias->key_link);
		else
			close_alias_locked(key->keys, alias);
	}
}

/* The key counts as open until the real close has returned. */
static int key_close(struct fid *fid)
{
	struct settle_key *key =
		settle_container(fid->ops, struct settle_key, fid_ops);
	struct settle_keys *keys = key->keys;
	int ret;

	settle_lock(&keys->lock);
	if (!--key->opens)
		last_close_locked(key, fid);
	ret = key->real_fid_ops->close(fid);
	recycle_locked(key);
	settle_unlock(&keys->lock);
	return ret;
}

static struct settle_key *new_key_locked(struct settle_keys *keys,
					 struct fid_mr *mr)
{
	struct settle_key *key;

	if (settle_list_empty(&keys->unused)) {
		key = malloc(sizeof(*key));
		if (!key)
			return NULL;
	} else {
		key = settle_list_first(&keys->unused, struct settle_key, link);
		settle_list_remove(&key->link);
	}
	*key = (struct settle_key){ .keys = keys, .host_memory = true };
	settle_list_init(&key->aliases);
	settle_patch(mr->fid.ops, key->real_fid_ops, key->fid_ops);
	key->fid_ops.close = key_close;
	settle_table_insert(&keys->open, &key->by_value, fi_mr_key(mr));
	return key;
}

static int note_open(struct settle_keys *keys, struct fid_mr *mr,
		     const void *base, bool of_application, bool host_memory)
{
	struct settle_key *key;

	settle_lock(&keys->lock);
	if (mr->fid.ops->close == key_close)
		key = settle_container(mr->fid.ops, struct settle_key, fid_ops);
	else
		key = new_key_locked(keys, mr);
	if (key) {
		key->opens++;
		key->base = (char *)base;
		key->of_application |= of_application;
		key->host_memory &= host_memory;
	}
	settle_unlock(&keys->lock);
	if (key)
		return 0;
	fi_close(&mr->fid);
	return -FI_ENOMEM;
}

static int pass_on(struct settle_keys *keys, struct fid_mr *mr, uint64_t access)
{
	if (keys->hooks->is_for_send(access))
		keys->hooks->note_mr(mr);
	return 0;
}

static struct settle_keys *to_keys(struct fid *domain)
{
	return settle_container(((struct fid_domain *)domain)->mr,
				struct settle_keys, ops);
}

/* The core provider's own calls between its three forms come here too. */
static _Thread_local bool registering;

static int register_unseen(struct settle_keys *keys, const void *buf,
			   size_t len, uint64_t access, uint64_t flags,
			   struct fid_mr **mr)
{
	int ret;

	registering = true;
	ret = keys->real_ops->reg(&keys->domain->fid, buf, len, access, 0,
				  keys->next_alias_key++, flags, mr, NULL);
	registering = false;
	return ret;
}

static uint64_t uncached(const struct settle_keys *keys)
{
	return keys->verbs ? SETTLE_MR_NOCACHE : 0;
}

/*
 * rxm loses a receive or an atomic if it cannot register a buffer for it. No
 * peer gets that key, so outside the cache the region needs no record.
 */
static int do_without_record(struct settle_keys *keys, const void *buf,
			     size_t len, uint64_t access, struct fid_mr **mr)
{
	int ret;

	if (access & (FI_REMOTE_READ | FI_REMOTE_WRITE))
		return -FI_ENOMEM;
	settle_lock(&keys->lock);
	ret = register_unseen(keys, buf, len, access, uncached(keys), mr);
	settle_unlock(&keys->lock);
	return ret;
}

static int core_reg(struct fid *domain, const void *buf, size_t len,
		    uint64_t access, uint64_t offset, uint64_t wanted_key,
		    uint64_t flags, struct fid_mr **mr, void *context)
{
	struct settle_keys *keys = to_keys(domain);
	bool nested = registering;
	int ret;

	registering = true;
	ret = keys->real_ops->reg(domain, buf, len, access, offset, wanted_key,
				  flags, mr, context);
	registering = nested;
	if (ret || nested)
		return ret;
	if (note_open(keys, *mr, buf, false, true))
		return do_without_record(keys, buf, len, access, mr);
	return pass_on(keys, *mr, access);
}

static int core_regv(struct fid *domain, const struct iovec *iov, size_t count,
		     uint64_t access, uint64_t offset, uint64_t wanted_key,
		     uint64_t flags, struct fid_mr **mr, void *context)
{
	struct settle_keys *keys = to_keys(domain);
	bool nested = registering;
	int ret;

	registering = true;
	ret = keys->real_ops->regv(domain, iov, count, access, offset,
				   wanted_key, flags, mr, context);
	registering = nested;
	if (ret || nested)
		return ret;
	return note_open(keys, *mr, count ? iov->iov_base : NULL, true,
			 count == 1);
}

static int core_regattr(struct fid *domain, const struct fi_mr_attr *attr,
			uint64_t flags, struct fid_mr **mr)
{
	struct settle_keys *keys = to_keys(domain);
	bool nested = registering;
	bool plain, of_application;
	int ret;

	registering = true;
	ret = keys->real_ops->regattr(domain, attr, flags, mr);
	registering = nested;
	if (ret || nested)
		return ret;
	plain = attr->iov_count == 1 && attr->iface == FI_HMEM_SYSTEM &&
		!(flags & SETTLE_MR_DMABUF);
	of_application = !plain || !keys->hooks->is_for_send(attr->access);
	ret = note_open(keys, *mr, plain ? attr->mr_iov->iov_base : NULL,
			of_application, plain);
	if (ret && plain)
		return do_without_record(keys, attr->mr_iov->iov_base,
					 attr->mr_iov->iov_len, attr->access,
					 mr);
	return ret ? ret : pass_on(keys, *mr, attr->access);
}

static struct settle_alias *alias_locked(struct settle_key *key, char *buf,
					 size_t len, const void *owner)
{
	struct settle_keys *keys = key->keys;
	struct settle_alias *alias;

	settle_list_for_each(&key->aliases, struct settle_alias, alias,
			     key_link) {
		if (alias->owner == owner && alias->buf <= buf &&
		    buf + len <= alias->buf + alias->len)
			return alias;
	}
	alias = malloc(sizeof(*alias));
	if (!alias)
		return NULL;
	*alias =
		(struct settle_alias){ .owner = owner, .buf = buf, .len = len };
	if (register_unseen(keys, buf, len, FI_REMOTE_READ, uncached(keys),
			    &alias->mr)) {
		SETTLE_WARN(MR, "no private key for a large send: it cannot be "
				"cancelled\n");
		free(alias);
		return NULL;
	}
	settle_list_init(&alias->idle_link);
	settle_list_append(&key->aliases, &alias->key_link);
	return alias;
}

/* An address of zero means that the domain addresses regions by offset. */
static struct settle_alias *replace_key_locked(struct settle_key *key,
					       struct settle_rxm_region *region,
					       const void *owner)
{
	char *buf = region->addr ? (char *)(uintptr_t)region->addr : key->base;
	struct settle_alias *alias = alias_locked(key, buf, region->len, owner);

	if (!alias)
		return NULL;
	key->keys->idle_count -= !settle_list_empty(&alias->idle_link);
	settle_list_remove(&alias->idle_link);
	alias->grants++;
	region->key = fi_mr_key(alias->mr);
	return alias;
}

void settle_grant_begin(struct settle_keys *keys, struct settle_grant *grant,
			struct settle_rxm_region *region, const void *owner)
{
	struct settle_table_link *link;
	struct settle_key *key;

	settle_lock(&keys->lock);
	link = settle_table_find(&keys->open, region->key);
	if (link && region->len) {
		key = settle_container(link, struct settle_key, by_value);
		if (key->of_application && key->host_memory &&
		    settle_settings()->private_keys)
			grant->alias = replace_key_locked(key, region, owner);
		if (!grant->alias) {
			grant->key = key;
			key->grants++;
		}
	}
	settle_unlock(&keys->lock);
}

static void end_alias_grant_locked(struct settle_keys *keys,
				   struct settle_alias *alias)
{
	if (--alias->grants)
		return;
	if (settle_list_empty(&alias->key_link)) {
		close_alias_locked(keys, alias);
		return;
	}
	settle_list_append(&keys->idle_aliases, &alias->idle_link);
	if (++keys->idle_count > IDLE_ALIASES_KEPT)
		close_alias_locked(keys, settle_list_first(&keys->idle_aliases,
							   struct settle_alias,
							   idle_link));
}

void settle_grant_end(struct settle_keys *keys, struct settle_grant *grant)
{
	if (!grant->key && !grant->alias)
		return;
	settle_lock(&keys->lock);
	if (grant->key) {
		grant->key->grants--;
		recycle_locked(grant->key);
	} else {
		end_alias_grant_locked(keys, grant->alias);
	}
	settle_unlock(&keys->lock);
	*grant = (struct settle_grant){ 0 };
}

bool settle_grant_revocable(struct settle_keys *keys,
			    const struct settle_grant *grant)
{
	bool revocable;

	settle_lock(&keys->lock);
	revocable = !grant->key || !grant->key->of_application;
	settle_unlock(&keys->lock);
	return revocable;
}

bool settle_grant_alive(struct settle_keys *keys,
			const struct settle_grant *grant)
{
	bool alive;

	settle_lock(&keys->lock);
	alive = grant->key && grant->key->opens;
	settle_unlock(&keys->lock);
	return alive;
}

void settle_keys_revoke(struct settle_keys *keys, const void *owner)
{
	struct settle_alias *alias;

	settle_lock(&keys->lock);
	settle_list_for_each_safe(&keys->idle_aliases, struct settle_alias,
				  alias, idle_link) {
		if (alias->owner == owner)
			close_alias_locked(keys, alias);
	}
	settle_unlock(&keys->lock);
}

/*
 * The cache evicts all that a new region overlaps before it finds it invalid.
 */
void settle_keys_purge_cache(struct settle_keys *keys)
{
	struct fid_mr *mr;

	if (!keys->verbs)
		return;
	settle_lock(&keys->lock);
	if (!register_unseen(keys, (void *)1, (size_t)1 << 62, FI_REMOTE_READ,
			     0, &mr))
		fi_close(&mr->fid);
	settle_unlock(&keys->lock);
}

void settle_keys_init(struct settle_keys *keys, struct fid_domain *domain,
		      bool verbs, const struct settle_key_hooks *hooks)
{
	keys->domain = domain;
	keys->verbs = verbs;
	keys->hooks = hooks;
	keys->next_alias_key = FIRST_ALIAS_KEY;
	settle_list_init(&keys->unused);
	settle_list_init(&keys->idle_aliases);
	settle_patch(domain->mr, keys->real_ops, keys->ops);
	keys->ops.reg = core_reg;
	keys->ops.regv = core_regv;
	keys->ops.regattr = core_regattr;
}

void settle_keys_destroy(struct settle_keys *keys)
{
	struct settle_key *key;

	settle_list_for_each_safe(&keys->unused, struct settle_key, key, link)
		free(key);
	settle_table_destroy(&keys->open);
}
