/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "atomics.h"
#include "compare.h"
#include "fabtest.h"
#include "world.h"

#define DATATYPES (FI_UINT128 + 1)
#define OPS (FI_MSWAP + 1)
#define MOST_ELEMENTS 24

enum family {
	UPDATES,
	FETCHES,
	COMPARES,
	FAMILIES
};

struct atomic {
	enum family family;
	enum fi_datatype datatype;
	enum fi_op op;
	int node;
	int peer;
	enum form form;
	uint64_t flags;
	size_t count;
	size_t size;
	struct span operand, compare, result, target;
};

static const uint64_t query_flags[] = { 0, FI_FETCH_ATOMIC, FI_COMPARE_ATOMIC };

static struct atomic numbered(unsigned int number)
{
	return (struct atomic){ .family = number / OPS / DATATYPES,
				.datatype = number / OPS % DATATYPES,
				.op = number % OPS };
}

static int query(const struct atomic *a, struct fi_atomic_attr *attr)
{
	return fi_query_atomic(world.eps[0]->node->domain, a->datatype, a->op,
			       attr, query_flags[a->family]);
}

static int ask_endpoint(const struct atomic *a, size_t *count)
{
	struct fid_ep *ep = world.eps[0]->ep;

	if (a->family == COMPARES)
		return fi_compare_atomicvalid(ep, a->datatype, a->op, count);
	return (a->family == FETCHES ? fi_fetch_atomicvalid : fi_atomicvalid)(
		ep, a->datatype, a->op, count);
}

void compare_atomic_queries(void)
{
	for (unsigned int i = 0; i < FAMILIES * DATATYPES * OPS; i++) {
		const struct atomic a = numbered(i);
		struct fi_atomic_attr attr = { 0 };
		size_t count = 0;
		int ret;

		compare_place("query of family %d, datatype %d, op %d",
			      a.family, a.datatype, a.op);
		ret = query(&a, &attr);
		compare(ATOMIC, F_RETURN, ret);
		compare(ATOMIC, F_LEN, ret ? 0 : attr.size);
		compare(ATOMIC, F_LEN, ret ? 0 : attr.count);
		require(ATOMIC, F_RETURN, ask_endpoint(&a, &count), ret);
		require(ATOMIC, F_LEN, ret ? 0 : count, ret ? 0 : attr.count);
	}
}

/* Few values, so that comparisons often find them equal; and no NaN. */
static void randomize(char *at, const struct atomic *a)
{
	static const double reals[] = { 0, 0, 1, -1, 0.1, -2.5, 1e10 };
	int64_t bits = ft_one_in(2) ? (int64_t)ft_random_bits() :
				      (int64_t)ft_random_below(3) - 1;
	double real = FT_PICK(reals);
	const float pair[] = { (float)real, (float)FT_PICK(reals) };

	if (a->datatype <= FI_UINT64)
		memcpy(at, &bits, a->size);
	else if (a->datatype == FI_DOUBLE)
		memcpy(at, &real, a->size);
	else
		memcpy(at, pair, a->size);
}

static struct span random_array(int node, const struct atomic *a)
{
	struct span span = world_span(node, a->count * a->size, 1);

	span_blank(&span);
	for (size_t i = 0; i < a->count; i++)
		randomize(span.base + i * a->size, a);
	return span;
}

/* Each list is cut at a place of its own. */
static size_t split(const struct atomic *a, const struct span *span,
		    size_t parts, struct fi_ioc *ioc)
{
	size_t first = a->count - a->count / parts;

	ioc[0] = (struct fi_ioc){ span->base, first };
	ioc[1] = (struct fi_ioc){ span->base + first * a->size,
				  a->count - first };
	return first < a->count ? 2 : 1;
}

static ssize_t post_lists(const struct atomic *a, void *context)
{
	struct fid_ep *ep = world.eps[a->node]->ep;
	void *desc[] = { world.arenas[a->node]->desc,
			 world.arenas[a->node]->desc };
	struct ft_remote at = world_remote(a->peer, a->target.base);
	struct fi_ioc operand[2], against[2], result[2], target[2];
	size_t operands = split(a, &a->operand, 2, operand);
	size_t compares = split(a, &a->compare, 3, against);
	size_t results = split(a, &a->result, 4, result);
	size_t targets = split(a, &a->target, 5, target);
	const struct fi_rma_ioc remote[] = {
		{ at.addr, target[0].count, at.key },
		{ at.addr + target[0].count * a->size, target[1].count, at.key }
	};
	const struct fi_msg_atomic msg = {
		operand, desc,	      operands, a->peer, remote,
		targets, a->datatype, a->op,	context, 0
	};

	if (a->family == COMPARES)
		return a->form == MESSAGE ?
			       fi_compare_atomicmsg(ep, &msg, against, desc,
						    compares, result, desc,
						    results, a->flags) :
			       fi_compare_atomicv(ep, operand, desc, operands,
						  against, desc, compares,
						  result, desc, results,
						  a->peer, at.addr, at.key,
						  a->datatype, a->op, context);
	if (a->family == FETCHES)
		return a->form == MESSAGE ?
			       fi_fetch_atomicmsg(ep, &msg, result, desc,
						  results, a->flags) :
			       fi_fetch_atomicv(ep, operand, desc, operands,
						result, desc, results, a->peer,
						at.addr, at.key, a->datatype,
						a->op, context);
	return a->form == MESSAGE ?
		       fi_atomicmsg(ep, &msg, a->flags) :
		       fi_atomicv(ep, operand, desc, operands, a->peer, at.addr,
				  at.key, a->datatype, a->op, context);
}

