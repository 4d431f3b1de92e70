/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Lists of entries linked by number. A list is one word: the number of its
 * oldest member, or zero.
 */
#ifndef SETTLE_TRACK_CHAIN_H
#define SETTLE_TRACK_CHAIN_H

#include "track/pool.h"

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
settle_chain_links(const struct settle_pool *pool, uint32_t number)
{
	return &settle_chain_op(pool, number)->same_context;
}

static inline void settle_chain_append(const struct settle_pool *pool,
				       uint32_t *list, struct settle_op *op)
{
	uint32_t number = settle_chain_number(op);
	struct settle_links *own = settle_chain_links(pool, number);
	struct settle_links *first;

	if (!*list) {
		*list = own->next = own->prev = number;
		return;
	}
	first = settle_chain_links(pool, *list);
	own->next = *list;
	own->prev = first->prev;
	settle_chain_links(pool, first->prev)->next = number;
	first->prev = number;
}

static inline void settle_chain_remove(const struct settle_pool *pool,
				       uint32_t *list, struct settle_op *op)
{
	uint32_t number = settle_chain_number(op);
	struct settle_links own = *settle_chain_links(pool, number);

	settle_chain_links(pool, own.prev)->next = own.next;
	settle_chain_links(pool, own.next)->prev = own.prev;
	if (*list == number)
		*list = own.next == number ? 0 : own.next;
}

#endif
