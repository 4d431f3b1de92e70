/* SPDX-License-Identifier: BSD-2-Clause */
#include "traffic.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"
#include "payload.h"

#define TRANSMITS 16
/* Of plain messages, and as many of tagged ones. */
#define RECEIVES 4
#define WRITES 4
#define READ_SEED 0x72656164
#define WRITE_STREAM 2

enum kind {
	SEND,
	TSEND,
	WRITE,
	READ,
	FETCH,
	SUM,
	KINDS
};

struct slot {
	struct fi_context2 context;
	bool busy;
	enum kind kind;
	uint64_t number;
	char *data;
};

/* The start of the window. What is to be read follows, and room for writes. */
struct totals {
	uint64_t fetches;
	uint64_t sums;
};

struct ft_traffic {
	struct ft_ep *ep;
	size_t largest;
	struct ft_tally *own;
	const struct ft_tally *theirs;
	struct ft_buf *window;
	void *desc;
	struct slot transmits[TRANSMITS];
	struct slot receives[2][RECEIVES];
	uint64_t receives_posted[2];
	uint64_t received[2];
	uint64_t fetches;
	uint64_t reads;
	uint64_t pending;
	/* What the transmit counter must come to. */
	uint64_t counted;
};

static uint64_t seed_of(int stream, uint64_t number)
{
	uint64_t seed =
		(number * 4 + (uint64_t)stream + 1) * 0xbf58476d1ce4e5b9ULL;

	return seed ^ seed >> 29;
}

/* Each power of two is as likely as the next. */
static size_t size_of(const struct ft_traffic *self, uint64_t seed)
{
	size_t limit =
		self->largest >>
		(seed >> 8) % (uint64_t)__builtin_ctzl(self->largest / 4);

	return limit - (seed >> 16) % (limit / 2);
}

static bool is_injected(const struct ft_traffic *self, uint64_t seed)
{
	return seed & 1 && size_of(self, seed) <=
				   self->ep->node->info->tx_attr->inject_size;
}

static size_t place_of_write(const struct ft_traffic *self, uint64_t number)
{
	return sizeof(struct totals) + (1 + number % WRITES) * self->largest;
}

static void check_data(const char *what, uint64_t number, const char *data,
		       size_t size, uint64_t seed)
{
	size_t good = payload_check(data, size, seed);

	if (good < size)
		FT_FAIL("%s %" PRIu64 " is wrong from byte %zu of %zu", what,
			number, good, size);
}

struct ft_config ft_traffic_config(void)
{
	return (struct ft_config){ .caps = FI_MSG | FI_TAGGED | FI_RMA |
					   FI_ATOMIC,
				   .counters = true };
}

static void post_receive(struct ft_traffic *self, struct slot *slot)
{
	struct fid_ep *ep = self->ep->ep;

	slot->number = self->receives_posted[slot->kind]++;
	if (slot->kind == TSEND)
		FT_OK(fi_trecv(ep, slot->data, self->largest, self->desc,
			       FI_ADDR_UNSPEC, FT_TAG, 0, slot));
	else
		FT_OK(fi_recv(ep, slot->data, self->largest, self->desc,
			      FI_ADDR_UNSPEC, slot));
	slot->busy = true;
}

struct ft_traffic *ft_traffic_open(struct ft_ep *ep, size_t largest,
				   struct ft_tally *own,
				   const struct ft_tally *theirs)
{
	struct ft_buf *buf =
		ft_buf_open(ep->node, (TRANSMITS + 2 * RECEIVES) * largest);
	struct ft_traffic *self = calloc(1, sizeof(*self));
	char *data = buf->data;

	FT_CHECK(self);
	*self = (struct ft_traffic){ .ep = ep,
				     .largest = largest,
				     .own = own,
				     .theirs = theirs,
				     .desc = buf->desc };
	ep->node->paused = true;
	self->window = ft_buf_open(ep->node,
				   place_of_write(self, WRITES - 1) + largest);
	payload_fill(self->window->data + sizeof(struct totals), largest,
		     READ_SEED);
	own->window = self->window->remote;
	for (int i = 0; i < TRANSMITS; i++, data += largest)
		self->transmits[i].data = data;
	for (int i = 0; i < 2 * RECEIVES; i++, data += largest) {
		self->receives[i % 2][i / 2] =
			(struct slot){ .kind = i % 2, .data = data };
		post_receive(self, &self->receives[i % 2][i / 2]);
	}
	return self;
}

