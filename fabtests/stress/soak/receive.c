/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting receives, peeks and claims. */
#include "slots.h"

static fi_addr_t source_of(const struct slot *slot)
{
	return slot->peer == ANYONE ? FI_ADDR_UNSPEC : self.addrs[slot->peer];
}

static uint64_t ignored_bits(const struct slot *slot)
{
	return slot->tag == ANY_TAG ? UINT64_MAX : 0;
}

static ssize_t receive_pieces(const struct slot *slot)
{
	fi_addr_t from = source_of(slot);
	struct pieces all = split(slot);
	void *context = slot->context;
	uint64_t ignore = ignored_bits(slot);

	if (all.count == 1 && slot->tag)
		return fi_trecv(self.ep, slot->data, slot->size, self.desc,
				from, slot->tag, ignore, context);
	if (all.count == 1)
		return fi_recv(self.ep, slot->data, slot->size, self.desc, from,
			       context);
	if (slot->tag)
		return fi_trecvv(self.ep, all.iov, all.desc, all.count, from,
				 slot->tag, ignore, context);
	return fi_recvv(self.ep, all.iov, all.desc, all.count, from, context);
}

static ssize_t receive_many(const struct slot *slot)
{
	const struct iovec iov = { slot->data, slot->size };
	const struct fi_msg msg = { .msg_iov = &iov,
				    .desc = &self.desc,
				    .iov_count = 1,
				    .addr = FI_ADDR_UNSPEC,
				    .context = slot->context };

	return fi_recvmsg(self.ep, &msg, FI_MULTI_RECV | FI_COMPLETION);
}

static ssize_t peek_or_claim(const struct slot *slot, uint64_t flags)
{
	struct pieces all = split(slot);
	const struct fi_msg_tagged msg = { .msg_iov = all.iov,
					   .desc = all.desc,
					   .iov_count = flags & FI_PEEK ?
								0 :
								all.count,
					   .addr = source_of(slot),
					   .tag = slot->tag,
					   .ignore = ignored_bits(slot),
					   .context = slot->context };

	return fi_trecvmsg(self.ep, &msg, flags | FI_COMPLETION);
}

void post_claim(struct slot *slot)
{
	slot->kind = RECEIVE;
	slot->canceled = false;
	was_accepted(slot, peek_or_claim(slot, FI_CLAIM));
}

static ssize_t receive(const struct slot *slot)
{
	if (slot->kind == PEEK)
		return peek_or_claim(slot, FI_PEEK | FI_CLAIM);
	return slot->kind == RECEIVE ? receive_pieces(slot) :
				       receive_many(slot);
}

/* Newer stock rxm crashes on the cancel of an untagged directed receive. */
static bool may_direct(const struct slot *slot)
{
	return !options.stock || slot->tag ||
	       FI_VERSION_LT(fi_version(), FI_VERSION(2, 0));
}

/* The first two slots take any message, so that none waits for ever. */
void post_receive(bool wildcard_only)
{
	struct slot *slot =
		take_slot(TRANSMIT_SLOTS, wildcard_only ? 2 : RECEIVE_SLOTS);
	size_t place;

	if (!slot)
		return;
	place = slot - self.slots - TRANSMIT_SLOTS;
	slot->kind = RECEIVE;
	slot->peer = ANYONE;
	slot->size = options.largest;
	if (place < 2) {
		slot->tag = place ? ANY_TAG : 0;
	} else {
		slot->tag = ft_random_below(ANY_TAG + 1);
		if (may_direct(slot) && ft_one_in(2))
			slot->peer = random_peer();
	}
	if (!slot->tag && slot->peer == ANYONE && ft_one_in(8))
		slot->kind = MULTI_RECEIVE;
	if (slot->tag == CLAIM_TAG && ft_one_in(2))
		slot->kind = PEEK;
	was_accepted(slot, receive(slot));
}
