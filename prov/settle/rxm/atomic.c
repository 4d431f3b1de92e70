/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/atomic.h"

#include <arpa/inet.h>

#include "base/datatype.h"
#include "base/log.h"
#include "rxm/send.h"

/* Far beyond any transmit queue: such a peer is not reading its replies. */
#define MOST_REPLIES 65536

static uint64_t query_flags(enum settle_wire_op op)
{
	if (op == SETTLE_WIRE_COMPARE)
		return FI_COMPARE_ATOMIC;
	return op == SETTLE_WIRE_FETCH ? FI_FETCH_ATOMIC : 0;
}

static enum settle_wire_op wire_op(const struct settle_operands *operands)
{
	if (operands->compares)
		return SETTLE_WIRE_COMPARE;
	return operands->fetches ? SETTLE_WIRE_FETCH : SETTLE_WIRE_ATOMIC;
}

static size_t elements(const struct fi_ioc *ioc, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += settle_min(ioc[i].count, (size_t)UINT32_MAX);
	return total;
}

static size_t target_elements(const struct fi_rma_ioc *targets, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += settle_min(targets[i].count, (size_t)UINT32_MAX);
	return total;
}

static const char *flaw_of(const struct settle_request *request, size_t most)
{
	const struct fi_msg_atomic *msg = request->atomic;
	const struct settle_operands *with = request->operands;
	size_t count;

	if (request->flags & FI_REMOTE_CQ_DATA)
		return "cannot carry remote CQ data";
	if (msg->iov_count > SETTLE_IOV_LIMIT ||
	    msg->rma_iov_count > SETTLE_IOV_LIMIT ||
	    with->compare_count > SETTLE_IOV_LIMIT ||
	    with->result_count > SETTLE_IOV_LIMIT)
		return "has more than four buffers";
	count = target_elements(msg->rma_iov, msg->rma_iov_count);
	if (count > most)
		return "has more elements than fi_query_atomic allows";
	if ((msg->op != FI_ATOMIC_READ &&
	     elements(msg->msg_iov, msg->iov_count) != count) ||
	    (with->compares &&
	     elements(with->compare, with->compare_count) != count) ||
	    (with->fetches &&
	     elements(with->result, with->result_count) != count))
		return "has buffers of different lengths";
	return NULL;
}

int settle_atomic_check(const struct settle_rdm *rdm,
			const struct settle_request *request)
{
	struct fi_atomic_attr attr;
	const char *flaw = "of this type and operation is not supported";
	int ret = settle_rdm_query_atomic(
		rdm->domain, request->atomic->datatype, request->atomic->op,
		&attr, query_flags(wire_op(request->operands)));

	if (!ret)
		flaw = flaw_of(request, attr.count);
	if (!flaw)
		return 0;
	SETTLE_WARN(EP_DATA, "an atomic %s\n", flaw);
	return ret ? ret : -FI_EINVAL;
}

static void to_vector(struct settle_vector *vector, const struct fi_ioc *ioc,
		      size_t count, size_t size)
{
	struct iovec iov[SETTLE_IOV_LIMIT];

	for (size_t i = 0; i < count; i++)
		iov[i] = (struct iovec){ ioc[i].addr, ioc[i].count * size };
	settle_vector_init(vector, iov, NULL, count, SIZE_MAX);
}

static size_t pack(char *to, const struct fi_ioc *ioc, size_t count,
		   size_t size)
{
	struct settle_vector vector;

	to_vector(&vector, ioc, count, size);
	settle_gather(to, vector.iov, vector.count, 0, vector.len);
	return vector.len;
}

static void fill_request(struct settle_header *header,
			 const struct settle_request *request)
{
	const struct fi_msg_atomic *msg = request->atomic;
	const struct settle_operands *with = request->operands;
	struct settle_atomic_request *body = settle_payload(header);
	size_t size = settle_datatype_size(msg->datatype);
	size_t len = sizeof(*body);

	memset(body, 0, sizeof(*body));
	for (size_t i = 0; i < msg->rma_iov_count; i++)
		body->targets[i] = msg->rma_iov[i];
	if (msg->op != FI_ATOMIC_READ)
		len += pack((char *)body + len, msg->msg_iov, msg->iov_count,
			    size);
	len += pack((char *)body + len, with->compare, with->compare_count,
		    size);
	header->op = (uint8_t)wire_op(with);
	header->size = len;
	header->atomic.datatype = (uint8_t)msg->datatype;
	header->atomic.op = (uint8_t)msg->op;
	header->atomic.count = (uint8_t)msg->rma_iov_count;
}

ssize_t settle_atomic_post(struct settle_rxm_conn *conn,
			   const struct settle_request *request)
{
	struct settle_send *send =
		settle_send_create(conn, SETTLE_PACKET_ATOMIC);
	struct settle_work *work;

	if (!send)
		return -FI_EAGAIN;
	work = settle_rxm_take_work(conn, request->inject ?
						  SETTLE_WORK_INJECT :
						  SETTLE_WORK_CONTROL);
	if (work) {
		/* It is counted when the reply comes. */
		work->kind = SETTLE_KINDS;
		*work->packet = send->header;
		fill_request(work->packet, request);
	}
	if (!work ||
	    !settle_rxm_posted(
		    conn, work,
		    settle_rxm_send(conn, work, work->packet->size, 0))) {
		settle_send_destroy(send, false);
		return -FI_EAGAIN;
	}
	to_vector(&send->vector, request->operands->result,
		  request->operands->result_count,
		  settle_datatype_size(request->atomic->datatype));
	settle_send_await_reply(send);
	settle_send_accept(send, request);
	return 0;
}

