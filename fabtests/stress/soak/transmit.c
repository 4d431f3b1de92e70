/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting sends, RMA and atomics. */
#include "slots.h"

#define SMALL 64
#define MOST_PER_PEER 8
/* Messages ahead of their receiver, which bounds its unexpected queue. */
#define MOST_AHEAD 12
/* All those may be lost, so one more goes out after this long. */
#define TRICKLE_MS 50
#define LONGEST_RETRY_MS 100

/* Several must fit in a multi-receive buffer. */
size_t largest_untagged(void)
{
	return options.largest / 2;
}

/* Each power of two is as likely as the next. */
static size_t random_size(size_t largest)
{
	size_t limit =
		largest >> ft_random_below(__builtin_ctzl(largest / WORD));

	return limit - ft_random_below(limit / 2 + 1);
}

static ssize_t send_pieces(const struct slot *slot)
{
	struct pieces all = split(slot);
	fi_addr_t to = self.addrs[slot->peer];
	void *context = slot->context;

	if (all.count == 1 && slot->tag)
		return fi_tsend(self.ep, slot->data, slot->size, self.desc, to,
				slot->tag, context);
	if (all.count == 1)
		return fi_send(self.ep, slot->data, slot->size, self.desc, to,
			       context);
	if (slot->tag)
		return fi_tsendv(self.ep, all.iov, all.desc, all.count, to,
				 slot->tag, context);
	return fi_sendv(self.ep, all.iov, all.desc, all.count, to, context);
}

/* Older stock rxm cannot claim a segmented message. */
static size_t message_size(unsigned int tag)
{
	if (options.stock && tag == CLAIM_TAG &&
	    FI_VERSION_LT(fi_version(), FI_VERSION(2, 0)))
		return ft_one_in(4) ? (size_t)options.largest :
				      random_size(SMALL);
	return random_size(tag ? (size_t)options.largest : largest_untagged());
}

/* It has no completion, so its slot is free at once. */
static ssize_t inject(struct slot *slot)
{
	fi_addr_t to = self.addrs[slot->peer];

	slot->context = NULL;
	if (slot->tag)
		return fi_tinject(self.ep, slot->data, slot->size, to,
				  slot->tag);
	return fi_inject(self.ep, slot->data, slot->size, to);
}

/* A kill may fall between any two lines, so no number is used twice. */
static ssize_t post_send(struct slot *slot)
{
	struct lane *lane = &board->lanes[self.index][slot->peer];
	union label label = { .from = self.index, .to = slot->peer };
	ssize_t ret;

	slot->tag = ft_one_in(3) ? 0 : 1 + ft_random_below(TAGS);
	slot->size = message_size(slot->tag);
	label.number = ++lane->numbered;
	label.size = slot->size;
	label.tag = slot->tag;
	payload_fill(slot->data, slot->size, label.word);
	if (slot->size <= self.node->info->tx_attr->inject_size && ft_one_in(4))
		ret = inject(slot);
	else
		ret = send_pieces(slot);
	if (ret) {
		lane->numbered--;
		return ret;
	}
	lane->accepted++;
	self.last_message[slot->peer] = ft_now_ms();
	return 0;
}

static ssize_t post_one_sided(struct slot *slot)
{
	const struct seat *seat = &board->seats[slot->peer];
	fi_addr_t to = self.addrs[slot->peer];
	void *context = slot->context;
	uint64_t addr, key = seat->window_key;

	slot->size = slot->kind == ATOMIC ? WORD : random_size(options.largest);
	slot->offset =
		ft_random_below(options.largest - slot->size + 1) / WORD * WORD;
	addr = seat->window_addr + slot->offset;
	if (slot->kind == READ)
		return fi_read(self.ep, slot->data, slot->size, self.desc, to,
			       addr, key, context);
	payload_fill(slot->data, slot->size,
		     payload_word(WINDOW_SEED, slot->offset));
	if (slot->kind == WRITE && ft_one_in(2))
		return fi_writedata(self.ep, slot->data, slot->size, self.desc,
				    WRITE_DATA, to, addr, key, context);
	if (slot->kind == WRITE)
		return fi_write(self.ep, slot->data, slot->size, self.desc, to,
				addr, key, context);
	return fi_fetch_atomic(self.ep, slot->data, 1, self.desc,
			       slot->data + WORD, self.desc, to, addr, key,
			       FI_UINT64, FI_BOR, context);
}

static bool may_transmit(int peer)
{
	const struct lane *lane = &board->lanes[self.index][peer];
	unsigned int deaths = board->seats[peer].deaths, pending = 0;
	int64_t now = ft_now_ms();

	for (size_t i = 0; i < TRANSMIT_SLOTS; i++) {
		const struct slot *slot = &self.slots[i];

		pending += slot->context && slot->peer == peer &&
			   slot->deaths == deaths;
	}
	return pending < MOST_PER_PEER && now >= self.next_try[peer] &&
	       (lane->numbered - lane->highest_received < MOST_AHEAD ||
		now >= self.last_message[peer] + TRICKLE_MS);
}

/* A transmit is accepted only on a connection that is up. */
static void tie_to_connection(int peer)
{
	for (size_t i = 0; i < SLOTS; i++) {
		struct slot *slot = &self.slots[i];

		if (slot->context && slot->peer == peer && !slot->tied) {
			slot->tied = true;
			slot->deaths = board->seats[peer].deaths;
		}
	}
}

/* Each try may open a connection, which is dear on an emulated device. */
static void back_off(int peer, int64_t took_ms)
{
	int64_t pause = 5 * (took_ms + 1);

	self.next_try[peer] =
		ft_now_ms() +
		(pause < LONGEST_RETRY_MS ? pause : LONGEST_RETRY_MS);
}

void post_transmit(void)
{
	static const enum kind kinds[] = { SEND, SEND,	SEND, SEND,  SEND,
					   SEND, WRITE, READ, ATOMIC };
	int peer = random_peer();
	int64_t start = ft_now_ms();
	struct slot *slot =
		may_transmit(peer) ? take_slot(0, TRANSMIT_SLOTS) : NULL;

	if (!slot)
		return;
	slot->kind =
		kinds[ft_random_below(FT_COUNT(kinds) - ft_is_plain_tcp())];
	slot->peer = peer;
	if (was_accepted(slot, slot->kind == SEND ? post_send(slot) :
						    post_one_sided(slot)))
		tie_to_connection(peer);
	else
		back_off(peer, ft_now_ms() - start);
}
