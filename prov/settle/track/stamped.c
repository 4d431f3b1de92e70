/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/stamped.h"

#define LONGEST_AVERAGE_BUCKET 4

/*
 * A bucket, like the list of cancels, is a circular list of entry numbers. Its
 * head is one word: the number of its oldest member, or zero.
 */
static uint32_t number_of(const struct settle_op *op)
{
	return settle_wr_id_index(settle_op_wr_id(op)) + 1;
}

static struct settle_op *op_at(const struct settle_stamped *list,
			       uint32_t number)
{
	return settle_pool_at(list->pool, number - 1);
}

static void link_in(const struct settle_stamped *list, uint32_t *head,
		    struct settle_op *op)
{
	uint32_t number = number_of(op);
	struct settle_links *first;

	if (!*head) {
		*head = op->links.next = op->links.prev = number;
		return;
	}
	first = &op_at(list, *head)->links;
	op->links.next = *head;
	op->links.prev = first->prev;
	op_at(list, first->prev)->links.next = number;
	first->prev = number;
}

static void link_out(const struct settle_stamped *list, uint32_t *head,
		     struct settle_op *op)
{
	uint32_t number = number_of(op);
	struct settle_links own = op->links;

	op_at(list, own.prev)->links.next = own.next;
	op_at(list, own.next)->links.prev = own.prev;
	if (*head == number)
		*head = own.next == number ? 0 : own.next;
}

static uint32_t *bucket(struct settle_stamped *list, const void *context)
{
	return &list->buckets[settle_hash((uintptr_t)context) &
			      list->bucket_mask];
}

static void index_op(struct settle_stamped *list, struct settle_op *op)
{
	op->state |= SETTLE_OP_INDEXED;
	link_in(list, bucket(list, op->context), op);
}

static void unindex_op(struct settle_stamped *list, struct settle_op *op)
{
	if (op->state & SETTLE_OP_INDEXED)
		link_out(list, bucket(list, op->context), op);
	op->state &= ~SETTLE_OP_INDEXED;
}

static void index_all(struct settle_stamped *list)
{
	for (struct settle_op *op = list->first; op; op = op->next) {
		if (!(op->state & SETTLE_OP_CANCELED))
			index_op(list, op);
	}
}

void settle_stamped_destroy(struct settle_stamped *list)
{
	if (list->buckets != &list->only_bucket)
		free(list->buckets);
	list->buckets = NULL;
}

/* With no memory the buckets just get longer. */
static bool grow_index(struct settle_stamped *list)
{
	uint32_t size = list->bucket_mask + 1;
	uint32_t *buckets;

	if (list->count <= size * LONGEST_AVERAGE_BUCKET)
		return false;
	while (size * 2 < list->count)
		size *= 2;
	buckets = calloc(size, sizeof(*buckets));
	if (!buckets)
		return false;
	settle_stamped_destroy(list);
	list->buckets = buckets;
	list->bucket_mask = size - 1;
	index_all(list);
	return true;
}

void settle_stamped_append(struct settle_stamped *list, struct settle_op *op,
			   uint64_t stamp)
{
	settle_op_mark(op, SETTLE_OP_STAMPED);
	op->stamp = (uint32_t)stamp;
	op->next = NULL;
	op->prev = list->last;
	*(op->prev ? &op->prev->next : &list->first) = op;
	list->last = op;
	list->count++;
	if (list->buckets && !grow_index(list))
		index_op(list, op);
}

void settle_stamped_remove(struct settle_stamped *list, struct settle_op *op)
{
	settle_grace_end(list, op);
	unindex_op(list, op);
	*(op->prev ? &op->prev->next : &list->first) = op->next;
	*(op->next ? &op->next->prev : &list->last) = op->prev;
	list->count--;
}

struct settle_op *settle_stamped_find(struct settle_stamped *list,
				      const void *context)
{
	struct settle_op *oldest, *op;

	if (!list->buckets && !grow_index(list)) {
		list->buckets = &list->only_bucket;
		index_all(list);
	}
	if (!*bucket(list, context))
		return NULL;
	oldest = op = op_at(list, *bucket(list, context));
	do {
		op = op_at(list, op->links.prev);
		if (op->context == context)
			return op;
	} while (op != oldest);
	return NULL;
}

void settle_stamped_cancel(struct settle_stamped *list, struct settle_op *op)
{
	unindex_op(list, op);
	settle_op_mark(op, SETTLE_OP_CANCELED);
}

void settle_grace_begin(struct settle_stamped *list, struct settle_op *op,
			uint64_t now)
{
	op->state |= SETTLE_OP_IN_GRACE;
	op->cancel_stamp = (uint32_t)now;
	link_in(list, &list->canceled, op);
}

void settle_grace_end(struct settle_stamped *list, struct settle_op *op)
{
	if (op->state & SETTLE_OP_IN_GRACE)
		link_out(list, &list->canceled, op);
	op->state &= ~SETTLE_OP_IN_GRACE;
}

struct settle_op *settle_grace_first(const struct settle_stamped *list)
{
	return list->canceled ? op_at(list, list->canceled) : NULL;
}
