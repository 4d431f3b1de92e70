/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading completions, and the rules that hold for every endpoint type. */
#include <poll.h>

#include "model.h"

#define LARGEST_READ 40
#define KIND_FLAGS                                                     \
	(FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC | FI_SEND | FI_RECV | \
	 FI_READ | FI_WRITE)

static struct op *identify(const struct fi_cq_err_entry *entry)
{
	struct op *op;

	for_each_op(op)
	{
		if (op == entry->op_context)
			return op;
	}
	if (entry->op_context)
		FT_FAIL("%p is no context of the application's",
			entry->op_context);
	if (model.strays)
		model.strays--;
	else if (!sp_script.fault.hits)
		FT_FAIL("an entry has no context; its error is %d", entry->err);
	return NULL;
}

static void judge_error(struct op *op, const struct fi_cq_err_entry *entry)
{
	OP_CHECK(op, (entry->flags & KIND_FLAGS) == op_flags(op),
		 "wrong flags");
	OP_CHECK(op, entry->tag == op->tag, "wrong tag");
	OP_CHECK(op, !op->canceled || op->err == FI_ECANCELED,
		 "another error after fi_cancel");
	OP_CHECK(op, op->may_expire || op->err != FI_ETIMEDOUT,
		 "timed out early");
}

static void judge_order(struct op *op)
{
	const struct op **last = &op->owner->last_swept[op_receives(op)];

	if (!op->err && op->due)
		OP_CHECK(op, !*last || !op->owner->readers[0],
			 "a success came after the cancels");
	if (!op->swept || op->err != FI_ECANCELED || op->may_cancel)
		return;
	OP_CHECK(op, !*last || (*last)->serial < op->serial,
		 "cancelled out of order");
	*last = op;
}

static void take_back_buffer(struct op *op)
{
	OP_CHECK(op, !sp_touches(op->buf, op->len),
		 "reported while the provider can touch its buffer");
	op->reported = true;
	memset(op->buf, SCRIBBLE, op->len);
}

static void judge(struct reader *reader, const struct fi_cq_err_entry *entry)
{
	struct op *op = identify(entry);
	struct reader *home;

	if (!op)
		return;
	op->err = entry->err;
	home = op->owner->readers[op_receives(op)];
	OP_CHECK(op, op->accepted, "reported though its post failed");
	OP_CHECK(op, !op->reported, "reported twice");
	OP_CHECK(op, !home || home == reader, "reported to the wrong queue");
	OP_CHECK(op, op->err || !op->silent, "a hidden success was shown");
	model.world->judge(op, entry);
	if (op->kind == OP_MULTI_RECV && !(entry->flags & FI_MULTI_RECV))
		return;
	if (op->claimed) {
		op->accepted = op->peeking = false;
		return;
	}
	if (op->err)
		judge_error(op, entry);
	judge_order(op);
	take_back_buffer(op);
}

void reader_read_error(struct reader *reader, struct fi_cq_err_entry *error)
{
	FT_EQ(fi_cq_readerr(reader->cq, error, 0), 1);
	FT_CHECK(error->err > 0);
	judge(reader, error);
}

ssize_t reader_read(struct reader *reader, size_t count)
{
	size_t size = has_option(OPTION_CONTEXT_FORMAT) ?
			      sizeof(struct fi_cq_entry) :
			      sizeof(struct fi_cq_tagged_entry);
	struct fi_cq_tagged_entry entries[LARGEST_READ];
	ssize_t ret;

	count = settle_min(count, (size_t)LARGEST_READ);
	ret = fi_cq_read(reader->cq, entries, count);
	if (ret == -FI_EAVAIL) {
		reader_read_error(reader, &(struct fi_cq_err_entry){ 0 });
		return 1;
	}
	if (ret == -FI_EOVERRUN && has_option(OPTION_SMALL_CQ))
		return 0;
	if (ret < 0 && ret != -FI_EAGAIN)
		return model_allows(ret, "fi_cq_read");
	FT_CHECK(ret <= (ssize_t)count);
	for (ssize_t i = 0; i < ret; i++) {
		struct fi_cq_err_entry entry = { 0 };

		memcpy(&entry, (char *)entries + i * size, size);
		judge(reader, &entry);
	}
	return ret;
}

static bool read_dry(struct site *site, struct reader *reader)
{
	struct pollfd wait = { .fd = reader->fd, .events = POLLIN };
	struct fid *fid = &reader->cq->fid;
	bool any = false;

	if (reader->asleep && !poll(&wait, 1, 0))
		return false;
	while (reader_read(reader, LARGEST_READ) != -FI_EAGAIN)
		any = true;
	reader->asleep =
		has_option(OPTION_SLEEPS) && !fi_trywait(site->fabric, &fid, 1);
	return any;
}

bool model_read_all(void)
{
	bool any = false;

	for (struct site *site = model.sites; site < model.sites + ACTORS;
	     site++) {
		for (int i = 0; i < CQS && site->ready; i++) {
			if (site->readers[i].cq)
				any |= read_dry(site, &site->readers[i]);
		}
	}
	return any;
}

/* Without a view of the provider, a hidden success looks like a loss. */
static bool may_be_hidden(const struct op *op)
{
	return op->silent && (!op->below || model.world->type == FI_EP_RDM);
}

void model_drain(void)
{
	static bool due[MOST_OPS];
	struct op *op;

	for_each_op(op) due[op->id] = op->accepted && op->due;
	model_read_all();
	for_each_op(op) OP_CHECK(op,
				 !due[op->id] || op->reported || op->claimed ||
					 may_be_hidden(op),
				 "it has ended, but there is nothing to read");
}

/* The counter also vouches for the successes that nobody saw. */
static void check_counter(struct site *site)
{
	uint64_t successes = 0, errors = 0;
	struct op *op;

	for_each_op(op)
	{
		if (op->owner->site != site)
			continue;
		if (op->kind == OP_MULTI_RECV || op->peeked ||
		    op->owner->slot == ACTORS)
			return;
		if (!op->accepted)
			continue;
		errors += op->err > 0;
		successes += op->err <= 0;
	}
	FT_EQ(fi_cntr_read(site->cntr), successes);
	FT_EQ(fi_cntr_readerr(site->cntr), errors);
}

void model_check_end(void)
{
	struct op *op;

	for_each_op(op)
	{
		for (size_t i = 0; op->reported && i < op->len; i++)
			OP_CHECK(op, op->buf[i] == (char)SCRIBBLE,
				 "its buffer was written after the report");
	}
	for (struct site *site = model.sites; site < model.sites + ACTORS;
	     site++) {
		if (site->ready && site->cntr && !model_faulted() &&
		    !has_option(OPTION_SMALL_CQ))
			check_counter(site);
	}
}