static uint64_t access_for(const struct settle_header *header)
{
	if (header->op == SETTLE_WIRE_ATOMIC)
		return FI_REMOTE_WRITE;
	return header->atomic.op == FI_ATOMIC_READ ?
		       FI_REMOTE_READ :
		       FI_REMOTE_READ | FI_REMOTE_WRITE;
}

/* Nothing changes unless every target is allowed. */
static int apply_locked(struct settle_keys *keys,
			const struct settle_header *header, size_t total,
			char *results)
{
	const struct settle_atomic_request *request = settle_payload(header);
	size_t size = settle_datatype_size(header->atomic.datatype);
	const char *operands = (const char *)(request + 1);
	bool has_operands = header->atomic.op != FI_ATOMIC_READ;
	bool compares = header->op == SETTLE_WIRE_COMPARE;
	int count = header->atomic.count;
	char *targets[SETTLE_IOV_LIMIT];
	size_t at = 0;

	for (int i = 0; i < count; i++) {
		const struct fi_rma_ioc *ioc = &request->targets[i];

		targets[i] = settle_region_resolve_locked(
			keys, ioc->key, ioc->addr, ioc->count * size,
			access_for(header));
		if (!targets[i])
			return -FI_EACCES;
	}
	for (int i = 0; i < count; i++) {
		for (size_t j = 0; j < request->targets[i].count; j++) {
			settle_datatype_apply(
				header->atomic.datatype, header->atomic.op,
				targets[i] + j * size,
				has_operands ? operands + at : NULL,
				compares ? operands + total + at : NULL,
				results + at);
			at += size;
		}
	}
	return 0;
}

/* Returns the size of the results, or an error. */
static ssize_t execute(struct settle_rxm *rxm,
		       const struct settle_header *header, char *results)
{
	const struct settle_atomic_request *request = settle_payload(header);
	struct settle_keys *keys = &rxm->rdm.domain->keys;
	size_t total = target_elements(request->targets, header->atomic.count) *
		       settle_datatype_size(header->atomic.datatype);
	bool fetches = header->op != SETTLE_WIRE_ATOMIC;
	int ret;

	if (!settle_datatype_supports(header->atomic.datatype,
				      header->atomic.op,
				      query_flags(header->op)))
		return -FI_EOPNOTSUPP;
	/* A request for a receipt. */
	if (!header->atomic.count)
		return 0;
	if (total >
	    rxm->rdm.config->eager_limit - sizeof(struct settle_atomic_reply))
		return -FI_EMSGSIZE;
	if (!rxm->rdm.domain->atomics)
		return -FI_EACCES;
	settle_lock(&keys->lock);
	ret = apply_locked(keys, header, total, results);
	settle_unlock(&keys->lock);
	if (ret)
		return ret;
	settle_counter_add(
		rxm->rdm.ep.track.counters[fetches ? SETTLE_COUNT_REMOTE_READ :
						     SETTLE_COUNT_REMOTE_WRITE],
		0);
	return fetches ? (ssize_t)total : 0;
}

bool settle_atomic_on_request(struct settle_rxm_conn *conn,
			      const struct settle_header *header)
{
	struct settle_atomic_reply *reply;
	struct settle_work *work;
	ssize_t result;

	if (conn->transmits + conn->kept.count >
	    conn->rxm->rdm.tx_size + MOST_REPLIES) {
		settle_conn_protocol_error(
			&conn->base, "it does not read its atomic replies");
		return true;
	}
	/* A close lets injects leave. */
	work = settle_rxm_take_work(conn, conn->rxm->rdm.closing ?
						  SETTLE_WORK_INJECT :
						  SETTLE_WORK_CONTROL);
	if (!work)
		return false;
	work->kind = SETTLE_KINDS;
	reply = settle_payload(work->packet);
	result = execute(conn->rxm, header, (char *)(reply + 1));
	if (result < 0)
		SETTLE_WARN(EP_DATA, "refused a peer's atomic: %s\n",
			    fi_strerror((int)-result));
	reply->status = htonl(result < 0 ? (uint32_t)result : 0);
	reply->result_size = htonl(result < 0 ? 0 : (uint32_t)result);

	settle_header_init(work->packet, SETTLE_PACKET_ATOMIC_REPLY,
			   header->msg_id);
	work->packet->op = header->op;
	work->packet->size = sizeof(*reply) + ntohl(reply->result_size);
	work->packet->atomic.datatype = header->atomic.datatype;
	work->packet->atomic.op = header->atomic.op;
	settle_rxm_queue_packet(conn, work);
	return true;
}

/* The peer may not claim that we cancelled it, or that it was lost. */
static int error_of(const struct settle_atomic_reply *reply)
{
	uint32_t err = -ntohl(reply->status);

	if (!err || err == FI_EACCES || err == FI_EOPNOTSUPP ||
	    err == FI_EMSGSIZE)
		return (int)err;
	return FI_EIO;
}

void settle_atomic_on_reply(struct settle_rxm_conn *conn,
			    const struct settle_header *header)
{
	const struct settle_atomic_reply *reply = settle_payload(header);
	struct settle_send *send =
		settle_send_answered(conn, header, SETTLE_SEND_ASKED);
	int err = error_of(reply);

	if (!send)
		return;
	if (send->header.type != SETTLE_PACKET_ATOMIC) {
		err = 0;
	} else if (!err && ntohl(reply->result_size) != send->vector.len) {
		settle_conn_protocol_error(
			&conn->base, "an atomic's result has the wrong size");
		return;
	} else if (!err && send->op) {
		settle_scatter(send->vector.iov, send->vector.count, 0,
			       reply + 1, send->vector.len);
	}
	settle_send_finish(send, err);
}
