/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/stream.h"

#include <stdlib.h>
#include <string.h>

#include "track/complete.h"
#include "track/tracker.h"
#include "track/translate.h"

#define READ_BATCH 32
#define ERR_DATA_SIZE 256
/*
 * Peers can produce entries for ever without consuming an operation of ours.
 * Giving up is safe: at worst a success is reported as a cancel.
 */
#define MOST_EXTRA_ENTRIES 65536

void settle_stream_init(struct settle_stream *stream, struct settle_pool *pool,
			size_t inner_size, size_t outer_size)
{
	stream->backlog.pool = pool;
	stream->inner_size = inner_size;
	stream->outer_size = outer_size;
	settle_list_init(&stream->claims);
	settle_queue_init(&stream->no_queue, pool, NULL);
	settle_stream_forget_queues(stream);
}

void settle_stream_forget_queues(struct settle_stream *stream)
{
	settle_poke(&stream->likely_tx, &stream->no_queue);
	settle_poke(&stream->likely_rx, &stream->no_queue);
}

void settle_stream_destroy(struct settle_stream *stream)
{
	settle_backlog_destroy(&stream->backlog);
	free(stream->lent_detail);
}

static ssize_t fetch_error(struct settle_stream *stream)
{
	char data[ERR_DATA_SIZE];
	struct settle_err_entry error = { .err_data = data,
					  .err_data_size = sizeof(data),
					  .src_addr = FI_ADDR_NOTAVAIL };
	ssize_t ret = settle_compat_readerr(stream->inner, &error);

	if (ret <= 0)
		return ret ? ret : -FI_EAGAIN;
	/* A provider that has no data may leave our buffer's size in place. */
	if (error.err_data != data || error.err_data_size >= sizeof(data))
		error.err_data_size = 0;
	error.err = error.err ? abs(error.err) : FI_EOTHER;
	settle_complete(stream, &error);
	return 1;
}

/* With no read between them: in tcp 1.17 each read visits every endpoint. */
static ssize_t fetch_errors(struct settle_stream *stream, size_t room)
{
	ssize_t count = fetch_error(stream);

	while (count > 0 && (size_t)count < room && fetch_error(stream) > 0)
		count++;
	return count;
}

static ssize_t read_inner(struct settle_stream *stream, void *entries,
			  size_t count, fi_addr_t *sources)
{
	for (size_t i = 0; sources && i < count; i++)
		sources[i] = FI_ADDR_NOTAVAIL;
	if (sources && !stream->lacks_readfrom) {
		ssize_t ret =
			fi_cq_readfrom(stream->inner, entries, count, sources);

		if (ret != -FI_ENOSYS)
			return ret;
		stream->lacks_readfrom = true;
	}
	return fi_cq_read(stream->inner, entries, count);
}

/* One inner read into the backlog. Returns how many entries it consumed. */
static ssize_t fetch(struct settle_stream *stream, size_t wanted)
{
	struct fi_cq_tagged_entry entries[READ_BATCH];
	fi_addr_t sources[READ_BATCH] = { 0 };
	struct settle_err_entry result = { 0 };
	ssize_t count;
	size_t room;

	if (!stream->inner)
		return -FI_EAGAIN;
	room = settle_backlog_reserve(&stream->backlog,
				      settle_min(wanted, (size_t)READ_BATCH));
	if (!room)
		return -FI_ENOMEM;
	/* verbs leaves the fields that it has no use for unwritten. */
	memset(entries, 0, room * stream->inner_size);
	count = read_inner(stream, entries, room, sources);
	if (count == -FI_EAVAIL)
		return fetch_errors(stream, room);
	for (ssize_t i = 0; i < count; i++) {
		result.entry = (struct fi_cq_tagged_entry){ 0 };
		memcpy(&result.entry, (char *)entries + i * stream->inner_size,
		       stream->inner_size);
		result.err = 0;
		result.src_addr = sources[i];
		settle_complete(stream, &result);
	}
	return count ? count : -FI_EAGAIN;
}

