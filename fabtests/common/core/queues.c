/* SPDX-License-Identifier: BSD-2-Clause */
/* Completion queues and event queues. */
#include "internal.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define FIRST_RING_SIZE 64

static struct sp_queue *to_queue(void *fid)
{
	return fid;
}

static void count_in(struct sp_queue *queue)
{
	queue->count++;
	if (queue->fd >= 0 && !queue->signaled)
		FT_OK(eventfd_write(queue->fd, 1));
	queue->signaled = true;
}

static void reset_signal(struct sp_queue *queue)
{
	eventfd_t value;

	if (queue->fd >= 0 && queue->signaled)
		FT_OK(eventfd_read(queue->fd, &value));
	queue->signaled = false;
}

static struct sp_entry *entry_at(const struct sp_queue *cq, size_t index)
{
	return &cq->ring[(cq->head + index) & (cq->ring_size - 1)];
}

/* A completion queue's descriptor stays readable until the next trywait. */
static void drop_oldest(struct sp_queue *cq, size_t count)
{
	cq->head += count;
	cq->count -= count;
}

static void resize_ring(struct sp_queue *cq, size_t size)
{
	struct sp_entry *ring = sp_alloc_lines(size * sizeof(*ring));

	for (size_t i = 0; i < cq->count; i++)
		ring[i] = *entry_at(cq, i);
	free(cq->ring);
	cq->ring = ring;
	cq->ring_size = size;
	cq->head = 0;
}

static void overrun(struct sp_queue *cq)
{
	struct sp_ep *ep;

	cq->overrun = true;
	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link)
		ep->stopped |= ep->tx_cq == cq || ep->rx_cq == cq;
}

struct sp_entry *sp_cq_add(struct sp_queue *cq)
{
	if (cq->count == cq->ring_size)
		resize_ring(cq, 2 * cq->ring_size);
	count_in(cq);
	return entry_at(cq, cq->count - 1);
}

void sp_cq_write(struct sp_queue *cq, const struct sp_entry *entry)
{
	if (sp_script.cq_slots && cq->count >= sp_script.cq_slots)
		overrun(cq);
	else
		*sp_cq_add(cq) = *entry;
}

void sp_cq_purge(struct sp_queue *cq, const struct sp_ep *ep)
{
	size_t kept = 0;

	for (size_t i = 0; i < cq->count; i++) {
		if (entry_at(cq, i)->ep != ep)
			*entry_at(cq, kept++) = *entry_at(cq, i);
	}
	cq->count = kept;
}

static void flush_a_little(void)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link)
		sp_flush_one(ep);
}

static ssize_t take_successes(struct sp_queue *cq, char *buf, size_t most)
{
	size_t done = 0;

	for (; done < most && !entry_at(cq, done)->err; done++) {
		const struct fi_cq_tagged_entry *entry =
			&entry_at(cq, done)->entry;

		/* The format that is timed is spared a call. */
		if (cq->entry_size == sizeof(*entry))
			((struct fi_cq_tagged_entry *)buf)[done] = *entry;
		else
			memcpy(buf + done * cq->entry_size, entry,
			       cq->entry_size);
	}
	drop_oldest(cq, done);
	return (ssize_t)done;
}

static ssize_t cq_read(struct fid_cq *fid, void *buf, size_t count)
{
	struct sp_queue *cq = to_queue(fid);
	int ret = sp_verdict(SP_READ_CQ);

	if (ret)
		return ret;
	if (sp_script.flushes_when_polled)
		flush_a_little();
	if (!cq->count && cq->overrun) {
		cq->overrun = false;
		return -FI_EOVERRUN;
	}
	if (!cq->count)
		return -FI_EAGAIN;
	if (entry_at(cq, 0)->err)
		return -FI_EAVAIL;
	return take_successes(cq, buf, settle_min(count, cq->count));
}

static size_t copy_error_text(const struct fi_cq_err_entry *error)
{
	const char *text = sp_script.error_text;
	size_t size =
		text ? settle_min(strlen(text) + 1, error->err_data_size) : 0;

	if (size)
		memcpy(error->err_data, text, size);
	return size;
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *error,
			  uint64_t flags settle_unused)
{
	struct sp_queue *cq = to_queue(fid);
	const struct sp_entry *entry = entry_at(cq, 0);
	int ret = sp_verdict(SP_READ_CQ);

	if (ret || !cq->count || !entry->err)
		return ret ? ret : -FI_EAGAIN;
	memcpy(error, &entry->entry, sizeof(entry->entry));
	error->olen = entry->err == FI_ETRUNC;
	error->err = entry->err;
	error->prov_errno = entry->prov_errno;
	error->err_data_size = copy_error_text(error);
	drop_oldest(cq, 1);
	return 1;
}

void sp_eq_write(struct sp_queue *eq, struct sp_event *event)
{
	settle_list_append(&eq->events, &event->link);
	count_in(eq);
}

static void take_out(struct sp_queue *eq, struct settle_list *link)
{
	settle_list_remove(link);
	if (!--eq->count)
		reset_signal(eq);
}

static struct sp_event *first(struct sp_queue *eq)
{
	return eq->count ?
		       settle_list_first(&eq->events, struct sp_event, link) :
		       NULL;
}

/* verbs leaves the shutdown that it has queued for an endpoint. */
static bool goes_with(const struct sp_event *event, const struct sp_ep *ep)
{
	return event->fid == &ep->fid.fid &&
	       !(ep->verbs && event->type == FI_SHUTDOWN);
}

static bool is_open(const struct fid *fid)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (&ep->fid.fid == fid)
			return true;
	}
	return false;
}

