/* SPDX-License-Identifier: BSD-2-Clause */
#include "tap/grants.h"

#include "base/log.h"
#include "base/settings.h"

#define IDLE_ALIASES_KEPT 256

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
	if (settle_keys_register_locked(keys, buf, len, FI_REMOTE_READ,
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
		settle_key_recycle_locked(grant->key);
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

void settle_grants_revoke(struct settle_keys *keys, const void *owner)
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

void settle_grants_orphan_locked(struct settle_key *key)
{
	struct settle_alias *alias;

	settle_list_for_each_safe(&key->aliases, struct settle_alias, alias,
				  key_link) {
		if (alias->grants)
			settle_list_remove(&alias->key_link);
		else
			close_alias_locked(key->keys, alias);
	}
}
