/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting on one endpoint from several threads, and interfering with it. */
#include <string.h>
#include <unistd.h>

#include "races.h"

#define TAG 7
#define INJECTED 8

void side_init(struct side *side, struct ft_node *node)
{
	side->meddler = (struct actor){ .step = meddle };
	side->target = ft_buf_open(node, SLOT_SIZE);
	for (int i = 0; i < POSTERS; i++)
		side->posters[i] = (struct poster){
			.actor = { .step = post_something },
			.side = side,
			.buf = ft_buf_open(node, SLOTS * SLOT_SIZE),
		};
}

static bool uses_multi_recv(const struct side *side)
{
	return side->ep->node->config.caps & FI_MULTI_RECV;
}

void side_attach(struct side *side, struct ft_ep *ep)
{
	side->ep = ep;
	side->accepted = side->arrivals = 0;
	side->rough = false;
	side->ops = ft_settle_ops(ep);
	FT_CHECK(ft_get_status(ep).promises & FI_SETTLE_PEER_LOSS);
}

/* The ledger's lock is all that orders us after the reader. */
static bool has_ended(struct side *side, const struct ft_op *op)
{
	pthread_mutex_t *lock = &side->ep->node->ledger.lock;
	bool done;

	pthread_mutex_lock(lock);
	done = op->done;
	pthread_mutex_unlock(lock);
	return done;
}

static bool is_promised(int err)
{
	return err == FI_ECANCELED || err == FI_ECONNRESET ||
	       err == FI_ETIMEDOUT;
}

/* A message is one byte repeated, and no sender uses zero. */
static void judge(struct side *side, const struct ft_op *op, const char *data)
{
	int err = op->result.err;

	if (err && !side->rough)
		FT_FAIL("error %d before any interference", err);
	if (err && ft_opts.type == FI_EP_RDM && !is_promised(err))
		FT_FAIL("flags %#lx ended with error %d", op->flags, err);
	if (err || !ft_is_receive(op) || op->flags & FI_MULTI_RECV)
		return;
	FT_CHECK(op->received >= INJECTED && op->received <= SLOT_SIZE);
	FT_CHECK(*data && !memcmp(data, data + 1, op->received - 1));
	side->arrivals++;
}

static bool is_free(struct poster *poster, unsigned int index)
{
	struct slot *slot = &poster->slots[index];
	const struct ft_op *op = slot->op;

	if (op && !has_ended(poster->side, op))
		return false;
	if (op)
		judge(poster->side, op, poster->buf->data + index * SLOT_SIZE);
	slot->op = NULL;
	return true;
}

/* On RDM the second poster uses tags, so that neither kind starves. */
static enum ft_kind choose_kind(struct poster *poster, unsigned int index)
{
	bool tagged =
		ft_opts.type == FI_EP_RDM && poster != poster->side->posters;
	unsigned int choice = ft_random_below(8);
	const struct ft_node *node = poster->side->ep->node;

	if (index % 2 && tagged)
		return choice % 2 ? FT_TRECV : FT_DIRECTED_RECV;
	if (index % 2 && !choice && poster->side->rough &&
	    uses_multi_recv(poster->side))
		return FT_MULTI_RECV;
	if (index % 2)
		return FT_RECV;
	if (choice < 2)
		return choice ? FT_WRITE : FT_READ;
	if (choice < 4 && node->config.caps & FI_ATOMIC)
		return choice % 2 ? FT_ATOMIC : FT_FETCH_ATOMIC;
	return tagged ? FT_TSEND : FT_SEND;
}

/* A message fits a multi-receive buffer: no error here is a truncation. */
static size_t choose_size(struct poster *poster, enum ft_kind kind)
{
	static const size_t sizes[] = { 16, FT_SEGMENTED, FT_EAGER, SLOT_SIZE };
	bool to_multi_recv = kind == FT_SEND && uses_multi_recv(poster->side);

	if (kind == FT_MULTI_RECV)
		return 2 * FT_SEGMENTED + 1000;
	if (ft_flags_of(kind) & FI_RECV)
		return SLOT_SIZE;
	if (ft_flags_of(kind) & FI_ATOMIC)
		return sizes[0];
	return sizes[ft_random_below(to_multi_recv ? 2 : 4)];
}

