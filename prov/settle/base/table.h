/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A hash table with the links inside its members. Insertion cannot fail: with
 * no memory to grow, the buckets get longer. All zeros is an empty table.
 */
#ifndef SETTLE_BASE_TABLE_H
#define SETTLE_BASE_TABLE_H

#include "base/util.h"

struct settle_table_link {
	struct settle_table_link *next;
	uint64_t key;
};

struct settle_table {
	struct settle_table_link **buckets;
	struct settle_table_link *only_bucket;
	uint32_t mask;
	uint32_t count;
};

void settle_table_grow(struct settle_table *table);
void settle_table_destroy(struct settle_table *table);

static inline struct settle_table_link **
settle_table_bucket(struct settle_table *table, uint64_t key)
{
	if (!table->buckets)
		return &table->only_bucket;
	return &table->buckets[settle_hash(key) & table->mask];
}

static inline void settle_table_link_in(struct settle_table *table,
					struct settle_table_link *link)
{
	struct settle_table_link **head = settle_table_bucket(table, link->key);

	link->next = *head;
	*head = link;
}

static inline void settle_table_insert(struct settle_table *table,
				       struct settle_table_link *link,
				       uint64_t key)
{
	if (settle_unlikely(table->count++ > 2 * table->mask + 2))
		settle_table_grow(table);
	link->key = key;
	settle_table_link_in(table, link);
}

static inline void settle_table_remove(struct settle_table *table,
				       struct settle_table_link *link)
{
	struct settle_table_link **at = settle_table_bucket(table, link->key);

	while (*at != link)
		at = &(*at)->next;
	*at = link->next;
	table->count--;
}

static inline struct settle_table_link *
settle_table_first_with(struct settle_table_link *link, uint64_t key)
{
	while (link && link->key != key)
		link = link->next;
	return link;
}

static inline struct settle_table_link *
settle_table_find(struct settle_table *table, uint64_t key)
{
	return settle_table_first_with(*settle_table_bucket(table, key), key);
}

/* The next member with the same key. */
static inline struct settle_table_link *
settle_table_next(struct settle_table_link *link)
{
	return settle_table_first_with(link->next, link->key);
}

#endif
