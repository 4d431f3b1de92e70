/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A CQ's completions that wait to be read. They come before whatever an inner
 * queue still holds. It has no size limit, and an operation's own entry can
 * carry its result, so ending one needs no memory.
 */
#ifndef SETTLE_TRACK_BACKLOG_H
#define SETTLE_TRACK_BACKLOG_H

#include "base/compat.h"
#include "track/pool.h"

#define SETTLE_SPARES_KEPT 64

/* The rare parts of an error entry. */
struct settle_error_detail {
	size_t olen;
	fi_addr_t src_addr;
	size_t size;
	char data[];
};

struct settle_backlog {
	struct settle_op *first;
	struct settle_op *last;
	/* An empty backlog has at least one: a drop leaves its entry here. */
	struct settle_op *spares;
	unsigned int spare_count;
	/* How many entries are errors other than FI_ECANCELED. */
	size_t failures;
	struct settle_pool *pool;
	/* Of the application's format. */
	size_t entry_size;
	/* The last error's data, until the next one is read. */
	struct settle_error_detail *lent_detail;
	/* Called after each new entry. */
	void (*notify)(struct settle_backlog *backlog);
};

void settle_backlog_destroy(struct settle_backlog *backlog);

/* Tries to have `wanted` spare entries. Returns how many of those it has. */
unsigned int settle_backlog_reserve(struct settle_backlog *backlog,
				    unsigned int wanted);

/* An entry for a later append, or NULL without memory. */
struct settle_op *settle_backlog_get_spare(struct settle_backlog *backlog);

static inline struct settle_op *
settle_backlog_pop_spare(struct settle_backlog *backlog)
{
	struct settle_op *entry = backlog->spares;

	backlog->spares = entry->next;
	backlog->spare_count--;
	return entry;
}

static inline void settle_backlog_add_spare(struct settle_backlog *backlog,
					    struct settle_op *entry)
{
	entry->next = backlog->spares;
	backlog->spares = entry;
	backlog->spare_count++;
}

static inline void settle_backlog_put_spare(struct settle_backlog *backlog,
					    struct settle_op *entry)
{
	if (backlog->spare_count < SETTLE_SPARES_KEPT) {
		settle_backlog_add_spare(backlog, entry);
	} else {
		entry->next = NULL;
		settle_pool_return(backlog->pool, entry);
	}
}

/* Appends a success. */
static inline void settle_backlog_push(struct settle_backlog *backlog,
				       struct settle_op *entry,
				       const struct fi_cq_tagged_entry *result,
				       fi_addr_t source)
{
	entry->context = result->op_context;
	entry->tag = result->tag;
	entry->result.flags = result->flags;
	entry->result.len = result->len;
	entry->result.buf = result->buf;
	entry->result.data = result->data;
	entry->result.source = source;
	entry->result.detail = NULL;
	entry->err = 0;
	entry->next = NULL;
	*(backlog->first ? &backlog->last->next : &backlog->first) = entry;
	backlog->last = entry;
}

/* With a NULL entry, a spare one that the caller has reserved is used. */
void settle_backlog_append(struct settle_backlog *backlog,
			   struct settle_op *entry,
			   const struct settle_err_entry *result,
			   uint64_t owner);
/* Drops the entry that follows `before`, or with NULL the first. */
void settle_backlog_drop_after(struct settle_backlog *backlog,
			       struct settle_op *before);

static inline struct fi_cq_tagged_entry
settle_backlog_entry(const struct settle_op *queued)
{
	return (struct fi_cq_tagged_entry){ .op_context = queued->context,
					    .flags = queued->result.flags,
					    .len = queued->result.len,
					    .buf = queued->result.buf,
					    .data = queued->result.data,
					    .tag = queued->tag };
}

/* As fi_cq_readfrom; sources may be NULL. */
ssize_t settle_backlog_read(struct settle_backlog *backlog, void *buf,
			    size_t count, fi_addr_t *sources);
/* As fi_cq_readerr. */
ssize_t settle_backlog_readerr(struct settle_backlog *backlog, void *buf,
			       uint32_t api_version);

/* Turns an unread failure of that context into FI_ECANCELED. NULL if none. */
const struct settle_op *settle_backlog_cancel(struct settle_backlog *backlog,
					      uint64_t owner,
					      const void *context);

#endif
