/* SPDX-License-Identifier: BSD-2-Clause */
/* Handing out slots, and cancelling what has them. */
#include "slots.h"

int random_peer(void)
{
	return (self.index + 1 + (int)ft_random_below(MEMBERS - 1)) % MEMBERS;
}

struct pieces split(const struct slot *slot)
{
	struct pieces pieces = { .count = ft_one_in(4) ? MOST_PIECES : 1 };
	size_t each = slot->size / pieces.count;

	for (size_t i = 0; i < pieces.count; i++) {
		pieces.iov[i] = (struct iovec){ slot->data + i * each, each };
		pieces.desc[i] = self.desc;
	}
	pieces.iov[pieces.count - 1].iov_len += slot->size % pieces.count;
	return pieces;
}

struct slot *take_slot(size_t first, size_t count)
{
	size_t start = ft_random_below(count);

	for (size_t i = 0; i < count; i++) {
		size_t index = first + (start + i) % count;
		struct slot *slot = &self.slots[index];

		if (slot->context)
			continue;
		judge_poison(slot);
		*slot = (struct slot){ .data = slot->data };
		slot->context = &self.contexts[index][self.turns[index]++ %
						      CONTEXTS_PER_SLOT];
		return slot;
	}
	return NULL;
}

bool was_accepted(struct slot *slot, ssize_t ret)
{
	if (!ret) {
		board->counts[COUNT_POSTED] += slot->context != NULL;
		return true;
	}
	if (ret != -FI_EAGAIN && ret != -FI_ECONNREFUSED)
		fault(COUNT_WRONG_ERRORS, 1, "member %d cannot post %s: %s",
		      self.index, describe(slot), fi_strerror((int)-ret));
	slot->context = NULL;
	return false;
}

static void cancel(struct slot *slot)
{
	ssize_t ret = fi_cancel(&self.ep->fid, slot->context);

	/* Stock rxm says "try again" of a multi-receive buffer in use. */
	slot->canceled = ret != -FI_EAGAIN;
	if (ret && !options.stock)
		fault(COUNT_WRONG_ERRORS, 1, "member %d cannot cancel %s: %s",
		      self.index, describe(slot), fi_strerror((int)-ret));
}

void cancel_at_random(void)
{
	size_t start = ft_random_below(SLOTS);

	for (size_t i = 0; i < SLOTS; i++) {
		struct slot *slot = &self.slots[(start + i) % SLOTS];

		if (!slot->context || slot->canceled ||
		    (!is_receive(slot) &&
		     are_bystanders(self.index, slot->peer)))
			continue;
		cancel(slot);
		board->counts[COUNT_CANCELS]++;
		return;
	}
}

void cancel_receives(void)
{
	for (size_t i = TRANSMIT_SLOTS; i < SLOTS; i++) {
		if (self.slots[i].context && !self.slots[i].canceled)
			cancel(&self.slots[i]);
	}
}
