/* SPDX-License-Identifier: BSD-2-Clause */
#include "generate.h"
#include "fabtest.h"
#include "side.h"
#include "world.h"

static const struct fi_info *info(void)
{
	return world.eps[0]->node->info;
}

static size_t any_size(void)
{
	const size_t edges[] = { 0, 64, eager_limit(), 2 * eager_limit(),
				 8 * eager_limit() };
	size_t size;

	if (ft_one_in(2))
		return ft_random_below(200);
	size = FT_PICK(edges);
	if (ft_one_in(3))
		return size + ft_random_below(20000);
	return size ? size - 1 + ft_random_below(3) : 0;
}

static uint64_t any_tag(void)
{
	uint64_t low = ft_random_below(3);

	return low | (uint64_t)ft_one_in(4) << 62;
}

/* Only the calls that take flags can ask for a selective completion. */
static void shape(struct step *step, enum form form, size_t size)
{
	struct call *call = &step->call;
	bool several = (form == VECTOR || form == MESSAGE) &&
		       !(call->flags & FI_MULTI_RECV);

	call->form = form;
	call->span = world_span(step->node, size,
				several ? 1 + ft_random_below(MOST_PIECES) : 1);
	if (form == MESSAGE && (call->flags & FI_PEEK || !ft_one_in(3)))
		call->flags |= FI_COMPLETION;
	step->silent = form == INJECT ||
		       (world.selective && !(call->flags & FI_COMPLETION));
}

static void make_transmit(struct step *step, enum verb verb)
{
	static const uint64_t extras[] = { 0, FI_INJECT, FI_INJECT_COMPLETE,
					   FI_TRANSMIT_COMPLETE,
					   FI_DELIVERY_COMPLETE };
	struct call *call = &step->call;
	enum form form = ft_random_below(verb == READ ? INJECT : INJECT + 1);
	size_t size = any_size();

	call->verb = verb;
	if (verb != READ && form != VECTOR && ft_one_in(3)) {
		call->flags = FI_REMOTE_CQ_DATA;
		call->data = ft_random_bits() >>
			     (64 - 8 * info()->domain_attr->cq_data_size);
	}
	if (verb != READ && form == MESSAGE)
		call->flags |= FT_PICK(extras);
	if (form == INJECT || call->flags & FI_INJECT)
		size %= info()->tx_attr->inject_size + 1;
	shape(step, form, size);
	if (verb == SEND) {
		call->tagged = !ft_one_in(3);
		call->tag = call->tagged ? any_tag() : 0;
		return;
	}
	call->remote_pieces =
		form == MESSAGE ?
			1 + ft_random_below(info()->tx_attr->rma_iov_limit) :
			1;
	step->target = world_span(step->peer, size, call->remote_pieces);
	call->remote = world_remote(step->peer, step->target.base);
}

static void select_messages(struct step *step, bool tagged)
{
	static const uint64_t masks[] = { 0, 0, 1, 3, 1ULL << 62, ~FLUSH_TAG };

	step->call.verb = RECV;
	step->call.tagged = tagged;
	step->call.tag = tagged ? any_tag() : 0;
	step->call.ignore = tagged ? FT_PICK(masks) : 0;
	if (!ft_one_in(3))
		step->peer = ANY_NODE;
}

static void make_receive(struct step *step)
{
	size_t size = ft_one_in(2) ? any_size() : 10 * eager_limit();

	select_messages(step, !ft_one_in(3));
	if (!step->call.tagged && ft_one_in(3)) {
		step->call.flags = FI_MULTI_RECV;
		shape(step, MESSAGE, size + MIN_MULTI_RECV);
	} else {
		shape(step, ft_random_below(INJECT), size);
	}
}

static void make_peek(struct step *step)
{
	static const uint64_t kinds[] = { 0, FI_CLAIM, FI_CLAIM, FI_DISCARD };

	select_messages(step, true);
	step->call.flags = FI_PEEK | FT_PICK(kinds);
	shape(step, MESSAGE, 0);
}

/* `plainly` rules out what may be fatal to stock, so that a program can end. */
static void make_ending(struct step *step, const struct step *open,
			bool plainly)
{
	size_t size =
		plainly || ft_one_in(2) ? open->call.span.size : any_size();

	if (open->state == POSTED) {
		step->cancels = true;
		step->node = open->node;
		step->context = open->context;
		return;
	}
	step->node = open->peer;
	step->peer = open->node;
	step->call = (struct call){ .verb = RECV,
				    .tagged = open->call.tagged,
				    .tag = open->call.tag };
	if (open->state == CLAIMED) {
		step->context = open->claimant;
		step->call.flags =
			FI_CLAIM | (!plainly && ft_one_in(3) ? FI_DISCARD : 0);
	}
	shape(step, MESSAGE, size);
}

static const struct step *unfinished_from(const struct model *model, int first)
{
	for (int i = first; i < model->count; i++)
		if (model->steps[i].state != OVER)
			return &model->steps[i];
	return NULL;
}

struct step generate_step(const struct model *model, int nodes)
{
	const struct step *open =
		unfinished_from(model, ft_random_below(model->count + 1));
	struct step step = { .node = ft_random_below(nodes),
			     .context = model->count };
	unsigned int choice = ft_random_below(20);

	step.peer = ft_one_in(10) ?
			    step.node :
			    (int)(step.node + 1 + ft_random_below(nodes - 1)) %
				    nodes;
	if (choice < 2 && open)
		make_ending(&step, open, false);
	else if (choice < 10)
		make_transmit(&step, SEND);
	else if (choice < 15)
		make_receive(&step);
	else if (choice < 18)
		make_peek(&step);
	else
		make_transmit(&step, choice == 18 ? WRITE : READ);
	return step;
}

bool generate_ending(const struct model *model, struct step *step)
{
	const struct step *open = unfinished_from(model, 0);

	*step = (struct step){ .context = model->count };
	if (open)
		make_ending(step, open, true);
	return open;
}
