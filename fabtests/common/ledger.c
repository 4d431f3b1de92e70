/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <sys/mman.h>

#include "fabtest.h"

/* Address space only: pages are touched as operations are entered. */
#define CAPACITY (1UL << 20)
#define BYTES (CAPACITY * sizeof(struct ft_op))
#define DIRECTIONS (FI_SEND | FI_RECV | FI_READ | FI_WRITE)

void ft_ledger_init(struct ft_ledger *ledger)
{
	*ledger = (struct ft_ledger){ .lock = PTHREAD_MUTEX_INITIALIZER };
	ledger->ops = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	FT_CHECK(ledger->ops != MAP_FAILED);
}

void ft_ledger_free(struct ft_ledger *ledger)
{
	FT_OK(munmap(ledger->ops, BYTES));
}

struct ft_op *ft_expect(struct ft_ledger *ledger, uint64_t flags, uint64_t tag)
{
	struct ft_op *op;

	pthread_mutex_lock(&ledger->lock);
	FT_CHECK(ledger->posted < CAPACITY);
	op = &ledger->ops[ledger->posted++];
	*op = (struct ft_op){ .context = op,
			      .flags = flags,
			      .tag = tag,
			      .source = FI_ADDR_NOTAVAIL };
	pthread_mutex_unlock(&ledger->lock);
	return op;
}

void ft_retract(struct ft_ledger *ledger, struct ft_op *op)
{
	pthread_mutex_lock(&ledger->lock);
	FT_CHECK(op == &ledger->ops[ledger->posted - 1] && !op->entries);
	ledger->posted--;
	pthread_mutex_unlock(&ledger->lock);
}

bool ft_is_receive(const struct ft_op *op)
{
	return op->flags & FI_RECV;
}

/* Among operations that share a context, the oldest that fits is meant. */
static struct ft_op *find_shared(struct ft_ledger *ledger,
				 const struct fi_cq_err_entry *entry)
{
	struct ft_op *oldest = NULL;

	for (size_t i = 0; i < ledger->posted; i++) {
		struct ft_op *op = &ledger->ops[i];

		if (op->done || op->context != entry->op_context)
			continue;
		if (op->flags & entry->flags & DIRECTIONS &&
		    (entry->err || !op->silent))
			return op;
		if (!oldest)
			oldest = op;
	}
	if (!oldest)
		FT_FAIL("completion (error %d, flags %#" PRIx64
			") for context %p, which is not pending",
			entry->err, entry->flags, entry->op_context);
	return oldest;
}

static struct ft_op *find(struct ft_ledger *ledger,
			  const struct fi_cq_err_entry *entry)
{
	size_t index = ((uintptr_t)entry->op_context - (uintptr_t)ledger->ops) /
		       sizeof(struct ft_op);

	if (index < ledger->posted && entry->op_context == &ledger->ops[index])
		return &ledger->ops[index];
	return find_shared(ledger, entry);
}

static void check_labels(const struct ft_op *op, size_t index,
			 const struct fi_cq_err_entry *entry,
			 enum fi_cq_format format)
{
	bool canceled = entry->err == FI_ECANCELED;
	uint64_t flags = canceled ? op->flags : op->flags & ~FI_MULTI_RECV;
	bool has_tag = canceled ||
		       (format == FI_CQ_FORMAT_TAGGED && ft_is_receive(op));

	/* Providers label their own errors as they please. */
	if (!canceled && (entry->err || format <= FI_CQ_FORMAT_CONTEXT))
		return;
	/* The entry that only releases a buffer need carry no other flag. */
	if (!canceled && entry->flags & op->flags & FI_MULTI_RECV &&
	    !entry->len)
		return;
	if ((entry->flags & flags) != flags)
		FT_FAIL("operation %zu (error %d) has flags %#" PRIx64
			", expected %#" PRIx64,
			index, entry->err, entry->flags, flags);
	if (has_tag && op->flags & FI_TAGGED && entry->tag != op->tag)
		FT_FAIL("operation %zu (error %d) has tag %#" PRIx64
			", expected %#" PRIx64,
			index, entry->err, entry->tag, op->tag);
}

struct ft_op *ft_ledger_record(struct ft_ledger *ledger,
			       const struct fi_cq_err_entry *entry,
			       enum fi_cq_format format)
{
	struct ft_op *op;
	size_t index;

	pthread_mutex_lock(&ledger->lock);
	op = find(ledger, entry);
	index = op - ledger->ops;
	if (op->done)
		FT_FAIL("operation %zu completed twice (error %d, then %d)",
			index, op->result.err, entry->err);
	if (op->silent && !entry->err)
		FT_FAIL("operation %zu reported a success unasked", index);
	if (!ledger->lenient)
		check_labels(op, index, entry, format);
	op->result = *entry;
	op->entries++;
	op->received += entry->len;
	if (!(op->flags & FI_MULTI_RECV) || entry->flags & FI_MULTI_RECV) {
		op->done = true;
		op->position = ++ledger->returned;
	}
	pthread_mutex_unlock(&ledger->lock);
	return op;
}

size_t ft_ledger_pending(const struct ft_ledger *ledger)
{
	size_t count = 0;

	for (size_t i = 0; i < ledger->posted; i++)
		count += !ledger->ops[i].done && !ledger->ops[i].silent;
	return count;
}

size_t ft_ledger_count(const struct ft_ledger *ledger, int err)
{
	size_t count = 0;

	for (size_t i = 0; i < ledger->posted; i++)
		count +=
			ledger->ops[i].done && ledger->ops[i].result.err == err;
	return count;
}

void ft_ledger_verify(const struct ft_ledger *ledger)
{
	size_t missing = ft_ledger_pending(ledger);

	if (missing)
		FT_FAIL("%zu of %zu operations never completed", missing,
			ledger->posted);
}

static void verify_direction(const struct ft_ledger *ledger, bool receive)
{
	size_t first_cancel = SIZE_MAX;
	size_t last_cancel = 0;
	size_t last_success = 0;

	for (size_t i = 0; i < ledger->posted; i++) {
		const struct ft_op *op = &ledger->ops[i];

		if (!op->done || ft_is_receive(op) != receive)
			continue;
		if (!op->result.err && op->position > last_success)
			last_success = op->position;
		if (op->result.err != FI_ECANCELED)
			continue;
		if (op->position < last_cancel)
			FT_FAIL("operation %zu was canceled before an older "
				"one",
				i);
		if (!last_cancel)
			first_cancel = op->position;
		last_cancel = op->position;
	}
	FT_CHECK(last_success < first_cancel);
}

void ft_ledger_verify_order(const struct ft_ledger *ledger)
{
	verify_direction(ledger, false);
	verify_direction(ledger, true);
}
