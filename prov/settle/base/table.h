/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A hash table with the links inside its members. Insertion cannot fail: with
 * no memory to grow, the chains get longer. All zeros is an empty table.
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

void settle_table_insert(struct settle_table *table,
			 struct settle_table_link *link, uint64_t key);
void settle_table_remove(struct settle_table *table,
			 struct settle_table_link *link);
struct settle_table_link *settle_table_find(struct settle_table *table,
					    uint64_t key);
/* The next member with the same key. */
struct settle_table_link *settle_table_next(struct settle_table_link *link);
void settle_table_destroy(struct settle_table *table);

#endif
