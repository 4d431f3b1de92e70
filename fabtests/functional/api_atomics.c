/* SPDX-License-Identifier: BSD-2-Clause */
/* Every form of plain, fetching and comparing atomic, on one 64-bit word. */
#include "api_forms.h"

enum kind {
	STORE,
	FETCH_ADD,
	SWAP
};

struct words {
	uint64_t operand;
	uint64_t compare;
	uint64_t result;
};

static ssize_t post_msg(struct request *r, enum kind kind)
{
	static const enum fi_op ops[] = { FI_ATOMIC_WRITE, FI_SUM, FI_CSWAP };
	struct words *words = (void *)r->data;
	struct fi_ioc operand = { &words->operand, 1 };
	struct fi_ioc compare = { &words->compare, 1 };
	struct fi_ioc result = { &words->result, 1 };
	const struct fi_rma_ioc target = { r->remote.addr, 1, r->remote.key };
	const struct fi_msg_atomic msg = { .msg_iov = &operand,
					   .desc = r->desc,
					   .iov_count = 1,
					   .addr = r->addr,
					   .rma_iov = &target,
					   .rma_iov_count = 1,
					   .datatype = FI_UINT64,
					   .op = ops[kind],
					   .context = r->op };

	if (kind == STORE)
		return fi_atomicmsg(r->ep, &msg, r->flags);
	if (kind == FETCH_ADD)
		return fi_fetch_atomicmsg(r->ep, &msg, &result, r->desc, 1,
					  r->flags);
	return fi_compare_atomicmsg(r->ep, &msg, &compare, r->desc, 1, &result,
				    r->desc, 1, r->flags);
}

static ssize_t post_vector(struct request *r, enum kind kind)
{
	uint64_t at = r->remote.addr, key = r->remote.key;
	struct words *words = (void *)r->data;
	struct fi_ioc ioc[] = { { &words->operand, 1 },
				{ &words->compare, 1 },
				{ &words->result, 1 } };

	if (kind == STORE)
		return fi_atomicv(r->ep, ioc, r->desc, 1, r->addr, at, key,
				  FI_UINT64, FI_ATOMIC_WRITE, r->op);
	if (kind == FETCH_ADD)
		return fi_fetch_atomicv(r->ep, ioc, r->desc, 1, &ioc[2],
					r->desc, 1, r->addr, at, key, FI_UINT64,
					FI_SUM, r->op);
	return fi_compare_atomicv(r->ep, ioc, r->desc, 1, &ioc[1], r->desc, 1,
				  &ioc[2], r->desc, 1, r->addr, at, key,
				  FI_UINT64, FI_CSWAP, r->op);
}

static ssize_t post(struct request *r, enum kind kind, enum form form)
{
	uint64_t at = r->remote.addr, key = r->remote.key;
	struct words *words = (void *)r->data;
	void *desc = r->desc[0];

	if (form == VECTOR)
		return post_vector(r, kind);
	if (form == INJECT)
		return fi_inject_atomic(r->ep, &words->operand, 1, r->addr, at,
					key, FI_UINT64, FI_ATOMIC_WRITE);
	if (form != PLAIN)
		return post_msg(r, kind);
	if (kind == STORE)
		return fi_atomic(r->ep, &words->operand, 1, desc, r->addr, at,
				 key, FI_UINT64, FI_ATOMIC_WRITE, r->op);
	if (kind == FETCH_ADD)
		return fi_fetch_atomic(r->ep, &words->operand, 1, desc,
				       &words->result, desc, r->addr, at, key,
				       FI_UINT64, FI_SUM, r->op);
	return fi_compare_atomic(r->ep, &words->operand, 1, desc,
				 &words->compare, desc, &words->result, desc,
				 r->addr, at, key, FI_UINT64, FI_CSWAP, r->op);
}

static struct request start(struct ft_ep *ep, const struct ft_buf *target,
			    enum kind kind, enum form form)
{
	uint64_t flags = FI_ATOMIC | (kind == STORE ? FI_WRITE : FI_READ);
	uint64_t current = *(uint64_t *)target->data;
	struct ft_buf *buf = ft_buf_open(ep->node, sizeof(struct words));
	/* Verbs labels a completion by the work request that it used. */
	struct request request = make_request(
		ep, form, buf, ft_opts.type == FI_EP_RDM ? flags : 0);

