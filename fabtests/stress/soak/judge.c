/* SPDX-License-Identifier: BSD-2-Clause */
/* Checking each completion, and the data that it stands for. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "member.h"

#define BATCH 16

const char *describe(const struct slot *slot)
{
	static const char *const names[] = { "send",	     "write",	"read",
					     "atomic",	     "receive", "peek",
					     "multi-receive" };
	static char text[96];

	snprintf(text, sizeof(text), "a %s%s (peer %d, tag %u, %zu bytes)",
		 slot->canceled ? "cancelled " : "", names[slot->kind],
		 slot->peer, slot->tag, slot->size);
	return text;
}

/* Whether it must end even if nobody sends another message. */
bool is_owed(const struct slot *slot)
{
	return slot->context &&
	       (!is_receive(slot) || slot->canceled ||
		(slot->tied &&
		 slot->deaths != board->seats[slot->peer].deaths));
}

static void check_data(const struct slot *slot, const char *data, size_t size,
		       uint64_t first)
{
	size_t good = payload_check(data, size, first);

	if (good < size)
		fault(COUNT_CORRUPT, 1,
		      "member %d: %s is wrong from byte %zu of %zu", self.index,
		      describe(slot), good, size);
}

void judge_poison(struct slot *slot)
{
	size_t good = payload_check(slot->data, slot->poisoned, POISON);

	if (good < slot->poisoned)
		fault(COUNT_CORRUPT, 1,
		      "member %d: byte %zu of %s was written after its report",
		      self.index, good, describe(slot));
	slot->poisoned = 0;
}

void judge_window(void)
{
	size_t size = self.window->size;
	size_t good = payload_check(self.window->data, size, WINDOW_SEED);

	if (good < size)
		fault(COUNT_CORRUPT, 1, "member %d: byte %zu of its window",
		      self.index, good);
}

static bool label_fits(const struct slot *slot, union label label,
		       const struct fi_cq_err_entry *entry)
{
	if (label.size != entry->len || label.to != self.index ||
	    label.from >= MEMBERS ||
	    (slot->peer != ANYONE && label.from != slot->peer))
		return false;
	if (!slot->tag)
		return !label.tag;
	return label.tag == entry->tag &&
	       (slot->tag == ANY_TAG || slot->tag == label.tag);
}

static void enter_message(union label label)
{
	struct lane *lane = &board->lanes[label.from][label.to];
	uint32_t number = label.number;
	uint32_t *seen = &lane->seen[number % MESSAGES_REMEMBERED];

	if (*seen == number) {
		fault(COUNT_DOUBLED, 1, "member %d got message %u of %d twice",
		      self.index, number, (int)label.from);
		return;
	}
	*seen = number;
	lane->received++;
	if (number > lane->highest_received)
		lane->highest_received = number;
}

static void check_message(const struct slot *slot,
			  const struct fi_cq_err_entry *entry)
{
	const char *data = slot->kind == RECEIVE ? slot->data : entry->buf;
	union label label = { 0 };

	if (data >= slot->data && entry->len >= sizeof(label) &&
	    data + entry->len <= slot->data + slot->size)
		memcpy(&label, data, sizeof(label));
	if (!label.word || !label_fits(slot, label, entry)) {
		fault(COUNT_CORRUPT, 1,
		      "member %d: %s got %zu bytes with tag %" PRIu64
		      " and label %#" PRIx64,
		      self.index, describe(slot), entry->len, entry->tag,
		      label.word);
		return;
	}
	check_data(slot, data, entry->len, label.word);
	enter_message(label);
}

static void check_success(const struct slot *slot,
			  const struct fi_cq_err_entry *entry)
{
	uint64_t first = payload_word(WINDOW_SEED, slot->offset);

	if (slot->kind == READ)
		check_data(slot, slot->data, slot->size, first);
	else if (slot->kind == ATOMIC)
		check_data(slot, slot->data + slot->size, slot->size, first);
	else if (slot->kind == RECEIVE ||
		 (slot->kind == MULTI_RECEIVE &&
		  (entry->len || !(entry->flags & FI_MULTI_RECV))))
		check_message(slot, entry);
}

