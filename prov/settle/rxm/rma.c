/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/rma.h"

#include "rxm/send.h"

#define CORE_FLAGS                                                         \
	(FI_REMOTE_CQ_DATA | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE | \
	 FI_COMMIT_COMPLETE | FI_FENCE)

static void use_copy(struct settle_work *work,
		     const struct settle_request *request,
		     struct settle_vector *local)
{
	settle_gather(work->packet, request->iov, request->count, 0,
		      request->len);
	settle_vector_init(local, &(struct iovec){ work->packet, request->len },
			   &work->desc, 1, request->len);
}

static int use_buffers(struct settle_work *work,
		       const struct settle_request *request,
		       struct settle_vector *local)
{
	int ret;

	settle_vector_init(local, request->iov, request->desc, request->count,
			   request->len);
	ret = settle_vector_open_keys(
		local, &work->conn->rxm->rdm.domain->keys,
		request->kind == SETTLE_READ ? FI_READ : FI_WRITE, work->keys);
	if (ret)
		return ret;
	work->direct = true;
	work->key_count = (uint8_t)local->count;
	for (size_t i = 0; i < local->count; i++)
		local->desc[i] = work->keys[i].desc;
	return 0;
}

ssize_t settle_rma_post(struct settle_rxm_conn *conn,
			const struct settle_request *request)
{
	struct settle_work *work = settle_send_take_work(conn, request);
	bool reads = request->kind == SETTLE_READ;
	uint64_t flags = request->flags & CORE_FLAGS;
	struct settle_vector local = { 0 };
	struct fi_msg_rma msg = { .msg_iov = local.iov,
				  .desc = local.desc,
				  .rma_iov = request->remote,
				  .rma_iov_count = request->remote_count,
				  .data = request->data };
	ssize_t ret = 0;

	if (!work)
		return -FI_EAGAIN;
	if (!reads && (request->inject || request->flags & FI_INJECT))
		use_copy(work, request, &local);
	else
		ret = use_buffers(work, request, &local);
	msg.iov_count = local.count;
	work->size = request->len;
	if (!ret)
		ret = settle_rxm_rma(conn, work, reads, msg,
				     reads ? flags & ~FI_REMOTE_CQ_DATA :
					     flags);
	if (ret)
		settle_rxm_release_work(conn, work);
	else
		settle_send_accept_work(work, request);
	return ret;
}
