/* SPDX-License-Identifier: BSD-2-Clause */
/* What a member posts and cancels. */
#include "member.h"

#define WORD sizeof(uint64_t)
#define SMALL 64
#define MOST_PIECES 3
#define MOST_PER_PEER 8
/* Messages ahead of their receiver, which bounds its unexpected queue. */
#define MOST_AHEAD 12
/* All those may be lost, so one more goes out after this long. */
#define TRICKLE_MS 50
#define LONGEST_RETRY_MS 100

struct pieces {
	struct iovec iov[MOST_PIECES];
	void *desc[MOST_PIECES];
	size_t count;
};

/* Several must fit in a multi-receive buffer. */
size_t largest_untagged(void)
{
	return options.largest / 2;
}

/* Each power of two is as likely as the next. */
static size_t random_size(size_t largest)
{
	size_t limit = largest >> random_below(__builtin_ctzl(largest / WORD));

	return limit - random_below(limit / 2 + 1);
}

static int random_peer(void)
{
	return (self.index + 1 + (int)random_below(MEMBERS - 1)) % MEMBERS;
}

static struct pieces split(const struct slot *slot)
{
	struct pieces pieces = { .count = one_in(4) ? MOST_PIECES : 1 };
	size_t each = slot->size / pieces.count;

	for (size_t i = 0; i < pieces.count; i++) {
		pieces.iov[i] = (struct iovec){ slot->data + i * each, each };
		pieces.desc[i] = self.desc;
	}
	pieces.iov[pieces.count - 1].iov_len += slot->size % pieces.count;
	return pieces;
}

static struct slot *take_slot(size_t first, size_t count)
{
	size_t start = random_below(count);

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

static bool was_accepted(struct slot *slot, ssize_t ret)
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

/* Older rxm cannot claim a segmented message: see fi_settle(7). */
static size_t message_size(unsigned int tag)
{
	if (tag == CLAIM_TAG && FI_VERSION_LT(fi_version(), FI_VERSION(2, 1)))
		return one_in(4) ? (size_t)options.largest : random_size(SMALL);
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

	slot->tag = one_in(3) ? 0 : 1 + random_below(TAGS);
	slot->size = message_size(slot->tag);
	label.number = ++lane->numbered;
	label.size = slot->size;
	label.tag = slot->tag;
	payload_fill(slot->data, slot->size, label.word);
	if (slot->size <= self.node->info->tx_attr->inject_size && one_in(4))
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
		random_below(options.largest - slot->size + 1) / WORD * WORD;
	addr = seat->window_addr + slot->offset;
	if (slot->kind == READ)
		return fi_read(self.ep, slot->data, slot->size, self.desc, to,
			       addr, key, context);
	payload_fill(slot->data, slot->size,
		     payload_word(WINDOW_SEED, slot->offset));
	if (slot->kind == WRITE && one_in(2))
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

/* rxm accepts a transmit only on a connection that is up. */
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
	slot->kind = kinds[random_below(FT_COUNT(kinds))];
	slot->peer = peer;
	if (was_accepted(slot, slot->kind == SEND ? post_send(slot) :
						    post_one_sided(slot)))
		tie_to_connection(peer);
	else
		back_off(peer, ft_now_ms() - start);
}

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

/* See LIMITATIONS in fi_settle(7). */
static bool may_direct(const struct slot *slot)
{
	return slot->tag || FI_VERSION_LT(fi_version(), FI_VERSION(2, 1));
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
		slot->tag = random_below(ANY_TAG + 1);
		if (may_direct(slot) && one_in(2))
			slot->peer = random_peer();
	}
	if (!slot->tag && slot->peer == ANYONE && one_in(8))
		slot->kind = MULTI_RECEIVE;
	if (slot->tag == CLAIM_TAG && one_in(2))
		slot->kind = PEEK;
	was_accepted(slot, receive(slot));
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
	size_t start = random_below(SLOTS);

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
