/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Matching receives and messages in order, by hash. Receives that ignore the
 * same bits, and that all name a peer or all do not, share a table: a message
 * costs one lookup for each such pattern in use. Unexpected messages are
 * indexed for the few patterns that were asked for last.
 */
#ifndef SETTLE_RDM_MATCH_H
#define SETTLE_RDM_MATCH_H

#include "base/list.h"
#include "base/table.h"

#define SETTLE_MATCH_INDEXES 3

struct settle_peer;

/* Of those with one key, the oldest is in the table and the rest behind it. */
struct settle_match_link {
	struct settle_table_link table;
	struct settle_list same_key;
};

struct settle_selector {
	uint64_t tag;
	uint64_t ignore;
	/* NULL for any. */
	struct settle_peer *peer;
};

struct settle_posted {
	struct settle_match_link link;
	/* NULL once it is no longer posted. */
	struct settle_pattern *pattern;
	struct settle_peer *peer;
	uint64_t tag;
	uint64_t order;
};

struct settle_unexpected {
	struct settle_list link;
	struct settle_match_link indexed[SETTLE_MATCH_INDEXES];
	struct settle_peer *peer;
	uint64_t tag;
};

struct settle_pattern {
	struct settle_list link;
	uint64_t ignore;
	bool directed;
	/* Of an index: when it was last used, or zero if it is not built. */
	uint64_t last_use;
	struct settle_table table;
};

struct settle_matcher {
	struct settle_list patterns;
	size_t pattern_count;
	struct settle_list unexpected;
	struct settle_pattern indexes[SETTLE_MATCH_INDEXES];
	uint64_t lookups;
};

void settle_match_init(struct settle_matcher *matcher);
void settle_match_destroy(struct settle_matcher *matcher);

/* False without memory. Of two that match, the lower `order` goes first. */
bool settle_match_post(struct settle_matcher *matcher,
		       struct settle_posted *posted,
		       const struct settle_selector *selector, uint64_t order);
void settle_match_withdraw(struct settle_matcher *matcher,
			   struct settle_posted *posted);
struct settle_posted *settle_match_find_posted(struct settle_matcher *matcher,
					       const struct settle_peer *peer,
					       uint64_t tag);

/* The caller has set its peer and tag. */
void settle_match_keep(struct settle_matcher *matcher,
		       struct settle_unexpected *message);
void settle_match_take(struct settle_matcher *matcher,
		       struct settle_unexpected *message);
struct settle_unexpected *
settle_match_find_unexpected(struct settle_matcher *matcher,
			     const struct settle_selector *selector);

#endif
