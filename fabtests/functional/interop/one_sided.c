/* SPDX-License-Identifier: BSD-2-Clause */
/* RMA and atomics between the two processes. */
#include "exchange.h"

/* More than a connection has receives: on verbs each of these takes one. */
#define WRITE_BURST 400

static const struct style writes[] = {
	{ PLAIN, 0 },
	{ PLAIN, FI_REMOTE_CQ_DATA },
	{ VECTOR, 0 },
	{ INJECT, 0 },
	{ INJECT, FI_REMOTE_CQ_DATA },
	{ MESSAGE, FI_INJECT },
	{ MESSAGE, FI_DELIVERY_COMPLETE },
	{ MESSAGE, FI_REMOTE_CQ_DATA },
};

static const struct style reads[] = { { PLAIN, 0 },
				      { VECTOR, 0 },
				      { MESSAGE, 0 } };

static struct ft_op *expect_data(struct party *party)
{
	struct ft_op *op = ft_expect(&party->node->ledger,
				     FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA, 0);

	op->context = NULL;
	return op;
}

static void initiate(struct party *party, struct call *call)
{
	struct ft_op *op;

	if (call->verb == WRITE)
		span_fill(&call->span, party->seed);
	else
		span_blank(&call->span);
	ft_peer_barrier(party->other);
	op = party_post(party, call);
	if (op)
		ft_await(op, 0);
	if (call->verb == READ)
		FT_CHECK(span_holds(&call->span, call->span.size, party->seed));
	party_flush(party, party->turn);
}

static void be_target(struct party *party, const struct call *call)
{
	const struct span span = { party->buf->data, call->span.size,
				   call->remote_pieces };
	struct ft_op *op =
		call->flags & FI_REMOTE_CQ_DATA ? expect_data(party) : NULL;

	if (call->verb == READ)
		span_fill(&span, party->seed);
	else
		span_blank(&span);
	ft_peer_barrier(party->other);
	party_flush(party, !party->turn);
	if (op) {
		ft_await(op, 0);
		FT_EQ(op->result.data, call->data);
	}
	FT_CHECK(span_holds(&span, span.size, party->seed));
}

static void transfer(struct party *party, enum verb verb,
		     const struct style *style, size_t size)
{
	size_t limit = party->node->info->tx_attr->rma_iov_limit;

	for (int initiator = 0; initiator < 2; initiator++) {
		struct call call = { .verb = verb, .remote = party->remote };

		if (!party_describe(party, &call, style, size))
			return;
		call.remote_pieces =
			call.form == MESSAGE ? 1 + party->seed / 3 % limit : 1;
		if (party->turn == initiator)
			initiate(party, &call);
		else
			be_target(party, &call);
	}
}

static void write_burst(struct party *party, int initiator)
{
	struct ft_op *first =
		&party->node->ledger.ops[party->node->ledger.posted];
	struct call call = { .verb = WRITE,
			     .flags = FI_REMOTE_CQ_DATA,
			     .span = { party->buf->data, 8, 1 },
			     .remote = party->remote };
	bool initiates = party->turn == initiator;

	for (int i = 0; !initiates && i < WRITE_BURST; i++)
		expect_data(party);
	ft_peer_barrier(party->other);
	for (; initiates && call.data < WRITE_BURST; call.data++)
		party_post(party, &call);
	for (int i = 0; i < WRITE_BURST; i++) {
		ft_await(&first[i], 0);
		if (!initiates)
			FT_EQ(first[i].result.data, i);
	}
	party_flush(party, initiator);
}

void script_rma(struct party *party)
{
	const size_t *sizes;
	size_t count = party_sizes(party, &sizes);

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < FT_COUNT(writes); j++)
			transfer(party, WRITE, &writes[j], sizes[i]);
		for (size_t j = 0; j < FT_COUNT(reads); j++)
			transfer(party, READ, &reads[j], sizes[i]);
	}
	write_burst(party, 0);
	write_burst(party, 1);
}

enum atomic_call {
	ADD,
	INJECT_ADD,
	SCATTERED_ADD,
	FETCH_ADD,
	FETCH,
	SWAP_IF_EQUAL,
	ATOMIC_CALLS
};

/* Lies at the start of each side's buffer. */
struct arrays {
	uint64_t target[1 << 14];
	uint64_t operand[1 << 14];
	uint64_t compare[1 << 14];
	uint64_t result[1 << 14];
};

