/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/table.h"

#include <stdlib.h>

void settle_table_grow(struct settle_table *table)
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
			settle_table_link_in(table, link);
		}
	}
	free(old.buckets);
}

void settle_table_destroy(struct settle_table *table)
{
	free(table->buckets);
	*table = (struct settle_table){ 0 };
}
