/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/backlog.h"

#include <stdlib.h>
#include <string.h>

static bool is_failure(const struct settle_op *entry)
{
	return entry->err && entry->err != FI_ECANCELED;
}

unsigned int settle_backlog_reserve(struct settle_backlog *backlog,
				    unsigned int wanted)
{
	while (backlog->spare_count < wanted) {
		struct settle_op *batch = settle_pool_borrow(backlog->pool);

		if (!batch)
			return backlog->spare_count;
		for (int i = 0; i < SETTLE_BATCH; i++)
			settle_backlog_add_spare(
				backlog,
				settle_pool_offset(backlog->pool, batch, i));
	}
	return wanted;
}

struct settle_op *settle_backlog_take(struct settle_backlog *backlog)
{
	return settle_backlog_reserve(backlog, 2) == 2 ?
		       settle_backlog_pop_spare(backlog) :
		       NULL;
}

/* With no memory for it, the error itself still gets through. */
static struct settle_error_detail *
copy_detail(const struct settle_err_entry *error)
{
	struct settle_error_detail *detail;

	if (!error->olen && !error->err_data_size &&
	    error->src_addr == FI_ADDR_NOTAVAIL)
		return NULL;
	detail = malloc(sizeof(*detail) + error->err_data_size);
	if (!detail)
		return NULL;
	detail->olen = error->olen;
	detail->src_addr = error->src_addr;
	detail->size = error->err_data_size;
	if (detail->size)
		memcpy(detail->data, error->err_data, detail->size);
	return detail;
}

void settle_backlog_append(struct settle_backlog *backlog,
			   struct settle_op *entry,
			   const struct settle_err_entry *result,
			   uint64_t owner)
{
	if (!entry)
		entry = settle_backlog_pop_spare(backlog);
	settle_backlog_push(backlog, entry, &result->entry, result->src_addr);
	if (!result->err)
		return;
	entry->err = (uint16_t)result->err;
	entry->prov_errno = result->prov_errno;
	entry->result.owner = owner;
	entry->result.detail = copy_detail(result);
	backlog->failures += is_failure(entry);
}

void settle_backlog_drop_after(struct settle_backlog *backlog,
			       struct settle_op *before)
{
	struct settle_op **link = before ? &before->next : &backlog->first;
	struct settle_op *entry = *link;

	*link = entry->next;
	if (backlog->last == entry)
		backlog->last = before;
	backlog->failures -= is_failure(entry);
	free(entry->result.detail);
	settle_backlog_give(backlog, entry);
}

const struct settle_op *settle_backlog_cancel(struct settle_backlog *backlog,
					      uint64_t owner,
					      const void *context)
{
	/* The walk ends at the last failure. */
	size_t left = backlog->failures;

	for (struct settle_op *entry = backlog->first; entry && left;
	     entry = entry->next) {
		if (!is_failure(entry))
			continue;
		if (entry->context == context && entry->result.owner == owner) {
			entry->err = FI_ECANCELED;
			backlog->failures--;
			return entry;
		}
		left--;
	}
	return NULL;
}

void settle_backlog_destroy(struct settle_backlog *backlog)
{
	while (backlog->first)
		settle_backlog_drop_after(backlog, NULL);
	settle_pool_return(backlog->pool, backlog->spares);
}
