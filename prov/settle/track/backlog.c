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

struct settle_op *settle_backlog_get_spare(struct settle_backlog *backlog)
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
	if (result->err) {
		entry->err = (uint16_t)result->err;
		entry->prov_errno = result->prov_errno;
		entry->result.owner = owner;
		entry->result.detail = copy_detail(result);
		backlog->failures += is_failure(entry);
	}
	backlog->notify(backlog);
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
	settle_backlog_put_spare(backlog, entry);
}

ssize_t settle_backlog_read(struct settle_backlog *backlog, void *buf,
			    size_t count, fi_addr_t *sources)
{
	size_t size = backlog->entry_size, done = 0;
	struct settle_op *queued = backlog->first;

	if (!queued)
		return -FI_EAGAIN;
	if (queued->err)
		return -FI_EAVAIL;
	for (; done < count && queued && !queued->err;
	     queued = backlog->first) {
		struct fi_cq_tagged_entry entry = settle_backlog_entry(queued);

		if (size == sizeof(entry))
			((struct fi_cq_tagged_entry *)buf)[done] = entry;
		else
			memcpy((char *)buf + done * size, &entry, size);
		if (sources)
			sources[done] = queued->result.source;
		backlog->first = queued->next;
		settle_backlog_put_spare(backlog, queued);
		done++;
	}
	return (ssize_t)done;
}

/* A caller that brings no buffer for the data gets ours on loan. */
static void deliver_detail(const struct settle_error_detail *detail,
			   struct settle_err_entry *error)
{
	size_t size = detail ? detail->size : 0;

	error->olen = detail ? detail->olen : 0;
	error->src_addr = detail ? detail->src_addr : FI_ADDR_NOTAVAIL;
	if (error->err_data && error->err_data_size) {
		size = settle_min(size, error->err_data_size);
		if (size)
			memcpy(error->err_data, detail->data, size);
	} else {
		error->err_data = size ? (void *)detail->data : NULL;
	}
	error->err_data_size = size;
}

ssize_t settle_backlog_readerr(struct settle_backlog *backlog, void *buf,
			       uint32_t api_version)
{
	size_t size = settle_compat_err_size(api_version);
	struct settle_err_entry error = { 0 };
	struct settle_op *queued = backlog->first;

	if (!queued || !queued->err)
		return -FI_EAGAIN;
	free(backlog->lent_detail);
	backlog->lent_detail = queued->result.detail;
	queued->result.detail = NULL;

	memcpy(&error, buf, size);
	error.entry = settle_backlog_entry(queued);
	error.err = queued->err;
	error.prov_errno = queued->prov_errno;
	deliver_detail(backlog->lent_detail, &error);
	memcpy(buf, &error, size);
	settle_backlog_drop_after(backlog, NULL);
	return 1;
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
	free(backlog->lent_detail);
}