void sp_eq_purge(struct sp_queue *eq, const struct sp_ep *ep)
{
	struct sp_event *event;

	settle_list_for_each_safe(&eq->events, struct sp_event, event, link) {
		if (!ep || goes_with(event, ep)) {
			take_out(eq, &event->link);
			sp_event_discard(event);
		} else if (event->fid == &ep->fid.fid) {
			sp_script.stale_events++;
		} else if (!is_open(event->fid)) {
			sp_script.stale_followed++;
		}
	}
}

static ssize_t eq_write(struct fid_eq *fid, uint32_t type, const void *buf,
			size_t len, uint64_t flags settle_unused)
{
	struct sp_event *event = sp_alloc(sizeof(*event));

	event->type = type;
	event->fid = ((const struct fi_eq_entry *)buf)->fid;
	sp_eq_write(to_queue(fid), event);
	return (ssize_t)len;
}

static ssize_t eq_read(struct fid_eq *fid, uint32_t *type, void *buf,
		       size_t len, uint64_t flags)
{
	struct sp_event *event = first(to_queue(fid));
	struct fi_eq_cm_entry *entry = buf;
	int ret = sp_verdict(SP_READ_EQ);

	if (ret || !event)
		return ret ? ret : -FI_EAGAIN;
	if (event->err)
		return -FI_EAVAIL;
	*type = event->type;
	entry->fid = event->fid;
	entry->info = event->info;
	len = settle_min(len - sizeof(*entry), event->size);
	memcpy(entry->data, event->data, len);
	if (!(flags & FI_PEEK)) {
		take_out(to_queue(fid), &event->link);
		free(event);
	}
	return (ssize_t)(sizeof(*entry) + len);
}

static ssize_t eq_readerr(struct fid_eq *fid, struct fi_eq_err_entry *error,
			  uint64_t flags settle_unused)
{
	struct sp_queue *eq = to_queue(fid);
	struct sp_event *event = first(eq);
	int ret = sp_verdict(SP_READ_EQ);

	if (ret || !event || !event->err)
		return ret ? ret : -FI_EAGAIN;
	memcpy(eq->error_data, event->data, event->size);
	*error = (struct fi_eq_err_entry){
		.fid = event->fid,
		.context = event->fid->context,
		.err = event->err,
		.prov_errno = event->prov_errno,
		.err_data = event->size ? eq->error_data : NULL,
		.err_data_size = event->size,
	};
	take_out(eq, &event->link);
	free(event);
	return sizeof(*error);
}

static const char *describe_error(void)
{
	return "scripted error";
}

int sp_trywait(struct fid_fabric *fabric settle_unused, struct fid **fids,
	       int count)
{
	for (int i = 0; i < count; i++) {
		if (to_queue(fids[i])->count)
			return -FI_EAGAIN;
		reset_signal(to_queue(fids[i]));
	}
	return 0;
}

static int queue_control(struct fid *fid, int command, void *arg)
{
	int ret = sp_verdict(SP_CONTROL);

	if (ret)
		return ret;
	if (command == FI_GETWAITOBJ)
		*(enum fi_wait_obj *)arg = FI_WAIT_FD;
	else if (command == FI_GETWAIT && to_queue(fid)->fd >= 0)
		*(int *)arg = to_queue(fid)->fd;
	else
		return -FI_ENOSYS;
	return 0;
}

static int queue_close(struct fid *fid)
{
	struct sp_queue *queue = to_queue(fid);
	int ret = sp_verdict(SP_CLOSE);

	if (ret)
		return ret;
	sp_eq_purge(queue, NULL);
	free(queue->ring);
	if (queue->fd >= 0)
		close(queue->fd);
	return sp_release(fid);
}

static struct sp_queue *create(size_t fclass, enum fi_wait_obj wait,
			       void *context)
{
	static struct fi_ops ops = { .size = sizeof(ops),
				     .close = queue_close,
				     .control = queue_control };
	struct sp_queue *queue =
		sp_object(sizeof(*queue), fclass, &ops, context);

	settle_list_init(&queue->events);
	queue->fd = wait == FI_WAIT_NONE ? -1 : eventfd(0, EFD_NONBLOCK);
	return queue;
}

int sp_cq_open(struct fid_domain *domain settle_unused, struct fi_cq_attr *attr,
	       struct fid_cq **fid, void *context)
{
	static const size_t sizes[] = {
		[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
		[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
		[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
		[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
	};
	static struct fi_ops_cq ops = { .size = sizeof(ops),
					.read = cq_read,
					.readfrom = (void *)sp_unsupported,
					.readerr = cq_readerr,
					.strerror = (void *)describe_error };
	int ret = sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	*fid = &create(FI_CLASS_CQ, attr->wait_obj, context)->cq;
	(*fid)->ops = &ops;
	to_queue(*fid)->entry_size = sizes[attr->format];
	resize_ring(to_queue(*fid), FIRST_RING_SIZE);
	return 0;
}

int sp_eq_open(struct fid_fabric *fabric settle_unused, struct fi_eq_attr *attr,
	       struct fid_eq **fid, void *context)
{
	static struct fi_ops_eq ops = { .size = sizeof(ops),
					.read = eq_read,
					.readerr = eq_readerr,
					.write = eq_write,
					.strerror = (void *)describe_error };
	int ret = sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	*fid = &create(FI_CLASS_EQ, attr->wait_obj, context)->eq;
	to_queue(*fid)->process = sp_script.process;
	(*fid)->ops = &ops;
	return 0;
}
