/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/cq.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "objects/ep.h"

/* rxm asks its first endpoint, and crashes if that is closed or not enabled. */
static bool inner_can_describe_locked(struct settle_cq *cq)
{
	struct settle_group *group = settle_group_of(&cq->reader.member);
	struct settle_ep *ep;

	if (!cq->reader.domain->fabric->quirks.rxm)
		return true;
	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		if (!ep->enabled)
			return false;
	}
	return cq->reader.users > 0;
}

static const char *describe_own_locked(struct settle_cq *cq, int prov_errno)
{
	struct settle_group *group = settle_group_of(&cq->reader.member);
	const char *text = NULL;
	struct settle_ep *ep;

	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		if (!text)
			text = settle_rdm_strerror(ep->guard.rdm, prov_errno);
	}
	return text;
}

static const char *cq_strerror(struct fid_cq *fid, int prov_errno,
			       const void *err_data, char *buf, size_t len)
{
	struct settle_cq *cq = settle_to_cq(fid);
	const char *text = NULL;

	settle_group_lock(&cq->reader.member);
	/* Our own entries, like rxm's, carry a negated fabric error. */
	if (prov_errno < 0 && prov_errno > -FI_ERRNO_MAX)
		text = fi_strerror(-prov_errno);
	else if (!cq->stream.inner)
		text = describe_own_locked(cq, prov_errno);
	else if (inner_can_describe_locked(cq))
		text = fi_cq_strerror(cq->stream.inner, prov_errno, err_data,
				      NULL, 0);
	settle_group_unlock(&cq->reader.member);
	if (!text)
		text = "error reported by the transport";
	if (buf && len)
		snprintf(buf, len, "%s", text);
	return text;
}

static int cq_close(struct fid *fid)
{
	int ret = settle_reader_close(&settle_to_cq(fid)->reader);

	if (!ret)
		free(fid);
	return ret;
}

static int cq_control(struct fid *fid, int command, void *arg)
{
	return settle_waiter_control(&settle_to_cq(fid)->reader.waiter, command,
				     arg);
}

static struct fi_ops cq_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = cq_close,
	.bind = settle_no_bind,
	.control = cq_control,
	.ops_open = settle_no_ops_open,
};

struct settle_cq *settle_cq_from(struct fid *fid)
{
	return fid && fid->ops == &cq_fid_ops ? settle_to_cq(fid) : NULL;
}

static size_t entry_size(enum fi_cq_format format)
{
	switch (format) {
	case FI_CQ_FORMAT_UNSPEC:
	case FI_CQ_FORMAT_CONTEXT:
		return sizeof(struct fi_cq_entry);
	case FI_CQ_FORMAT_MSG:
		return sizeof(struct fi_cq_msg_entry);
	case FI_CQ_FORMAT_DATA:
		return sizeof(struct fi_cq_data_entry);
	case FI_CQ_FORMAT_TAGGED:
		return sizeof(struct fi_cq_tagged_entry);
	default:
		return 0;
	}
}

/* We need the flags and, for rxm's multi-receive, each slice's address. */
static enum fi_cq_format inner_format(const struct settle_quirks *quirks,
				      enum fi_cq_format format)
{
	enum fi_cq_format least =
		quirks->rxm ? FI_CQ_FORMAT_DATA : FI_CQ_FORMAT_MSG;

	return format > least ? format : least;
}

static int open_inner(struct settle_cq *cq, struct settle_domain *domain,
		      struct fi_cq_attr attr, void *context)
{
	size_t outer_size = entry_size(attr.format);
	int ret = settle_waiter_init(&cq->reader.waiter, &attr.wait_obj);

	if (ret)
		return ret;
	attr.format = inner_format(&domain->fabric->quirks, attr.format);
	settle_stream_init(&cq->stream, &domain->pool, entry_size(attr.format),
			   outer_size);
	if (!domain->rdm)
		ret = fi_cq_open(domain->inner, &attr, &cq->stream.inner,
				 context);
	if (ret)
		return ret;
	/* So that an operation can be reported when memory has run out. */
	if (!settle_backlog_reserve(&cq->stream.backlog, 1))
		ret = -FI_ENOMEM;
	else
		ret = settle_reader_open(&cq->reader, domain,
					 (struct fid *)cq->stream.inner);
	if (ret)
		settle_stream_destroy(&cq->stream);
	if (ret && cq->stream.inner)
		fi_close(&cq->stream.inner->fid);
	return ret;
}

int settle_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
		   struct fid_cq **fid, void *context)
{
	struct settle_cq *cq;
	int ret;

	if (!attr || !entry_size(attr->format)) {
		SETTLE_WARN(CQ, "unknown completion format\n");
		return -FI_EINVAL;
	}
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer completion queue");
	cq = settle_alloc_lines(sizeof(*cq));
	if (!cq)
		return -FI_ENOMEM;
	ret = open_inner(cq, settle_to_domain(domain), *attr, context);
	if (ret) {
		free(cq);
		return ret;
	}
	cq->reader.stream = &cq->stream;
	cq->locked = settle_to_domain(domain)->locked;
	cq->waits_for_threshold = attr->wait_cond == FI_CQ_COND_THRESHOLD;
	cq->fid.fid.fclass = FI_CLASS_CQ;
	cq->fid.fid.context = context;
	cq->fid.fid.ops = &cq_fid_ops;
	cq->ops.size = sizeof(cq->ops);
	cq->ops.strerror = cq_strerror;
	settle_cq_init_reads(cq);
	cq->fid.ops = &cq->ops;
	*fid = &cq->fid;
	return 0;
}