	*(struct words *)buf->data =
		(struct words){ .operand = current + 7, .compare = current };
	request.remote = target->remote;
	FT_POST(post(&request, kind, form));
	return request;
}

static void apply(struct ft_ep *ep, const struct ft_buf *target, enum kind kind,
		  enum form form)
{
	volatile uint64_t *word = (uint64_t *)target->data;
	uint64_t before = *word;
	uint64_t after = before + 7 + (kind == FETCH_ADD ? before : 0);
	struct request request = start(ep, target, kind, form);

	if (kind == STORE) {
		finish_transmit(&request, form);
	} else {
		ft_await(request.op, 0);
		FT_EQ(((struct words *)request.data)->result, before);
		/*
		 * Before 2.2, verbs takes an operand's address for its value.
		 */
		if (ft_opts.type == FI_EP_MSG &&
		    fi_version() < FI_VERSION(2, 2))
			return;
	}
	FT_UNTIL(*word == after);
}

static void check_queries(struct ft_ep *ep)
{
	struct fi_atomic_attr attr = { 0 };
	size_t counts[3] = { 0 };

	FT_OK(fi_atomicvalid(ep->ep, FI_UINT64, FI_ATOMIC_WRITE, &counts[0]));
	FT_OK(fi_fetch_atomicvalid(ep->ep, FI_UINT64, FI_SUM, &counts[1]));
	FT_OK(fi_compare_atomicvalid(ep->ep, FI_UINT64, FI_CSWAP, &counts[2]));
	FT_CHECK(counts[0] && counts[1] && counts[2]);
	FT_OK(fi_query_atomic(ep->node->domain, FI_UINT64, FI_SUM, &attr,
			      FI_FETCH_ATOMIC));
	FT_EQ(attr.size, sizeof(uint64_t));
}

static void every_form(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_ATOMIC };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_buf *target = ft_buf_open(pair.b->node, sizeof(uint64_t));
	/* Verbs itself has no fi_inject_atomic. */
	enum form last = ft_opts.type == FI_EP_RDM ? INJECT : INJECT_FLAG;

	check_queries(pair.a);
	for (enum form form = PLAIN; form <= last; form++)
		apply(pair.a, target, STORE, form);
	for (enum kind kind = FETCH_ADD; kind <= SWAP; kind++)
		for (enum form form = PLAIN; form <= MESSAGE; form++)
			apply(pair.a, target, kind, form);

	/* RDM atomics are done in software, so an idle target answers none. */
	pair.b->node->paused = true;
	for (enum kind kind = STORE; kind <= SWAP; kind++)
		for (enum form form = PLAIN; form <= MESSAGE; form++)
			start(pair.a, target, kind, form);
	ft_close_counted(pair.a);
	if (ft_opts.type == FI_EP_RDM)
		FT_EQ(ft_ledger_count(&pair.a->node->ledger, FI_ECANCELED), 9);
}

/* It has no operand, so the result says how many elements to read. */
static void read_vector(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_ATOMIC };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_buf *target = ft_filled_buf(pair.b, FT_SMALL, 6);
	struct ft_buf *in = ft_buf_open(pair.a->node, FT_SMALL);
	struct fi_ioc result = { in->data, FT_SMALL / sizeof(uint64_t) };
	struct ft_op *op =
		ft_expect(&pair.a->node->ledger, FI_ATOMIC | FI_READ, 0);

	FT_POST(fi_fetch_atomicv(pair.a->ep, NULL, NULL, 0, &result, &in->desc,
				 1, pair.a->dest, target->remote.addr,
				 target->remote.key, FI_UINT64, FI_ATOMIC_READ,
				 op));
	ft_await(op, 0);
	FT_CHECK(ft_is_filled(in->data, FT_SMALL, 6));
	ft_close_pair_counted(pair);
}

static const struct ft_case cases[] = {
	{ .name = "every_form", .run = every_form, .types = FT_RELIABLE },
	{ .name = "read_vector", .run = read_vector, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