static bool post(struct poster *poster, unsigned int index)
{
	struct slot *slot = &poster->slots[index];
	struct side *side = poster->side;
	struct ft_transfer transfer = {
		.kind = choose_kind(poster, index),
		.buf = poster->buf,
		.offset = index * SLOT_SIZE,
		.tag = TAG,
		.remote = side->remote,
	};
	ssize_t ret;

	transfer.size = choose_size(poster, transfer.kind);
	/* ThreadSanitizer objects here if the last operation still has it. */
	memset(poster->buf->data + transfer.offset,
	       index % 2 ? 0 : 1 + (int)ft_random_below(255), transfer.size);
	if (!slot->spare)
		slot->spare = ft_expect(&side->ep->node->ledger, 0, TAG);
	slot->spare->flags = ft_flags_of(transfer.kind);
	ret = ft_call(side->ep, &transfer, slot->spare);
	FT_CHECK(!ret || ret == -FI_EAGAIN || (ret < 0 && side->rough));
	if (ret)
		return false;
	slot->op = slot->spare;
	slot->spare = NULL;
	side->accepted++;
	return true;
}

void post_something(struct actor *actor)
{
	struct poster *poster = (struct poster *)actor;
	unsigned int index = ft_random_below(SLOTS);

	if (!is_free(poster, index) || !post(poster, index))
		usleep(ft_random_below(100));
}

static void cancel_something(struct side *side)
{
	struct poster *poster = &side->posters[ft_random_below(POSTERS)];
	struct ft_op *op = poster->slots[ft_random_below(SLOTS)].op;

	if (op)
		FT_OK(fi_cancel(&side->ep->ep->fid, op));
}

static struct fi_settle_counts read_counts(struct side *side)
{
	struct fi_settle_counts counts = { .size = sizeof(counts) };

	FT_OK(side->ops->counts(side->ep->ep, &counts));
	FT_EQ(counts.posted, counts.completed + counts.failed +
				     counts.canceled + counts.pending);
	return counts;
}

static void look(struct side *side)
{
	struct fi_settle_lost_peer lost = { .size = sizeof(lost) };
	int ret = side->ops->read_lost_peer(side->ep->ep, &lost);

	FT_CHECK(!ret || ret == -FI_EAGAIN || ret == -FI_ENOSYS);
	read_counts(side);
}

void meddle(struct actor *actor)
{
	static const char ones[INJECTED] = { 1, 1, 1, 1, 1, 1, 1, 1 };
	struct side *side = (struct side *)actor;
	unsigned int choice = side->rough ? ft_random_below(64) : 0;
	/* It would upset a counter's sum, or a multi-receive buffer's. */
	bool may_inject = !side->ep->node->tx_cntr && !uses_multi_recv(side);
	struct fid_ep *ep = side->ep->ep;

	if (choice < 24)
		look(side);
	else if (choice < 32 && may_inject)
		fi_inject(ep, ones, sizeof(ones), side->ep->dest);
	else if (choice < 59)
		cancel_something(side);
	else if (choice < 62)
		FT_OK(side->ops->set_deadline(ep, ft_random_below(3)));
	else if (choice < 63)
		FT_OK(side->ops->disconnect(ep, side->ep->dest));
	else
		FT_OK(side->ops->cancel_all(ep));
	usleep(ft_random_below(500));
}

void work_alone(struct actor *actor)
{
	struct side *side = (struct side *)actor;

	for (int i = 0; i < POSTERS * SLOTS; i++)
		post_something(&side->posters[i % POSTERS].actor);
	read_once(side->ep->node, side->ep->node->tx_cq);
	meddle(actor);
}

uint64_t side_pending(struct side *side)
{
	uint64_t flags = 0;

	for (int i = 0; i < POSTERS; i++) {
		struct poster *poster = &side->posters[i];

		for (unsigned int index = 0; index < SLOTS; index++) {
			if (!is_free(poster, index))
				flags |= poster->slots[index].op->flags;
		}
	}
	return flags;
}

void side_keep_receiving(struct side *side)
{
	if (is_free(side->posters, 1))
		post(side->posters, 1);
}

void side_check_counts(struct side *side)
{
	FT_EQ(read_counts(side).posted, side->accepted);
}
