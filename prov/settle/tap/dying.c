/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What rxm's posts do on a connection that is going down. New operations are
 * refused, so they wait for the next connection. Those under way are finished.
 */
#include "tap/state.h"

static ssize_t try_again(void)
{
	return -FI_EAGAIN;
}

/*
 * Ours may follow the device's last entries, never overtake them. Yet the post
 * must be taken: rxm crashes if a connection closes during another post that
 * has found work deferred on it.
 */
static ssize_t flush_locked(struct settle_conn *conn, void *context)
{
	struct settle_core_entry flush = {
		.entry = { .op_context = context, .flags = FI_MSG | FI_SEND },
		.err = FI_ECANCELED,
	};
	struct settle_relay *relay =
		conn->flushed ? &conn->tap->relay : &conn->late_flushes;

	if (!settle_relay_reserve(relay, 1))
		return -FI_EAGAIN;
	settle_relay_push(relay, &flush);
	return 0;
}

void settle_dying_release_locked(struct settle_conn *conn)
{
	const struct settle_core_entry *flush;

	while ((flush = settle_relay_read_error(&conn->late_flushes)) &&
	       settle_relay_reserve(&conn->tap->relay, 1))
		settle_relay_push(&conn->tap->relay, flush);
	free(conn->late_flushes.entries);
}

static ssize_t dying_send(struct fid_ep *ep, const void *buf,
			  size_t len settle_unused, void *desc settle_unused,
			  fi_addr_t dest settle_unused, void *context)
{
	struct settle_conn *conn = settle_conn_of(&ep->fid);
	const struct settle_rxm_header *header = buf;
	ssize_t ret;

	/* Without the lock: a probe of ours can make verbs send credits. */
	if (settle_rxm_starts_operation(header) ||
	    conn->state != SETTLE_CONN_PLAYING)
		return -FI_EAGAIN;
	settle_lock(&conn->tap->lock);
	conn->quiet_rounds = 0;
	/* An acknowledgement follows its reads' completions in any case. */
	if (header->type == SETTLE_RXM_READ_DONE)
		ret = settle_incoming_fake_locked(conn, context,
						  FI_MSG | FI_SEND);
	else
		ret = flush_locked(conn, context);
	settle_unlock(&conn->tap->lock);
	return ret;
}

static ssize_t dying_sendmsg(struct fid_ep *ep, const struct fi_msg *msg,
			     uint64_t flags settle_unused)
{
	return dying_send(ep, msg->msg_iov->iov_base, 0, NULL, 0, msg->context);
}

static ssize_t dying_inject(struct fid_ep *ep settle_unused, const void *buf,
			    size_t len settle_unused,
			    fi_addr_t dest settle_unused)
{
	return settle_rxm_starts_operation(buf) ? -FI_EAGAIN : 0;
}

static ssize_t dying_readv(struct fid_ep *ep, const struct iovec *iov,
			   void **desc settle_unused, size_t count,
			   fi_addr_t source settle_unused, uint64_t addr,
			   uint64_t key, void *context)
{
	struct settle_conn *conn = settle_conn_of(&ep->fid);
	ssize_t ret = -FI_EAGAIN;

	settle_lock(&conn->tap->lock);
	settle_incoming_reading_locked(conn, context, iov, count, addr, key);
	/*
	 * rxm only counts the reads of a message, so their order is free. Until
	 * both ends are flushed, it may still be asking for a new message's.
	 */
	if (conn->state == SETTLE_CONN_PLAYING &&
	    !settle_teardown_flushing(conn)) {
		conn->quiet_rounds = 0;
		ret = settle_incoming_fake_locked(conn, context,
						  FI_RMA | FI_READ);
	}
	settle_unlock(&conn->tap->lock);
	return ret;
}

static struct fi_ops_msg dying_msg_ops = {
	.size = sizeof(struct fi_ops_msg),
	.recv = settle_carrier_recv,
	.recvv = (void *)try_again,
	.recvmsg = (void *)try_again,
	.send = dying_send,
	.sendv = (void *)try_again,
	.sendmsg = dying_sendmsg,
	.inject = dying_inject,
	.senddata = (void *)try_again,
	.injectdata = (void *)try_again,
};

static struct fi_ops_rma dying_rma_ops = {
	.size = sizeof(struct fi_ops_rma),
	.read = (void *)try_again,
	.readv = dying_readv,
	.readmsg = (void *)try_again,
	.write = (void *)try_again,
	.writev = (void *)try_again,
	.writemsg = (void *)try_again,
	.inject = (void *)try_again,
	.writedata = (void *)try_again,
	.injectdata = (void *)try_again,
};

/* rxm 1.17 sends its eager tagged messages as tcp's own. */
static struct fi_ops_tagged dying_tagged_ops = {
	.size = sizeof(struct fi_ops_tagged),
	.recv = (void *)try_again,
	.recvv = (void *)try_again,
	.recvmsg = (void *)try_again,
	.send = (void *)try_again,
	.sendv = (void *)try_again,
	.sendmsg = (void *)try_again,
	.inject = (void *)try_again,
	.senddata = (void *)try_again,
	.injectdata = (void *)try_again,
};

void settle_dying_patch(struct fid_ep *ep)
{
	ep->msg = &dying_msg_ops;
	ep->rma = &dying_rma_ops;
	ep->tagged = &dying_tagged_ops;
}
