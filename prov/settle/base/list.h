/* SPDX-License-Identifier: BSD-2-Clause */
/* Circular doubly linked lists with the links inside their members. */
#ifndef SETTLE_BASE_LIST_H
#define SETTLE_BASE_LIST_H

#include "base/util.h"

struct settle_list {
	struct settle_list *next;
	struct settle_list *prev;
};

#define settle_list_first(head, type, member) \
	settle_container((head)->next, type, member)

#define settle_list_for_each(head, type, item, member)                   \
	for (struct settle_list *at_##item = (head)->next;               \
	     at_##item != (head) &&                                      \
	     ((item) = settle_container(at_##item, type, member), true); \
	     at_##item = at_##item->next)

/* The body may remove the current item. */
#define settle_list_for_each_safe(head, type, item, member)              \
	for (struct settle_list *at_##item = (head)->next,               \
				*after_##item = at_##item->next;         \
	     at_##item != (head) &&                                      \
	     ((item) = settle_container(at_##item, type, member), true); \
	     at_##item = after_##item, after_##item = at_##item->next)

static inline void settle_list_init(struct settle_list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool settle_list_empty(const struct settle_list *head)
{
	return head->next == head;
}

static inline void settle_list_append(struct settle_list *head,
				      struct settle_list *link)
{
	link->next = head;
	link->prev = head->prev;
	head->prev->next = link;
	head->prev = link;
}

/* Harmless on a link that is on no list. */
static inline void settle_list_remove(struct settle_list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
	settle_list_init(link);
}

static inline void settle_list_move(struct settle_list *head,
				    struct settle_list *link)
{
	settle_list_remove(link);
	settle_list_append(head, link);
}

#endif