void settle_stream_drain(struct settle_stream *stream,
			 const struct settle_tracker *tracker)
{
	size_t limit =
		settle_pool_size(stream->backlog.pool) + MOST_EXTRA_ENTRIES;
	ssize_t count;

	for (size_t total = 0; total < limit; total += (size_t)count) {
		if (tracker && settle_tracker_idle(tracker))
			break;
		count = fetch(stream, READ_BATCH);
		if (count < 0)
			break;
	}
	if (stream->backlog.first)
		stream->filled(stream);
}

/* An error is announced only once it is on the backlog, where it is certain. */
static ssize_t fill_backlog(struct settle_stream *stream, size_t wanted)
{
	while (!stream->backlog.first) {
		ssize_t ret = fetch(stream, wanted);

		if (ret < 0)
			return ret;
	}
	return 0;
}

/* An application's format can be smaller than the one that we need. */
static ssize_t read_directly(struct settle_stream *stream, void *buf,
			     size_t count, fi_addr_t *sources)
{
	struct fi_cq_tagged_entry wider[READ_BATCH];
	bool in_place = stream->inner_size == stream->outer_size;
	char *entries = in_place ? buf : (char *)wider;
	ssize_t ret;

	if (!in_place)
		count = settle_min(count, (size_t)READ_BATCH);
	/* A batch of hidden successes is no reason to return nothing. */
	do {
		ret = read_inner(stream, entries, count, sources);
		if (ret <= 0)
			return ret ? ret : -FI_EAGAIN;
		ret = (ssize_t)settle_translate(stream, entries, (size_t)ret,
						sources);
	} while (!ret && !stream->backlog.first);

	for (ssize_t i = 0; !in_place && i < ret; i++)
		memcpy((char *)buf + i * stream->outer_size,
		       entries + i * stream->inner_size, stream->outer_size);
	return ret ? ret : -FI_EAVAIL;
}

ssize_t settle_stream_read(struct settle_stream *stream, void *buf,
			   size_t count, fi_addr_t *sources)
{
	ssize_t ret;

	if (count && !stream->backlog.first) {
		ret = read_directly(stream, buf, count, sources);
		if (ret != -FI_EAVAIL)
			return ret;
	}
	/* A read of nothing is a request for progress. */
	if (!count && stream->backlog.first)
		fi_cq_read(stream->inner, NULL, 0);
	ret = fill_backlog(stream, count ? count : 1);
	return ret ? ret : settle_stream_take(stream, buf, count, sources);
}

void settle_stream_write(struct settle_stream *stream, struct settle_op *entry,
			 const struct settle_err_entry *result)
{
	settle_backlog_append(&stream->backlog, entry, result, 0);
	stream->filled(stream);
}

ssize_t settle_stream_take(struct settle_stream *stream, void *buf,
			   size_t count, fi_addr_t *sources)
{
	struct settle_backlog *backlog = &stream->backlog;
	size_t size = stream->outer_size, done = 0;
	struct settle_op *parked = backlog->first;

	if (!parked)
		return -FI_EAGAIN;
	if (parked->err)
		return -FI_EAVAIL;
	for (; done < count && parked && !parked->err;
	     parked = backlog->first) {
		struct fi_cq_tagged_entry entry = settle_backlog_entry(parked);

		if (size == sizeof(entry))
			((struct fi_cq_tagged_entry *)buf)[done] = entry;
		else
			memcpy((char *)buf + done * size, &entry, size);
		if (sources)
			sources[done] = parked->result.source;
		backlog->first = parked->next;
		settle_backlog_give(backlog, parked);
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

ssize_t settle_stream_readerr(struct settle_stream *stream, void *buf,
			      uint32_t api_version)
{
	size_t size = settle_compat_err_size(api_version);
	struct settle_err_entry error = { 0 };
	struct settle_op *parked;

	if (fill_backlog(stream, 1) || !stream->backlog.first->err)
		return -FI_EAGAIN;
	parked = stream->backlog.first;
	free(stream->lent_detail);
	stream->lent_detail = parked->result.detail;
	parked->result.detail = NULL;

	memcpy(&error, buf, size);
	error.entry = settle_backlog_entry(parked);
	error.err = parked->err;
	error.prov_errno = parked->prov_errno;
	deliver_detail(stream->lent_detail, &error);
	memcpy(buf, &error, size);
	settle_backlog_drop_after(&stream->backlog, NULL);
	return 1;
}
