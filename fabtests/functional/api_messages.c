/* SPDX-License-Identifier: BSD-2-Clause */
/* Every form of untagged and tagged send and receive. */
#include "api_forms.h"

struct family {
	uint64_t flag;
	ssize_t (*send)(struct request *request, enum form form);
	ssize_t (*recv)(struct request *request, enum form form);
};

static struct fi_msg untagged_msg(struct request *r)
{
	return (struct fi_msg){ .msg_iov = r->iov,
				.desc = r->desc,
				.iov_count = r->count,
				.addr = r->addr,
				.context = r->op,
				.data = FT_CQ_DATA };
}

static struct fi_msg_tagged tagged_msg(struct request *r)
{
	return (struct fi_msg_tagged){ .msg_iov = r->iov,
				       .desc = r->desc,
				       .iov_count = r->count,
				       .addr = r->addr,
				       .tag = FT_TAG,
				       .context = r->op,
				       .data = FT_CQ_DATA };
}

static ssize_t send_untagged(struct request *r, enum form form)
{
	const struct fi_msg msg = untagged_msg(r);

	switch (form) {
	case PLAIN:
		return fi_send(r->ep, r->data, r->size, r->desc[0], r->addr,
			       r->op);
	case VECTOR:
		return fi_sendv(r->ep, r->iov, r->desc, r->count, r->addr,
				r->op);
	case INJECT:
		return fi_inject(r->ep, r->data, r->size, r->addr);
	case DATA:
		return fi_senddata(r->ep, r->data, r->size, r->desc[0],
				   FT_CQ_DATA, r->addr, r->op);
	case INJECT_DATA:
		return fi_injectdata(r->ep, r->data, r->size, FT_CQ_DATA,
				     r->addr);
	default:
		return fi_sendmsg(r->ep, &msg, r->flags);
	}
}

static ssize_t send_tagged(struct request *r, enum form form)
{
	const struct fi_msg_tagged msg = tagged_msg(r);

	switch (form) {
	case PLAIN:
		return fi_tsend(r->ep, r->data, r->size, r->desc[0], r->addr,
				FT_TAG, r->op);
	case VECTOR:
		return fi_tsendv(r->ep, r->iov, r->desc, r->count, r->addr,
				 FT_TAG, r->op);
	case INJECT:
		return fi_tinject(r->ep, r->data, r->size, r->addr, FT_TAG);
	case DATA:
		return fi_tsenddata(r->ep, r->data, r->size, r->desc[0],
				    FT_CQ_DATA, r->addr, FT_TAG, r->op);
	case INJECT_DATA:
		return fi_tinjectdata(r->ep, r->data, r->size, FT_CQ_DATA,
				      r->addr, FT_TAG);
	default:
		return fi_tsendmsg(r->ep, &msg, r->flags);
	}
}

static ssize_t recv_untagged(struct request *r, enum form form)
{
	const struct fi_msg msg = untagged_msg(r);

	if (form == PLAIN)
		return fi_recv(r->ep, r->data, r->size, r->desc[0], r->addr,
			       r->op);
	if (form == VECTOR)
		return fi_recvv(r->ep, r->iov, r->desc, r->count, r->addr,
				r->op);
	return fi_recvmsg(r->ep, &msg, r->flags);
}

static ssize_t recv_tagged(struct request *r, enum form form)
{
	const struct fi_msg_tagged msg = tagged_msg(r);

	if (form == PLAIN)
		return fi_trecv(r->ep, r->data, r->size, r->desc[0], r->addr,
				FT_TAG, 0, r->op);
	if (form == VECTOR)
		return fi_trecvv(r->ep, r->iov, r->desc, r->count, r->addr,
				 FT_TAG, 0, r->op);
	return fi_trecvmsg(r->ep, &msg, r->flags);
}

static const struct family untagged = { FI_MSG, send_untagged, recv_untagged };
static const struct family tagged = { FI_TAGGED, send_tagged, recv_tagged };

static struct request post_recv(struct ft_ep *ep, const struct family *family,
				enum form form, size_t size)
{
	struct request recv = make_request(
		ep, form, ft_buf_open(ep->node, size), family->flag | FI_RECV);

	FT_POST(family->recv(&recv, form));
	return recv;
}

static struct request post_send(struct ft_ep *ep, const struct family *family,
				enum form form, size_t size)
{
	struct request send =
		make_request(ep, form, ft_filled_buf(ep, size, form),
			     family->flag | FI_SEND);

	FT_POST(family->send(&send, form));
	return send;
}

static void transfer(struct ft_pair pair, const struct family *family,
		     enum form form, size_t size)
{
	/* A datagram arrives behind its routing header. */
	size_t prefix = pair.b->node->info->ep_attr->msg_prefix_size;
	struct request recv =
		post_recv(pair.b, family, form % (MESSAGE + 1), prefix + size);
	struct request send = post_send(pair.a, family, form, size);
	const struct fi_cq_err_entry *result = &recv.op->result;

	finish_transmit(&send, form);
	ft_await(recv.op, 0);
	FT_EQ(result->len, prefix + size);
	FT_CHECK(ft_is_filled(recv.data + prefix, size, form));
	FT_EQ(!!(result->flags & FI_REMOTE_CQ_DATA), carries_data(form));
	if (carries_data(form))
		FT_EQ(result->data, FT_CQ_DATA);
}

/* Nothing will match these, so they are pending at the close. */
static void strand(struct ft_ep *ep, const struct family *family)
{
	for (enum form form = PLAIN; form <= MESSAGE; form++)
		post_recv(ep, family, form, FT_SMALL);
	if (ft_opts.type != FI_EP_RDM)
		return;
	for (enum form form = PLAIN; form < FORMS; form++)
		if (form <= MESSAGE || form == DATA || form == MESSAGE_DATA)
			post_send(ep, family, form, FT_LARGE);
}

static void run_forms(const struct family *family)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_ledger *ledger = &pair.a->node->ledger;
	size_t stranded;

	for (enum form form = PLAIN; form < FORMS; form++)
		transfer(pair, family, form, FT_SMALL);
	if (ft_opts.type != FI_EP_DGRAM)
		for (enum form form = PLAIN; form <= MESSAGE; form++)
			transfer(pair, family, form, FT_LARGE);
	strand(pair.a, family);
	stranded = ft_ledger_pending(ledger);
	ft_close_pair_counted(pair);
	FT_EQ(ft_ledger_count(ledger, FI_ECANCELED), stranded);
}

static void untagged_forms(void)
{
	run_forms(&untagged);
}

static void tagged_forms(void)
{
	run_forms(&tagged);
}

static const struct ft_case cases[] = {
	{ .name = "untagged", .run = untagged_forms },
	{ .name = "tagged", .run = tagged_forms, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
