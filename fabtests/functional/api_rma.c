/* SPDX-License-Identifier: BSD-2-Clause */
/* Every form of RMA read and write. */
#include "api_forms.h"

static const struct ft_config config = { .caps = FI_MSG | FI_RMA };

static ssize_t post_rma_msg(struct request *r, bool write)
{
	const struct fi_rma_iov target = { r->remote.addr, r->size,
					   r->remote.key };
	const struct fi_msg_rma msg = { .msg_iov = r->iov,
					.desc = r->desc,
					.iov_count = r->count,
					.addr = r->addr,
					.rma_iov = &target,
					.rma_iov_count = 1,
					.context = r->op,
					.data = FT_CQ_DATA };

	return write ? fi_writemsg(r->ep, &msg, r->flags) :
		       fi_readmsg(r->ep, &msg, r->flags);
}

static ssize_t post_write(struct request *r, enum form form)
{
	uint64_t at = r->remote.addr, key = r->remote.key;

	switch (form) {
	case PLAIN:
		return fi_write(r->ep, r->data, r->size, r->desc[0], r->addr,
				at, key, r->op);
	case VECTOR:
		return fi_writev(r->ep, r->iov, r->desc, r->count, r->addr, at,
				 key, r->op);
	case INJECT:
		return fi_inject_write(r->ep, r->data, r->size, r->addr, at,
				       key);
	case DATA:
		return fi_writedata(r->ep, r->data, r->size, r->desc[0],
				    FT_CQ_DATA, r->addr, at, key, r->op);
	case INJECT_DATA:
		return fi_inject_writedata(r->ep, r->data, r->size, FT_CQ_DATA,
					   r->addr, at, key);
	default:
		return post_rma_msg(r, true);
	}
}

static ssize_t post_read(struct request *r, enum form form)
{
	if (form == PLAIN)
		return fi_read(r->ep, r->data, r->size, r->desc[0], r->addr,
			       r->remote.addr, r->remote.key, r->op);
	if (form == VECTOR)
		return fi_readv(r->ep, r->iov, r->desc, r->count, r->addr,
				r->remote.addr, r->remote.key, r->op);
	return post_rma_msg(r, false);
}

/* Verbs spends a posted receive on CQ data; the others use no context. */
static struct ft_op *expect_cq_data(struct ft_ep *ep)
{
	struct ft_op *op;

	if (ep->node->info->mode & FI_RX_CQ_DATA) {
		op = ft_recv_small(ep);
		op->flags = FI_REMOTE_CQ_DATA;
	} else {
		op = ft_expect(&ep->node->ledger,
			       FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA, 0);
		op->context = NULL;
	}
	return op;
}

static void write_once(struct ft_pair pair, enum form form)
{
	struct ft_buf *target = ft_buf_open(pair.b->node, FT_SMALL);
	struct ft_op *notice =
		carries_data(form) ? expect_cq_data(pair.b) : NULL;
	struct request write = make_request(
		pair.a, form, ft_filled_buf(pair.a, FT_SMALL, form),
		FI_RMA | FI_WRITE);

	write.remote = target->remote;
	FT_POST(post_write(&write, form));
	finish_transmit(&write, form);
	FT_UNTIL(ft_is_filled(target->data, FT_SMALL, form));
	if (notice) {
		ft_await(notice, 0);
		FT_EQ(notice->result.data, FT_CQ_DATA);
	}
}

static struct request start_read(struct ft_pair pair, enum form form)
{
	struct request read =
		make_request(pair.a, form, ft_buf_open(pair.a->node, FT_SMALL),
			     FI_RMA | FI_READ);

	read.remote = ft_filled_buf(pair.b, FT_SMALL, form)->remote;
	FT_POST(post_read(&read, form));
	return read;
}

static void every_form(void)
{
	struct ft_pair pair = ft_pair_open(&config);

	for (enum form form = PLAIN; form < FORMS; form++)
		write_once(pair, form);
	for (enum form form = PLAIN; form <= MESSAGE; form++) {
		struct request read = start_read(pair, form);

		ft_await(read.op, 0);
		FT_CHECK(ft_is_filled(read.data, FT_SMALL, form));
	}

	/* Over tcp, a target that makes no progress leaves these pending. */
	pair.b->node->paused = true;
	for (enum form form = PLAIN; form <= MESSAGE; form++)
		start_read(pair, form);
	ft_close_pair_counted(pair);
}

static const struct ft_case cases[] = {
	{ .name = "every_form", .run = every_form, .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