static ssize_t post(const struct atomic *a, void *context)
{
	struct ft_remote at = world_remote(a->peer, a->target.base);
	struct fid_ep *ep = world.eps[a->node]->ep;
	void *desc = world.arenas[a->node]->desc;

	if (a->form == VECTOR || a->form == MESSAGE)
		return post_lists(a, context);
	if (a->form == INJECT)
		return fi_inject_atomic(ep, a->operand.base, a->count, a->peer,
					at.addr, at.key, a->datatype, a->op);
	if (a->family == COMPARES)
		return fi_compare_atomic(ep, a->operand.base, a->count, desc,
					 a->compare.base, desc, a->result.base,
					 desc, a->peer, at.addr, at.key,
					 a->datatype, a->op, context);
	if (a->family == FETCHES)
		return fi_fetch_atomic(ep, a->operand.base, a->count, desc,
				       a->result.base, desc, a->peer, at.addr,
				       at.key, a->datatype, a->op, context);
	return fi_atomic(ep, a->operand.base, a->count, desc, a->peer, at.addr,
			 at.key, a->datatype, a->op, context);
}

static void compare_array(unsigned int situation, const struct span *span)
{
	uint64_t word;

	for (size_t i = 0; i < span->size + sizeof(word); i += sizeof(word)) {
		memcpy(&word, span->base + i, sizeof(word));
		compare(situation, F_BYTES, word);
	}
}

static void run(const struct atomic *a)
{
	static struct forecast forecast;
	bool hidden = a->form == INJECT || (world.selective && !a->flags);
	unsigned int situation = ATOMIC | (hidden ? SILENT : 0) |
				 (a->form == INJECT ? INJECTED : 0);
	ssize_t ret;

	memset(&forecast, 0, sizeof(forecast));
	forecast.situation = situation;
	forecast.counts[a->node][SENT] = 1;
	/* No step of the model has the last context. */
	forecast.events[forecast.count++] = (struct event){
		.situation = situation,
		.node = a->node,
		.context = MOST_STEPS - 1,
		.hidden = hidden,
		.entry.flags =
			FI_ATOMIC | (a->family == UPDATES ? FI_WRITE : FI_READ),
		.source = ANY_NODE
	};
	FT_REPEAT(world_progress(),
		  (ret = post(a, world_context(MOST_STEPS - 1))) != -FI_EAGAIN);
	require(situation, F_RETURN, ret, 0);
	world_settle(a->node, a->peer, &forecast);
	compare_array(situation, &a->target);
	compare_array(situation, &a->result);
}

/* False if it is not offered. */
static bool try_atomic(struct atomic a, int nodes)
{
	struct fi_atomic_attr attr;

	if (query(&a, &attr))
		return false;
	a.node = (int)ft_random_below(nodes);
	a.peer = (int)ft_random_below(nodes);
	a.form = ft_random_below(a.family == UPDATES ? INJECT + 1 : INJECT);
	a.flags = a.form == MESSAGE && ft_one_in(2) ? FI_COMPLETION : 0;
	a.size = attr.size;
	FT_CHECK(a.size <= sizeof(uint64_t));
	a.count = 1 + ft_random_below(a.form == INJECT ? 4 : MOST_ELEMENTS);
	a.operand = random_array(a.node, &a);
	a.compare = random_array(a.node, &a);
	a.result = random_array(a.node, &a);
	a.target = random_array(a.peer, &a);
	compare_place(
		"atomic of family %d, datatype %d, op %d, form %d, count %zu",
		a.family, a.datatype, a.op, a.form, a.count);
	run(&a);
	return true;
}

void compare_every_atomic(void)
{
	int offered = 0;

	for (unsigned int i = 0; i < FAMILIES * DATATYPES * OPS; i++)
		offered += try_atomic(numbered(i), NODES);
	FT_CHECK(offered);
}

void compare_random_atomic(int nodes)
{
	while (!try_atomic(
		numbered(ft_random_below(FAMILIES * DATATYPES * OPS)), nodes))
		continue;
}
