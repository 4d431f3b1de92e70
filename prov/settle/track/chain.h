/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Lists of entries linked by number. A list is one word: the number of its
 * oldest member, or zero. `links` is the offset of the links to use.
 */
#ifndef SETTLE_TRACK_CHAIN_H
#define SETTLE_TRACK_CHAIN_H

#include "track/pool.h"

#define SETTLE_SAME_CONTEXT offsetof(struct settle_op, same_context)
#define SETTLE_SAME_PEER offsetof(struct settle_op, same_peer)

static inline uint32_t settle_chain_number(const struct settle_op *op)
{
	return settle_wr_id_index(settle_op_wr_id(op)) + 1;
}

static inline struct settle_op *settle_chain_op(const struct settle_pool *pool,
						uint32_t number)
{
	return settle_pool_at(pool, number - 1);
}

static inline struct settle_links *
settle_chain_links(const struct settle_pool *pool, uint32_t number,
		   size_t links)
{
	return (struct settle_links *)((char *)settle_chain_op(pool, number) +
				       links);
}

static inline void settle_chain_append(const struct settle_pool *pool,
				       uint32_t *list, struct settle_op *op,
				       size_t links)
{
	uint32_t number = settle_chain_number(op);
	struct settle_links *own = settle_chain_links(pool, number, links);
	struct settle_links *first;

	if (!*list) {
		*list = own->next = own->prev = number;
		return;
	}
	first = settle_chain_links(pool, *list, links);
	own->next = *list;
	own->prev = first->prev;
	settle_chain_links(pool, first->prev, links)->next = number;
	first->prev = number;
}

static inline void settle_chain_remove(const struct settle_pool *pool,
				       uint32_t *list, struct settle_op *op,
				       size_t links)
{
	uint32_t number = settle_chain_number(op);
	struct settle_links own = *settle_chain_links(pool, number, links);

	settle_chain_links(pool, own.prev, links)->next = own.next;
	settle_chain_links(pool, own.next, links)->prev = own.prev;
	if (*list == number)
		*list = own.next == number ? 0 : own.next;
}

#endif
