/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/match.h"

/* So that a steady program allocates none. */
#define PATTERNS_KEPT 4
/* A message this near the front needs no index. */
#define SHORT_WALK 4

static uint64_t key_of(const struct settle_pattern *pattern,
		       const struct settle_peer *peer, uint64_t tag)
{
	uint64_t source = pattern->directed ? (uintptr_t)peer : 0;

	return (tag & ~pattern->ignore) ^ source * 0xc2b2ae3d27d4eb4fULL;
}

static struct settle_match_link *oldest_with(struct settle_table *table,
					     uint64_t key)
{
	struct settle_table_link *link = settle_table_find(table, key);

	return link ? settle_container(link, struct settle_match_link, table) :
		      NULL;
}

static struct settle_match_link *behind(const struct settle_match_link *link)
{
	return settle_list_first(&link->same_key, struct settle_match_link,
				 same_key);
}

/* Two selectors can share a key, so a lookup checks each candidate. */
static struct settle_match_link *
next_candidate(const struct settle_match_link *link,
	       const struct settle_match_link *oldest)
{
	return behind(link) == oldest ? NULL : behind(link);
}

static void link_in(struct settle_table *table, struct settle_match_link *link,
		    uint64_t key)
{
	struct settle_match_link *oldest = oldest_with(table, key);

	if (oldest) {
		/* This marks it as not in the table. */
		link->table.next = &link->table;
		settle_list_append(&oldest->same_key, &link->same_key);
	} else {
		settle_list_init(&link->same_key);
		settle_table_insert(table, &link->table, key);
	}
}

static void link_out(struct settle_table *table, struct settle_match_link *link)
{
	if (link->table.next != &link->table) {
		settle_table_remove(table, &link->table);
		if (behind(link) != link)
			settle_table_insert(table, &behind(link)->table,
					    link->table.key);
	}
	settle_list_remove(&link->same_key);
}

static bool selects(const struct settle_selector *selector,
		    const struct settle_peer *peer, uint64_t tag)
{
	return !((selector->tag ^ tag) & ~selector->ignore) &&
	       (!selector->peer || selector->peer == peer);
}

static bool fits(const struct settle_pattern *pattern,
		 const struct settle_selector *selector)
{
	return pattern->ignore == selector->ignore &&
	       pattern->directed == !!selector->peer;
}

void settle_match_init(struct settle_matcher *matcher)
{
	settle_list_init(&matcher->patterns);
	settle_list_init(&matcher->unexpected);
}

static void free_pattern(struct settle_matcher *matcher,
			 struct settle_pattern *pattern)
{
	settle_list_remove(&pattern->link);
	settle_table_destroy(&pattern->table);
	matcher->pattern_count--;
	free(pattern);
}

static void drop_index(struct settle_pattern *index)
{
	settle_table_destroy(&index->table);
	index->last_use = 0;
}

void settle_match_destroy(struct settle_matcher *matcher)
{
	struct settle_pattern *pattern;

	settle_list_for_each_safe(&matcher->patterns, struct settle_pattern,
				  pattern, link)
		free_pattern(matcher, pattern);
	for (int i = 0; i < SETTLE_MATCH_INDEXES; i++)
		drop_index(&matcher->indexes[i]);
}

static struct settle_pattern *
pattern_for(struct settle_matcher *matcher,
	    const struct settle_selector *selector)
{
	struct settle_pattern *pattern, *unused = NULL;

	settle_list_for_each(&matcher->patterns, struct settle_pattern, pattern,
			     link) {
		if (fits(pattern, selector))
			return pattern;
		if (!pattern->table.count)
			unused = pattern;
	}
	if (!unused) {
		unused = calloc(1, sizeof(*unused));
		if (!unused)
			return NULL;
		settle_list_append(&matcher->patterns, &unused->link);
		matcher->pattern_count++;
	}
	unused->ignore = selector->ignore;
	unused->directed = selector->peer;
	return unused;
}

bool settle_match_post(struct settle_matcher *matcher,
		       struct settle_posted *posted,
		       const struct settle_selector *selector, uint64_t order)
{
	struct settle_pattern *pattern = pattern_for(matcher, selector);

	if (!pattern)
		return false;
	posted->pattern = pattern;
	posted->peer = selector->peer;
	posted->tag = selector->tag;
	posted->order = order;
	link_in(&pattern->table, &posted->link,
		key_of(pattern, posted->peer, posted->tag));
	return true;
}