static bool error_fits(const struct slot *slot, int err)
{
	if (err == FI_ECANCELED)
		return slot->canceled || self.closed;
	if (slot->canceled && slot->kind != MULTI_RECEIVE)
		return false;
	return err == FI_ECONNRESET &&
	       (slot->peer == ANYONE || board->ending ||
		!are_bystanders(self.index, slot->peer));
}

/* Stock libfabric promises no particular code. */
static void check_error(const struct slot *slot,
			const struct fi_cq_err_entry *entry)
{
	board->counts[COUNT_FAILED]++;
	if (!options.stock && !error_fits(slot, entry->err))
		fault(COUNT_WRONG_ERRORS, 1, "member %d: %s failed: %s (%d)",
		      self.index, describe(slot), fi_strerror(entry->err),
		      entry->prov_errno);
}

static bool is_last(const struct slot *slot,
		    const struct fi_cq_err_entry *entry)
{
	return slot->kind != MULTI_RECEIVE || entry->flags & FI_MULTI_RECV ||
	       (options.stock && slot->canceled && entry->err == FI_ECANCELED);
}

static void release(struct slot *slot, const struct fi_cq_err_entry *entry)
{
	slot->context = NULL;
	slot->poisoned = slot->kind == ATOMIC ? 2 * slot->size : slot->size;
	if (slot->kind == RECEIVE && !entry->err && entry->len < slot->size)
		slot->poisoned = entry->len;
	payload_fill(slot->data, slot->poisoned, POISON);
}

static struct slot *slot_of(const void *context)
{
	for (size_t i = 0; context && i < SLOTS; i++) {
		if (self.slots[i].context == context)
			return &self.slots[i];
	}
	return NULL;
}

static void judge(const struct fi_cq_err_entry *entry)
{
	void *context = entry->op_context;
	struct slot *slot = slot_of(context);

	if (!context && !entry->err && entry->flags & FI_REMOTE_WRITE &&
	    entry->data == WRITE_DATA)
		return;
	if (!slot) {
		fault(COUNT_DOUBLED, 1,
		      "member %d: an entry for no pending operation: context "
		      "%p, flags %#" PRIx64 ", error %d",
		      self.index, entry->op_context, entry->flags, entry->err);
		return;
	}
	if (slot->kind == PEEK && !entry->err && !self.closed) {
		post_claim(slot);
		return;
	}
	if (slot->kind == PEEK && entry->err == FI_ENOMSG) {
		slot->context = NULL;
		return;
	}
	if (entry->err)
		check_error(slot, entry);
	else
		check_success(slot, entry);
	if (is_last(slot, entry))
		release(slot, entry);
}

static ssize_t judge_batch(int wait_ms)
{
	struct fid_cq *cq = self.node->tx_cq;
	struct fi_cq_tagged_entry read[BATCH];
	struct fi_cq_err_entry entry = { 0 };
	ssize_t count = wait_ms ? fi_cq_sread(cq, read, BATCH, NULL, wait_ms) :
				  fi_cq_read(cq, read, BATCH);

	if (count == -FI_EAGAIN || count == -FI_EINTR)
		return 0;
	if (count == -FI_EAVAIL) {
		FT_EQ(fi_cq_readerr(cq, &entry, 0), 1);
		judge(&entry);
		return 1;
	}
	if (count < 0)
		FT_OK(count);
	for (ssize_t i = 0; i < count; i++) {
		memcpy(&entry, &read[i], sizeof(read[i]));
		judge(&entry);
	}
	return count;
}

void judge_completions(int wait_ms)
{
	while (judge_batch(wait_ms))
		wait_ms = 0;
}
