/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The one way down. Each call of the API describes itself as a request, and
 * calls settle_post or, if it has no fast case, settle_post_general.
 */
#ifndef SETTLE_TRANSFER_POST_H
#define SETTLE_TRANSFER_POST_H

#include "wrap/post.h"

/* `held` is a lock that the caller has taken for the endpoint, or NULL. */
ssize_t settle_post_general(struct settle_ep *ep,
			    struct settle_request *request,
			    struct settle_progress *held);

static inline size_t settle_iov_len(const struct iovec *iov, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++)
		len += iov[i].iov_len;
	return len;
}

/* It gets copies, so that the fast case can keep everything in registers. */
static settle_inline ssize_t settle_post_copy(struct settle_ep *ep,
					      const struct settle_request *from,
					      struct settle_progress *held)
{
	bool one = from->form == SETTLE_FORM_BUFFER;
	bool one_region = from->form != SETTLE_FORM_MSG && from->remote_count;
	struct fi_rma_iov region;
	struct iovec iov;
	void *desc;
	struct settle_request request;

	/* An initialiser would clear it first, which costs as much again. */
	request.kind = from->kind;
	request.form = from->form;
	request.inject = from->inject;
	request.flags = from->flags;
	request.context = from->context;
	request.addr = from->addr;
	request.iov = one ? &iov : from->iov;
	request.desc = one ? &desc : from->desc;
	request.count = from->count;
	request.len = from->len;
	request.tag = from->tag;
	request.ignore = from->ignore;
	request.data = from->data;
	request.remote = one_region ? &region : from->remote;
	request.remote_count = from->remote_count;
	request.atomic = NULL;
	request.operands = NULL;
	if (one) {
		iov = (struct iovec){ from->iov->iov_base, from->len };
		desc = *from->desc;
	}
	if (one_region)
		region = (struct fi_rma_iov){ from->remote->addr, from->len,
					      from->remote->key };
	return settle_post_general(ep, &request, held);
}

/* The fast case is a plain post on a wrapped endpoint whose lock is free. */
static settle_inline ssize_t settle_post(struct fid_ep *fid,
					 const struct settle_request *request)
{
	struct settle_ep *ep = settle_to_ep(fid);
	struct settle_progress *held = NULL;
	ssize_t ret;

	if (request->inject)
		return settle_post_copy(ep, request, NULL);
	if (!ep->locked) {
		if (settle_likely(settle_wrap_is_fast(ep, request)))
			return settle_wrap_post_fast(ep, request);
	} else if ((held = settle_progress_trylock(&ep->member)) &&
		   held == settle_progress_of(&ep->member) &&
		   settle_wrap_is_fast(ep, request)) {
		ret = settle_wrap_post_fast(ep, request);
		settle_progress_unlock(&ep->member);
		return ret;
	}
	return settle_post_copy(ep, request, held);
}

/* These two add the buffers to the request, and post it. */
static settle_inline ssize_t settle_post_buffer(struct fid_ep *fid,
						const void *buf, size_t len,
						void *desc,
						struct settle_request *request)
{
	const struct iovec iov = { (void *)buf, len };
	ssize_t ret;

	request->form = SETTLE_FORM_BUFFER;
	request->iov = &iov;
	request->desc = &desc;
	request->count = 1;
	request->len = len;
	ret = settle_post(fid, request);
	request->iov = NULL;
	request->desc = NULL;
	return ret;
}

static settle_inline ssize_t settle_post_vector(struct fid_ep *fid,
						const struct iovec *iov,
						void **desc, size_t count,
						struct settle_request *request)
{
	if (request->form != SETTLE_FORM_MSG)
		request->form = SETTLE_FORM_VECTOR;
	request->iov = iov;
	request->desc = desc;
	request->count = count;
	request->len = settle_iov_len(iov, count);
	return settle_post(fid, request);
}

#endif
