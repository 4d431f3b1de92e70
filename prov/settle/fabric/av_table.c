/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/av_table.h"

#include <rdma/fi_errno.h>

#include "status/shared.h"

struct settle_av_entry {
	struct settle_table_link link;
	struct settle_av_listing listing;
	size_t uses;
	union settle_sockaddr address;
};

int settle_av_table_init(struct settle_av_table *table)
{
	table->names = settle_shared_alloc(sizeof(*table->names));
	return table->names ? 0 : -FI_ENOMEM;
}

void settle_av_table_destroy(struct settle_av_table *table)
{
	struct settle_names *names = table->names;

	for (size_t i = 0; i < table->capacity; i++)
		free(table->entries[i]);
	free(table->entries);
	settle_table_destroy(&table->by_name);
	settle_shared_free(names->by_addr,
			   names->capacity * sizeof(*names->by_addr));
	settle_shared_free(names, sizeof(*names));
}

static struct settle_av_entry *at_locked(struct settle_av_table *table,
					 fi_addr_t addr)
{
	return addr < table->capacity ? table->entries[addr] : NULL;
}

static struct settle_av_entry *find_locked(struct settle_av_table *table,
					   const struct settle_name *name)
{
	struct settle_table_link *link =
		settle_table_find(&table->by_name, settle_name_hash(name));

	for (; link; link = settle_table_next(link)) {
		struct settle_av_entry *entry =
			settle_container(link, struct settle_av_entry, link);

		if (settle_name_equal(
			    &table->names->by_addr[entry->listing.addr], name))
			return entry;
	}
	return NULL;
}

static bool grow_names_locked(struct settle_names *names, size_t index)
{
	struct settle_names old = *names;
	size_t capacity = old.capacity ? 2 * old.capacity : 16;
	struct settle_name *grown;

	if (index < old.capacity)
		return true;
	grown = settle_shared_alloc(capacity * sizeof(*grown));
	if (!grown)
		return false;
	if (old.capacity)
		memcpy(grown, old.by_addr, old.capacity * sizeof(*grown));
	*names = (struct settle_names){ grown, capacity };
	settle_shared_free(old.by_addr, old.capacity * sizeof(*grown));
	return true;
}

static struct settle_av_entry *add_locked(struct settle_av_table *table,
					  const struct settle_name *name)
{
	size_t index = table->first_free;
	struct settle_av_entry *entry;

	while (at_locked(table, index))
		index++;
	/* An operation's entry has 32 bits for it. */
	if (index >= UINT32_MAX || !grow_names_locked(table->names, index) ||
	    !settle_grow_array(&table->entries, &table->capacity, index,
			       sizeof(struct settle_av_entry *)))
		return NULL;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->listing = (struct settle_av_listing){ index, index, false };
	table->entries[index] = entry;
	table->names->by_addr[index] = *name;
	table->first_free = index + 1;
	settle_table_insert(&table->by_name, &entry->link,
			    settle_name_hash(name));
	return entry;
}

int settle_av_table_insert(struct settle_av_table *table,
			   const union settle_sockaddr *address,
			   bool behind_firewall, fi_addr_t *addr)
{
	struct settle_av_entry *entry;
	struct settle_name name;

	if (!settle_name_from(&name, address) ||
	    !settle_name_is_reachable(&name))
		return -FI_EADDRNOTAVAIL;
	settle_lock(&table->lock);
	entry = find_locked(table, &name);
	if (!entry)
		entry = add_locked(table, &name);
	if (entry) {
		entry->address = *address;
		entry->listing.behind_firewall |= behind_firewall;
		entry->uses++;
		*addr = entry->listing.addr;
	}
	settle_unlock(&table->lock);
	return entry ? 0 : -FI_ENOMEM;
}

size_t settle_av_table_uses(struct settle_av_table *table, fi_addr_t addr)
{
	struct settle_av_entry *entry;
	size_t uses;

	settle_lock(&table->lock);
	entry = at_locked(table, addr);
	uses = entry ? entry->uses : 0;
	settle_unlock(&table->lock);
	return uses;
}

void settle_av_table_remove(struct settle_av_table *table, fi_addr_t addr)
{
	struct settle_av_entry *entry;

	settle_lock(&table->lock);
	entry = at_locked(table, addr);
	if (entry && !--entry->uses) {
		settle_table_remove(&table->by_name, &entry->link);
		table->entries[addr] = NULL;
		table->names->by_addr[addr].family = 0;
		table->first_free = settle_min(table->first_free, addr);
		free(entry);
	}
	settle_unlock(&table->lock);
}

bool settle_av_table_lookup(struct settle_av_table *table, fi_addr_t addr,
			    union settle_sockaddr *address)
{
	struct settle_av_entry *entry;

	settle_lock(&table->lock);
	entry = at_locked(table, addr);
	if (entry)
		*address = entry->address;
	settle_unlock(&table->lock);
	return entry;
}

bool settle_av_table_set_source(struct settle_av_table *table, fi_addr_t addr,
				fi_addr_t source)
{
	struct settle_av_entry *entry;

	settle_lock(&table->lock);
	entry = at_locked(table, addr);
	if (entry)
		entry->listing.source = source;
	settle_unlock(&table->lock);
	return entry;
}

struct settle_av_listing settle_av_table_find(struct settle_av_table *table,
					      const struct settle_name *name)
{
	struct settle_av_listing listing = { FI_ADDR_NOTAVAIL, FI_ADDR_NOTAVAIL,
					     false };
	struct settle_av_entry *entry;

	settle_lock(&table->lock);
	entry = find_locked(table, name);
	if (entry)
		listing = entry->listing;
	settle_unlock(&table->lock);
	return listing;
}
