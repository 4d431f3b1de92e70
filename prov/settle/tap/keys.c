/* SPDX-License-Identifier: BSD-2-Clause */
#include "tap/keys.h"

#include "base/patch.h"
#include "tap/grants.h"

/*
 * Where the requester picks keys, ours stay clear of rxm's and of small ones.
 */
#define FIRST_ALIAS_KEY 0x5e77000000000000ULL

void settle_key_recycle_locked(struct settle_key *key)
{
	if (!key->opens && !key->grants)
		settle_list_append(&key->keys->unused, &key->link);
}

/* The key counts as open until the real close has returned. */
static int key_close(struct fid *fid)
{
	struct settle_key *key =
		settle_container(fid->ops, struct settle_key, fid_ops);
	struct settle_keys *keys = key->keys;
	int ret;

	settle_lock(&keys->lock);
	if (!--key->opens) {
		fid->ops = key->real_fid_ops;
		settle_table_remove(&keys->open, &key->by_value);
		settle_list_remove(&key->link);
		settle_grants_orphan_locked(key);
	}
	ret = key->real_fid_ops->close(fid);
	settle_key_recycle_locked(key);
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
	*key = (struct settle_key){ .keys = keys,
				    .mr = mr,
				    .host_memory = true };
	settle_list_append(&keys->in_use, &key->link);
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

int settle_keys_register_locked(struct settle_keys *keys, const void *buf,
				size_t len, uint64_t access, struct fid_mr **mr)
{
	return register_unseen(keys, buf, len, access,
			       keys->verbs ? SETTLE_MR_NOCACHE : 0, mr);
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
	ret = settle_keys_register_locked(keys, buf, len, access, mr);
	settle_unlock(&keys->lock);
	return ret;
}

/* For one buffer of host memory. */
static int note_plain(struct settle_keys *keys, const void *buf, size_t len,
		      uint64_t access, bool of_application, struct fid_mr **mr)
{
	if (note_open(keys, *mr, buf, of_application, true))
		return do_without_record(keys, buf, len, access, mr);
	if (keys->hooks->is_for_send(access))
		keys->hooks->note_mr(*mr);
	return 0;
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
	return note_plain(keys, buf, len, access, false, mr);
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
	bool for_send = keys->hooks->is_for_send(attr->access);
	int ret;

	registering = true;
	ret = keys->real_ops->regattr(domain, attr, flags, mr);
	registering = nested;
	if (ret || nested)
		return ret;
	if (attr->iov_count == 1 && attr->iface == FI_HMEM_SYSTEM &&
	    !(flags & SETTLE_MR_DMABUF))
		return note_plain(keys, attr->mr_iov->iov_base,
				  attr->mr_iov->iov_len, attr->access,
				  !for_send, mr);
	ret = note_open(keys, *mr, NULL, true, false);
	if (!ret && for_send)
		keys->hooks->note_mr(*mr);
	return ret;
}

void settle_keys_init(struct settle_keys *keys, struct fid_domain *domain,
		      bool verbs, const struct settle_key_hooks *hooks)
{
	keys->domain = domain;
	keys->verbs = verbs;
	keys->hooks = hooks;
	keys->next_alias_key = FIRST_ALIAS_KEY;
	settle_list_init(&keys->unused);
	settle_list_init(&keys->in_use);
	settle_list_init(&keys->idle_aliases);
	settle_patch(domain->mr, keys->real_ops, keys->ops);
	keys->ops.reg = core_reg;
	keys->ops.regv = core_regv;
	keys->ops.regattr = core_regattr;
}

void settle_keys_close_forgotten(struct settle_keys *keys)
{
	struct settle_key *key;

	if (!atomic_load(&keys->unwatched))
		return;
	settle_list_for_each_safe(&keys->in_use, struct settle_key, key, link) {
		while (key->opens)
			fi_close(&key->mr->fid);
	}
}

void settle_keys_destroy(struct settle_keys *keys)
{
	struct settle_key *key;

	settle_list_for_each_safe(&keys->unused, struct settle_key, key, link)
		free(key);
	settle_table_destroy(&keys->open);
}