/* An inject leaves the slot free. */
static ssize_t post_send(struct ft_traffic *self, struct slot *slot)
{
	uint64_t number = self->own->sent[slot->kind];
	uint64_t seed = seed_of((int)slot->kind, number);
	size_t size = size_of(self, seed);
	struct fid_ep *ep = self->ep->ep;
	fi_addr_t to = self->ep->dest;
	ssize_t ret;

	payload_fill(slot->data, size, seed);
	slot->busy = !is_injected(self, seed);
	if (slot->kind == TSEND)
		ret = slot->busy ?
			      fi_tsenddata(ep, slot->data, size, self->desc,
					   (uint32_t)number, to, FT_TAG, slot) :
			      fi_tinjectdata(ep, slot->data, size,
					     (uint32_t)number, to, FT_TAG);
	else
		ret = slot->busy ? fi_send(ep, slot->data, size, self->desc, to,
					   slot) :
				   fi_inject(ep, slot->data, size, to);
	self->own->sent[slot->kind] += !ret;
	return ret;
}

static ssize_t post_write(struct ft_traffic *self, struct slot *slot)
{
	uint64_t number = self->own->writes,
		 seed = seed_of(WRITE_STREAM, number);
	uint64_t addr =
		self->theirs->window.addr + place_of_write(self, number);
	uint64_t key = self->theirs->window.key;
	size_t size = size_of(self, seed);
	struct ft_ep *ep = self->ep;
	ssize_t ret;

	if (number >= self->theirs->writes_seen + WRITES)
		return -FI_EAGAIN;
	payload_fill(slot->data, size, seed);
	slot->busy = !is_injected(self, seed);
	ret = slot->busy ? fi_writedata(ep->ep, slot->data, size, self->desc,
					(uint32_t)number, ep->dest, addr, key,
					slot) :
			   fi_inject_writedata(ep->ep, slot->data, size,
					       (uint32_t)number, ep->dest, addr,
					       key);
	self->own->writes += !ret;
	return ret;
}

static ssize_t post_read(struct ft_traffic *self, struct slot *slot)
{
	const struct ft_remote *window = &self->theirs->window;
	size_t size = size_of(self, seed_of(READ, self->reads));
	ssize_t ret;

	memset(slot->data, 0, size);
	slot->busy = true;
	slot->number = self->reads;
	ret = fi_read(self->ep->ep, slot->data, size, self->desc,
		      self->ep->dest, window->addr + sizeof(struct totals),
		      window->key, slot);
	self->reads += !ret;
	return ret;
}

static ssize_t post_atomic(struct ft_traffic *self, struct slot *slot)
{
	const struct ft_remote *window = &self->theirs->window;
	uint64_t *words = (void *)slot->data;
	struct ft_ep *ep = self->ep;
	ssize_t ret;

	words[0] = 1;
	slot->busy = true;
	if (slot->kind == SUM) {
		ret = fi_atomic(ep->ep, words, 1, self->desc, ep->dest,
				window->addr + offsetof(struct totals, sums),
				window->key, FI_UINT64, FI_SUM, slot);
		self->own->sums += !ret;
		return ret;
	}
	slot->number = self->fetches;
	ret = fi_fetch_atomic(ep->ep, words, 1, self->desc, words + 1,
			      self->desc, ep->dest, window->addr, window->key,
			      FI_UINT64, FI_SUM, slot);
	self->fetches += !ret;
	return ret;
}

