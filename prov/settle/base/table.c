/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/table.h"

#include <stdlib.h>

static struct settle_table_link **bucket(struct settle_table *table,
					 uint64_t key)
{
	if (!table->buckets)
		return &table->only_bucket;
	return &table->buckets[settle_hash(key) & table->mask];
}

static void link_in(struct settle_table *table, struct settle_table_link *link)
{
	struct settle_table_link **head = bucket(table, link->key);

	link->next = *head;
	*head = link;
}

static void grow(struct settle_table *table)
{
	struct settle_table old = *table;
	uint32_t size = (old.mask + 1) * 4;
	struct settle_table_link **buckets, *link, *next;

	buckets = calloc(size, sizeof(struct settle_table_link *));
	if (!buckets)
		return;
	table->buckets = buckets;
	table->mask = size - 1;
	for (uint32_t i = 0; i <= old.mask; i++) {
		link = old.buckets ? old.buckets[i] : old.only_bucket;
		for (; link; link = next) {
			next = link->next;
			link_in(table, link);
		}
	}
	free(old.buckets);
}

void settle_table_insert(struct settle_table *table,
			 struct settle_table_link *link, uint64_t key)
{
	if (table->count++ > 2 * table->mask + 2)
		grow(table);
	link->key = key;
	link_in(table, link);
}

void settle_table_remove(struct settle_table *table,
			 struct settle_table_link *link)
{
	struct settle_table_link **at = bucket(table, link->key);

	while (*at != link)
		at = &(*at)->next;
	*at = link->next;
	table->count--;
}

static struct settle_table_link *first_match(struct settle_table_link *link,
					     uint64_t key)
{
	while (link && link->key != key)
		link = link->next;
	return link;
}

struct settle_table_link *settle_table_find(struct settle_table *table,
					    uint64_t key)
{
	return first_match(*bucket(table, key), key);
}

struct settle_table_link *settle_table_next(struct settle_table_link *link)
{
	return first_match(link->next, link->key);
}

void settle_table_destroy(struct settle_table *table)
{
	free(table->buckets);
	*table = (struct settle_table){ 0 };
}
