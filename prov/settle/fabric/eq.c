/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/eq.h"

#include <stdlib.h>

#include "base/log.h"

static struct settle_eq *to_eq(void *fid)
{
	return fid;
}

static int first_event_locked(struct settle_eq *eq, struct settle_event **event)
{
	if (settle_list_empty(&eq->events)) {
		int ret = settle_event_fetch_locked(eq);

		if (ret)
			return ret;
	}
	*event = settle_list_first(&eq->events, struct settle_event, link);
	return 0;
}

void settle_eq_unlock(struct settle_eq *eq)
{
	if (settle_list_empty(&eq->events))
		settle_waiter_reset(&eq->waiter);
	else
		settle_waiter_wake(&eq->waiter);
	settle_unlock(&eq->lock);
}

static ssize_t read_locked(struct settle_eq *eq, uint32_t *type, void *buf,
			   size_t len, uint64_t flags)
{
	struct settle_event *event;
	int ret = first_event_locked(eq, &event);

	if (ret)
		return ret;
	if (event->failed)
		return -FI_EAVAIL;
	/* Connection data may be cut short, the entry itself may not. */
	if (len < settle_min(event->size, sizeof(struct fi_eq_cm_entry)))
		return -FI_ETOOSMALL;
	len = settle_min(len, event->size);
	if (type)
		*type = event->type;
	if (len)
		memcpy(buf, event->data, len);
	if (!(flags & FI_PEEK)) {
		settle_list_remove(&event->link);
		free(event);
	}
	return (ssize_t)len;
}

static ssize_t eq_read(struct fid_eq *fid, uint32_t *type, void *buf,
		       size_t len, uint64_t flags)
{
	struct settle_eq *eq = to_eq(fid);
	ssize_t ret;

	settle_lock(&eq->lock);
	ret = read_locked(eq, type, buf, len, flags);
	settle_eq_unlock(eq);
	return ret;
}

static void deliver_error(struct settle_eq *eq, struct settle_event *event,
			  struct fi_eq_err_entry *buf)
{
	struct fi_eq_err_entry error = event->error;
	bool has_size =
		FI_VERSION_GE(eq->fabric->fid.api_version, FI_VERSION(1, 5));

	error.err_data = event->size ? event->data : NULL;
	error.err_data_size = event->size;
	if (has_size && buf->err_data && buf->err_data_size) {
		error.err_data = buf->err_data;
		error.err_data_size =
			settle_min(event->size, buf->err_data_size);
		memcpy(error.err_data, event->data, error.err_data_size);
	}
	*buf = error;
}

static ssize_t eq_readerr(struct fid_eq *fid, struct fi_eq_err_entry *buf,
			  uint64_t flags)
{
	struct settle_eq *eq = to_eq(fid);
	struct settle_event *event;
	ssize_t ret = -FI_EAGAIN;

	settle_lock(&eq->lock);
	if (!first_event_locked(eq, &event) && event->failed) {
		deliver_error(eq, event, buf);
		if (!(flags & FI_PEEK)) {
			settle_list_remove(&event->link);
			free(eq->lent);
			eq->lent = event;
		}
		ret = sizeof(*buf);
	}
	settle_eq_unlock(eq);
	return ret;
}

/* Straight to our list: the application's own events need no translation. */
static ssize_t eq_write(struct fid_eq *fid, uint32_t type, const void *buf,
			size_t len, uint64_t flags settle_unused)
{
	struct settle_eq *eq = to_eq(fid);
	struct settle_event *event;

	if (!eq->writable) {
		SETTLE_WARN(EQ, "the queue was opened without FI_WRITE\n");
		return -FI_EINVAL;
	}
	event = settle_event_create(type, buf, len);
	if (!event)
		return -FI_ENOMEM;
	settle_lock(&eq->lock);
	settle_list_append(&eq->events, &event->link);
	settle_eq_unlock(eq);
	return (ssize_t)len;
}

void settle_eq_raise(struct settle_eq *eq, uint32_t type,
		     const struct fi_eq_entry *entry, int err)
{
	struct settle_event *event =
		settle_event_create(type, entry, err ? 0 : sizeof(*entry));

	if (!event) {
		SETTLE_WARN(EQ, "no memory for an event\n");
		return;
	}
	event->failed = err;
	event->error = (struct fi_eq_err_entry){ .fid = entry->fid,
						 .context = entry->context,
						 .data = entry->data,
						 .err = err };
	settle_lock(&eq->lock);
	settle_list_append(&eq->events, &event->link);
	settle_eq_unlock(eq);
}