static void post_transmit(struct ft_traffic *self, struct slot *slot)
{
	ssize_t ret;

	slot->kind = ft_random_below(ft_is_plain_tcp() ? FETCH : KINDS);
	if (slot->kind <= TSEND)
		ret = post_send(self, slot);
	else if (slot->kind == WRITE)
		ret = post_write(self, slot);
	else
		ret = slot->kind == READ ? post_read(self, slot) :
					   post_atomic(self, slot);
	if (ret != -FI_EAGAIN)
		FT_OK(ret);
	slot->busy &= !ret;
	self->pending += slot->busy;
	self->counted += !ret;
}

static void on_remote_write(struct ft_traffic *self,
			    const struct fi_cq_tagged_entry *entry)
{
	uint64_t number = self->own->writes_seen,
		 seed = seed_of(WRITE_STREAM, number);

	FT_EQ(entry->data, (uint32_t)number);
	check_data("write", number,
		   self->window->data + place_of_write(self, number),
		   size_of(self, seed), seed);
	self->own->writes_seen++;
}

static void on_message(struct ft_traffic *self, struct slot *slot,
		       const struct fi_cq_tagged_entry *entry)
{
	uint64_t seed = seed_of((int)slot->kind, slot->number);

	if (slot->kind == TSEND)
		FT_EQ(entry->data, (uint32_t)slot->number);
	FT_EQ(entry->len, size_of(self, seed));
	check_data("message", slot->number, slot->data, entry->len, seed);
	self->received[slot->kind]++;
	post_receive(self, slot);
}

static void on_entry(struct ft_traffic *self,
		     const struct fi_cq_tagged_entry *entry)
{
	struct slot *slot = entry->op_context;

	self->own->completed++;
	if (entry->flags & FI_REMOTE_WRITE) {
		on_remote_write(self, entry);
		return;
	}
	FT_CHECK(slot->busy);
	slot->busy = false;
	if (entry->flags & FI_RECV) {
		on_message(self, slot, entry);
		return;
	}
	self->pending--;
	if (slot->kind == READ)
		check_data("read", slot->number, slot->data,
			   size_of(self, seed_of(READ, slot->number)),
			   READ_SEED);
	else if (slot->kind == FETCH)
		FT_EQ(((uint64_t *)(void *)slot->data)[1], slot->number);
}

void ft_traffic_step(struct ft_traffic *self, bool posts)
{
	struct fid_cq *cq = self->ep->node->tx_cq;
	struct fi_cq_tagged_entry entries[8];
	struct fi_cq_err_entry error = { 0 };
	ssize_t count = fi_cq_read(cq, entries, FT_COUNT(entries));

	if (count == -FI_EAVAIL && fi_cq_readerr(cq, &error, 0) == 1)
		FT_FAIL("an operation with flags %#" PRIx64 " failed: %s",
			error.flags, fi_strerror(error.err));
	FT_CHECK(count > 0 || count == -FI_EAGAIN);
	for (ssize_t i = 0; i < count; i++)
		on_entry(self, &entries[i]);
	for (int i = 0; posts && i < 4; i++) {
		struct slot *slot =
			&self->transmits[ft_random_below(TRANSMITS)];

		if (!slot->busy)
			post_transmit(self, slot);
	}
}

bool ft_traffic_is_drained(const struct ft_traffic *self)
{
	return !self->pending &&
	       self->received[SEND] == self->theirs->sent[SEND] &&
	       self->received[TSEND] == self->theirs->sent[TSEND] &&
	       self->own->writes_seen == self->theirs->writes &&
	       fi_cntr_read(self->ep->node->tx_cntr) >= self->counted;
}

void ft_traffic_close(struct ft_traffic *self)
{
	const struct totals *totals = (void *)self->window->data;
	struct ft_node *node = self->ep->node;

	FT_CHECK(ft_traffic_is_drained(self));
	FT_EQ(totals->sums, self->theirs->sums);
	FT_EQ(fi_cntr_read(node->tx_cntr), self->counted);
	FT_EQ(fi_cntr_read(node->rx_cntr),
	      self->received[SEND] + self->received[TSEND]);
	FT_EQ(fi_cntr_readerr(node->tx_cntr) + fi_cntr_readerr(node->rx_cntr),
	      0);
	ft_ep_close(self->ep);
	free(self);
}
