/* SPDX-License-Identifier: BSD-2-Clause */
/* The entries of an address vector, by index and by name. Thread safe. */
#ifndef SETTLE_FABRIC_AV_TABLE_H
#define SETTLE_FABRIC_AV_TABLE_H

#include "base/lock.h"
#include "base/name.h"
#include "base/table.h"

#include <rdma/fabric.h>

struct settle_av_table {
	struct settle_lock lock;
	struct settle_av_entry **entries;
	size_t capacity;
	/* Every index below this is in use. */
	size_t first_free;
	struct settle_table by_name;
	/* The same, where fi_settle can read it. */
	struct settle_names *names;
};

int settle_av_table_init(struct settle_av_table *table);
void settle_av_table_destroy(struct settle_av_table *table);

/*
 * Takes the lowest free index. An address that is there already keeps its
 * index, and must be removed as often as it was inserted.
 */
int settle_av_table_insert(struct settle_av_table *table,
			   const union settle_sockaddr *address,
			   bool behind_firewall, fi_addr_t *addr);
/* How many removals the entry has left; zero if there is none. */
size_t settle_av_table_uses(struct settle_av_table *table, fi_addr_t addr);
void settle_av_table_remove(struct settle_av_table *table, fi_addr_t addr);

/* These are false for an index that is not in use. */
bool settle_av_table_lookup(struct settle_av_table *table, fi_addr_t addr,
			    union settle_sockaddr *address);
bool settle_av_table_set_source(struct settle_av_table *table, fi_addr_t addr,
				fi_addr_t source);

struct settle_av_listing {
	fi_addr_t addr;
	/* What completions call it: its user id, or else its index. */
	fi_addr_t source;
	bool behind_firewall;
};

/* The first two are FI_ADDR_NOTAVAIL for an unknown name. */
struct settle_av_listing settle_av_table_find(struct settle_av_table *table,
					      const struct settle_name *name);

#endif