int settle_eq_trywait(struct settle_eq *eq)
{
	struct fid *inner = &eq->inner->fid;
	int ret = -FI_EAGAIN;

	if (!settle_waiter_has_fd(&eq->waiter))
		return -FI_EINVAL;
	settle_lock(&eq->lock);
	if (settle_list_empty(&eq->events))
		ret = fi_trywait(eq->fabric->inner, &inner, 1);
	settle_eq_unlock(eq);
	return ret;
}

static ssize_t eq_sread(struct fid_eq *fid, uint32_t *type, void *buf,
			size_t len, int timeout, uint64_t flags)
{
	struct settle_eq *eq = to_eq(fid);
	uint64_t limit = settle_waiter_limit(timeout);
	ssize_t ret;

	while ((ret = eq_read(fid, type, buf, len, flags)) == -FI_EAGAIN &&
	       settle_now() < limit) {
		if (settle_eq_trywait(eq) == -FI_EAGAIN)
			continue;
		ret = settle_waiter_sleep(&eq->waiter, limit);
		if (ret)
			break;
	}
	return ret;
}

static const char *eq_strerror(struct fid_eq *fid, int prov_errno,
			       const void *err_data, char *buf, size_t len)
{
	return fi_eq_strerror(to_eq(fid)->inner, prov_errno, err_data, buf,
			      len);
}

void settle_eq_collect(struct settle_eq *eq)
{
	settle_lock(&eq->lock);
	while (!settle_event_fetch_locked(eq))
		continue;
	settle_eq_unlock(eq);
}

void settle_eq_join_wait(struct settle_eq *eq, struct settle_waiter *waiter)
{
	int fd;

	if (!fi_control(&eq->inner->fid, FI_GETWAIT, &fd))
		settle_waiter_add_edges(waiter, fd);
}

static int eq_close(struct fid *fid)
{
	struct settle_eq *eq = to_eq(fid);
	int ret =
		atomic_load(&eq->users) ? -FI_EBUSY : fi_close(&eq->inner->fid);

	if (ret)
		return ret;
	settle_event_discard_locked(eq, NULL);
	settle_table_destroy(&eq->sources);
	settle_waiter_close(&eq->waiter);
	atomic_fetch_sub(&eq->fabric->users, 1);
	free(eq->blank);
	free(eq->lent);
	free(eq);
	return 0;
}

static int eq_control(struct fid *fid, int command, void *arg)
{
	return settle_waiter_control(&to_eq(fid)->waiter, command, arg);
}

static struct fi_ops eq_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = eq_close,
	.bind = settle_no_bind,
	.control = eq_control,
	.ops_open = settle_no_ops_open,
};

static struct fi_ops_eq eq_ops = {
	.size = sizeof(struct fi_ops_eq),
	.read = eq_read,
	.readerr = eq_readerr,
	.write = eq_write,
	.sread = eq_sread,
	.strerror = eq_strerror,
};

struct settle_eq *settle_eq_from(struct fid *fid)
{
	return fid && fid->ops == &eq_fid_ops ? to_eq(fid) : NULL;
}

static int open_inner(struct settle_eq *eq, struct fi_eq_attr attr,
		      void *context)
{
	const struct settle_quirks *quirks = &eq->fabric->quirks;
	bool is_verbs = quirks->verbs && !quirks->rxm;
	int ret;

	/* A verbs queue always has a descriptor, and programs rely on that. */
	if (is_verbs && attr.wait_obj == FI_WAIT_NONE)
		attr.wait_obj = FI_WAIT_FD;
	eq->writable = !is_verbs || attr.flags & FI_WRITE;
	ret = settle_waiter_init(&eq->waiter, &attr.wait_obj);
	if (!ret)
		ret = fi_eq_open(eq->fabric->inner, &attr, &eq->inner, context);
	if (ret)
		return ret;
	ret = settle_waiter_open(&eq->waiter, &eq->inner->fid, quirks->rxm);
	if (ret)
		fi_close(&eq->inner->fid);
	return ret;
}

int settle_eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr,
		   struct fid_eq **fid, void *context)
{
	struct settle_eq *eq;
	int ret;

	if (!attr)
		return -FI_EINVAL;
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer event queue");
	eq = calloc(1, sizeof(*eq));
	if (!eq)
		return -FI_ENOMEM;
	eq->fabric = (struct settle_fabric *)fabric;
	ret = open_inner(eq, *attr, context);
	if (ret) {
		free(eq);
		return ret;
	}
	settle_list_init(&eq->events);
	eq->fid.fid.fclass = FI_CLASS_EQ;
	eq->fid.fid.context = context;
	eq->fid.fid.ops = &eq_fid_ops;
	eq->fid.ops = &eq_ops;
	atomic_fetch_add(&eq->fabric->users, 1);
	*fid = &eq->fid;
	return 0;
}