void settle_match_withdraw(struct settle_matcher *matcher,
			   struct settle_posted *posted)
{
	struct settle_pattern *pattern = posted->pattern;

	link_out(&pattern->table, &posted->link);
	posted->pattern = NULL;
	if (!pattern->table.count && matcher->pattern_count > PATTERNS_KEPT)
		free_pattern(matcher, pattern);
}

static struct settle_posted *find_in(struct settle_pattern *pattern,
				     const struct settle_peer *peer,
				     uint64_t tag)
{
	struct settle_match_link *oldest =
		oldest_with(&pattern->table, key_of(pattern, peer, tag));

	for (struct settle_match_link *link = oldest; link;
	     link = next_candidate(link, oldest)) {
		struct settle_posted *posted =
			settle_container(link, struct settle_posted, link);
		struct settle_selector selector = { posted->tag,
						    pattern->ignore,
						    posted->peer };

		if (selects(&selector, peer, tag))
			return posted;
	}
	return NULL;
}

struct settle_posted *settle_match_find_posted(struct settle_matcher *matcher,
					       const struct settle_peer *peer,
					       uint64_t tag)
{
	struct settle_posted *first = NULL, *posted;
	struct settle_pattern *pattern;

	settle_list_for_each(&matcher->patterns, struct settle_pattern, pattern,
			     link) {
		posted = pattern->table.count ? find_in(pattern, peer, tag) :
						NULL;
		if (posted && (!first || posted->order < first->order))
			first = posted;
	}
	return first;
}

static void index_message(struct settle_matcher *matcher, int slot,
			  struct settle_unexpected *message)
{
	struct settle_pattern *index = &matcher->indexes[slot];

	link_in(&index->table, &message->indexed[slot],
		key_of(index, message->peer, message->tag));
}

void settle_match_keep(struct settle_matcher *matcher,
		       struct settle_unexpected *message)
{
	settle_list_append(&matcher->unexpected, &message->link);
	for (int i = 0; i < SETTLE_MATCH_INDEXES; i++) {
		if (matcher->indexes[i].last_use)
			index_message(matcher, i, message);
	}
}

void settle_match_take(struct settle_matcher *matcher,
		       struct settle_unexpected *message)
{
	settle_list_remove(&message->link);
	for (int i = 0; i < SETTLE_MATCH_INDEXES; i++) {
		struct settle_pattern *index = &matcher->indexes[i];

		if (!index->last_use)
			continue;
		link_out(&index->table, &message->indexed[i]);
		if (!index->table.count)
			drop_index(index);
	}
}

/* Builds it if need be, in place of the one that was used longest ago. */
static int index_for(struct settle_matcher *matcher,
		     const struct settle_selector *selector)
{
	struct settle_pattern *indexes = matcher->indexes;
	struct settle_unexpected *message;
	int slot = 0;

	for (int i = 0; i < SETTLE_MATCH_INDEXES; i++) {
		if (indexes[i].last_use && fits(&indexes[i], selector))
			return i;
		if (indexes[i].last_use < indexes[slot].last_use)
			slot = i;
	}
	drop_index(&indexes[slot]);
	indexes[slot].ignore = selector->ignore;
	indexes[slot].directed = selector->peer;
	settle_list_for_each(&matcher->unexpected, struct settle_unexpected,
			     message, link)
		index_message(matcher, slot, message);
	return slot;
}

static struct settle_unexpected *
find_indexed(struct settle_matcher *matcher,
	     const struct settle_selector *selector)
{
	int slot = index_for(matcher, selector);
	struct settle_pattern *index = &matcher->indexes[slot];
	struct settle_match_link *oldest = oldest_with(
		&index->table, key_of(index, selector->peer, selector->tag));

	index->last_use = ++matcher->lookups;
	for (struct settle_match_link *link = oldest; link;
	     link = next_candidate(link, oldest)) {
		struct settle_unexpected *message = settle_container(
			link - slot, struct settle_unexpected, indexed);

		if (selects(selector, message->peer, message->tag))
			return message;
	}
	return NULL;
}

struct settle_unexpected *
settle_match_find_unexpected(struct settle_matcher *matcher,
			     const struct settle_selector *selector)
{
	struct settle_unexpected *message;
	int walked = 0;

	settle_list_for_each(&matcher->unexpected, struct settle_unexpected,
			     message, link) {
		if (selects(selector, message->peer, message->tag))
			return message;
		if (++walked > SHORT_WALK)
			return find_indexed(matcher, selector);
	}
	return NULL;
}