static size_t most_elements(const struct party *party, enum atomic_call which)
{
	struct fid_ep *ep = party->ep->ep;
	size_t count = 0;

	if (which == SWAP_IF_EQUAL)
		FT_OK(fi_compare_atomicvalid(ep, FI_UINT64, FI_CSWAP, &count));
	else if (which >= FETCH_ADD)
		FT_OK(fi_fetch_atomicvalid(ep, FI_UINT64, FI_SUM, &count));
	else
		FT_OK(fi_atomicvalid(ep, FI_UINT64, FI_SUM, &count));
	return which == INJECT_ADD ? 4 : count;
}

static ssize_t add_scattered(const struct party *party, size_t count,
			     void *context)
{
	struct arrays *a = (struct arrays *)party->buf->data;
	const struct ft_remote *at = &party->remote;
	size_t cut = count / 2, remote_cut = count / 3;
	struct fi_ioc local[] = { { a->operand, count - cut },
				  { a->operand + count - cut, cut } };
	struct fi_rma_ioc remote[] = {
		{ at->addr, count - remote_cut, at->key },
		{ at->addr + 8 * (count - remote_cut), remote_cut, at->key }
	};
	void *desc[] = { party->buf->desc, party->buf->desc };
	const struct fi_msg_atomic msg = { local,	desc,
					   cut ? 2 : 1, party->ep->dest,
					   remote,	remote_cut ? 2 : 1,
					   FI_UINT64,	FI_SUM,
					   context,	0 };

	return fi_atomicmsg(party->ep->ep, &msg, FI_DELIVERY_COMPLETE);
}

static ssize_t post_atomic(const struct party *party, enum atomic_call which,
			   size_t count, void *context)
{
	uint64_t at = party->remote.addr, key = party->remote.key;
	struct arrays *a = (struct arrays *)party->buf->data;
	struct fid_ep *ep = party->ep->ep;
	fi_addr_t dest = party->ep->dest;
	void *desc = party->buf->desc;

	switch (which) {
	case ADD:
		return fi_atomic(ep, a->operand, count, desc, dest, at, key,
				 FI_UINT64, FI_SUM, context);
	case INJECT_ADD:
		return fi_inject_atomic(ep, a->operand, count, dest, at, key,
					FI_UINT64, FI_SUM);
	case SCATTERED_ADD:
		return add_scattered(party, count, context);
	case SWAP_IF_EQUAL:
		return fi_compare_atomic(ep, a->operand, count, desc,
					 a->compare, desc, a->result, desc,
					 dest, at, key, FI_UINT64, FI_CSWAP,
					 context);
	default:
		return fi_fetch_atomic(ep, a->operand, count, desc, a->result,
				       desc, dest, at, key, FI_UINT64,
				       which == FETCH ? FI_ATOMIC_READ : FI_SUM,
				       context);
	}
}

static uint64_t before(const struct party *party, size_t i)
{
	return (i + party->seed) * 0x9e3779b97f4a7c15;
}

static uint64_t after(const struct party *party, enum atomic_call which,
		      size_t i)
{
	if (which == SWAP_IF_EQUAL)
		return i % 2 ? before(party, i) : i + 1;
	return before(party, i) + (which == FETCH ? 0 : i + 1);
}

static void apply(struct party *party, enum atomic_call which, size_t count,
		  int initiator)
{
	struct arrays *a = (struct arrays *)party->buf->data;
	bool initiates = party->turn == initiator, fetches = which >= FETCH_ADD;
	struct ft_op *op = NULL;

	party->seed++;
	FT_CHECK(count < FT_COUNT(a->target));
	for (size_t i = 0; i <= count; i++) {
		a->target[i] = before(party, i);
		a->operand[i] = i + 1;
		a->compare[i] = before(party, i) + i % 2;
		a->result[i] = 0;
	}
	ft_peer_barrier(party->other);
	if (initiates && which != INJECT_ADD)
		op = ft_expect(&party->node->ledger,
			       FI_ATOMIC | (fetches ? FI_READ : FI_WRITE), 0);
	if (initiates)
		FT_POST(post_atomic(party, which, count, op));
	if (op)
		ft_await(op, 0);
	party_flush(party, initiator);
	for (size_t i = 0; i <= count; i++) {
		FT_EQ(a->result[i],
		      initiates && fetches && i < count ? before(party, i) : 0);
		FT_EQ(a->target[i], !initiates && i < count ?
					    after(party, which, i) :
					    before(party, i));
	}
}

void script_atomics(struct party *party)
{
	for (enum atomic_call which = 0; which < ATOMIC_CALLS; which++) {
		const size_t counts[] = { 1, 3, most_elements(party, which) };

		for (size_t i = 0; i < 2 * FT_COUNT(counts); i++)
			apply(party, which, counts[i / 2], i % 2);
	}
}
