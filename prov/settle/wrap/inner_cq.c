/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/inner_cq.h"

#include "wrap/complete.h"
#include "wrap/swap.h"

#define READ_BATCH 32
#define ERR_DATA_SIZE 256
/*
 * Peers can produce entries for ever without consuming an operation of ours.
 * Giving up is safe: at worst a success is reported as a cancel.
 */
#define MOST_EXTRA_ENTRIES 65536

static ssize_t take_error(struct settle_wrap_cq *cq)
{
	char data[ERR_DATA_SIZE];
	struct settle_err_entry error = { .err_data = data,
					  .err_data_size = sizeof(data),
					  .src_addr = FI_ADDR_NOTAVAIL };
	ssize_t ret = settle_compat_readerr(cq->inner, &error);

	if (ret <= 0)
		return ret ? ret : -FI_EAGAIN;
	/* A provider that has no data may leave our buffer's size in place. */
	if (error.err_data != data || error.err_data_size >= sizeof(data))
		error.err_data_size = 0;
	error.err = error.err ? abs(error.err) : FI_EOTHER;
	settle_wrap_complete(cq, &error);
	return 1;
}

/* With no read between them: in tcp 1.17 each read visits every endpoint. */
static ssize_t take_errors(struct settle_wrap_cq *cq, size_t room)
{
	ssize_t count = take_error(cq);

	while (count > 0 && (size_t)count < room && take_error(cq) > 0)
		count++;
	return count;
}

static ssize_t read_inner(struct settle_wrap_cq *cq, void *entries,
			  size_t count, fi_addr_t *sources)
{
	for (size_t i = 0; sources && i < count; i++)
		sources[i] = FI_ADDR_NOTAVAIL;
	if (sources && !cq->lacks_readfrom) {
		ssize_t ret =
			fi_cq_readfrom(cq->inner, entries, count, sources);

		if (ret != -FI_ENOSYS)
			return ret;
		cq->lacks_readfrom = true;
	}
	return fi_cq_read(cq->inner, entries, count);
}

/* One inner read into the backlog. Returns how many entries it consumed. */
static ssize_t take(struct settle_wrap_cq *cq, size_t wanted)
{
	struct fi_cq_tagged_entry entries[READ_BATCH];
	fi_addr_t sources[READ_BATCH] = { 0 };
	struct settle_err_entry result = { 0 };
	ssize_t count;
	size_t room;

	room = settle_backlog_reserve(&cq->cq.backlog,
				      settle_min(wanted, (size_t)READ_BATCH));
	if (!room)
		return -FI_ENOMEM;
	/* verbs leaves the fields that it has no use for unwritten. */
	memset(entries, 0, room * cq->inner_size);
	count = read_inner(cq, entries, room, sources);
	if (count == -FI_EAVAIL)
		return take_errors(cq, room);
	for (ssize_t i = 0; i < count; i++) {
		result.entry = (struct fi_cq_tagged_entry){ 0 };
		memcpy(&result.entry, (char *)entries + i * cq->inner_size,
		       cq->inner_size);
		result.err = 0;
		result.src_addr = sources[i];
		settle_wrap_complete(cq, &result);
	}
	return count ? count : -FI_EAGAIN;
}

void settle_inner_drain(struct settle_backlog *backlog,
			const struct settle_tracker *tracker)
{
	struct settle_wrap_cq *cq = settle_wrap_cq_of(backlog);
	size_t limit = settle_pool_size(backlog->pool) + MOST_EXTRA_ENTRIES;
	ssize_t count;

	for (size_t total = 0; total < limit; total += (size_t)count) {
		if (tracker && settle_tracker_idle(tracker))
			break;
		count = take(cq, READ_BATCH);
		if (count < 0)
			break;
	}
	if (backlog->first)
		backlog->notify(backlog);
}

void settle_inner_drain_ep(struct settle_ep *ep)
{
	struct settle_backlog *tx = ep->track.sq_list.backlog;
	struct settle_backlog *rx = ep->track.rq_list.backlog;

	/* An idle endpoint may close without its queue's reader knowing. */
	if (settle_tracker_idle(&ep->track))
		return;
	if (tx)
		settle_inner_drain(tx, &ep->track);
	if (rx && rx != tx)
		settle_inner_drain(rx, &ep->track);
}

/* An error is announced only once it is on the backlog, where it is certain. */
ssize_t settle_inner_read_first(struct settle_wrap_cq *cq, size_t wanted)
{
	while (!cq->cq.backlog.first) {
		ssize_t ret = take(cq, wanted);

		if (ret < 0)
			return ret;
	}
	return 0;
}

/* An application's format can be smaller than the one that we need. */
static ssize_t read_directly(struct settle_wrap_cq *cq, void *buf, size_t count,
			     fi_addr_t *sources)
{
	struct fi_cq_tagged_entry wider[READ_BATCH];
	bool in_place = cq->inner_size == cq->cq.backlog.entry_size;
	char *entries = in_place ? buf : (char *)wider;
	ssize_t ret;

	if (!in_place)
		count = settle_min(count, (size_t)READ_BATCH);
	/* A batch of hidden successes is no reason to return nothing. */
	do {
		ret = read_inner(cq, entries, count, sources);
		if (ret <= 0)
			return ret ? ret : -FI_EAGAIN;
		ret = (ssize_t)settle_swap_contexts(cq, entries, (size_t)ret,
						    sources);
	} while (!ret && !cq->cq.backlog.first);

	for (ssize_t i = 0; !in_place && i < ret; i++)
		memcpy((char *)buf + i * cq->cq.backlog.entry_size,
		       entries + i * cq->inner_size, cq->cq.backlog.entry_size);
	return ret ? ret : -FI_EAVAIL;
}

ssize_t settle_inner_read(struct settle_wrap_cq *cq, void *buf, size_t count,
			  fi_addr_t *sources)
{
	ssize_t ret;

	if (count && !cq->cq.backlog.first) {
		ret = read_directly(cq, buf, count, sources);
		if (ret != -FI_EAVAIL)
			return ret;
	}
	/* A read of nothing is a request for progress. */
	if (!count && cq->cq.backlog.first)
		fi_cq_read(cq->inner, NULL, 0);
	ret = settle_inner_read_first(cq, count ? count : 1);
	return ret ? ret :
		     settle_backlog_read(&cq->cq.backlog, buf, count, sources);
}
