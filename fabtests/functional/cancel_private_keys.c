/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The life of the private keys of rendezvous sends. tcp lets the requester pick
 * keys and refuses one that is open, which shows how many the layer holds.
 * On verbs each one pins its buffer once more.
 */
#include "fabtest.h"

#define FIRST_PRIVATE_KEY 0x5e77000000000000ULL
#define KEYS_SEARCHED 512
#define IDLE_KEYS_KEPT 256
#define SOURCE_KB (FT_SOURCE_SIZE >> 10)
#define TAG 0x6e7

struct scene {
	struct ft_ep *from, *to;
	struct ft_buf *source, *copy;
};

static int take_key(const struct ft_ep *ep, int index, struct fid_mr **mr)
{
	static char byte;

	return fi_mr_reg(ep->node->domain, &byte, 1, FI_REMOTE_READ, 0,
			 FIRST_PRIVATE_KEY + (uint64_t)index, 0, mr, NULL);
}

static int open_keys(const struct ft_ep *ep)
{
	int count = 0;

	for (int i = 0; i < KEYS_SEARCHED; i++) {
		struct fid_mr *mr;
		int ret = take_key(ep, i, &mr);

		if (ret == -FI_ENOKEY) {
			count++;
			continue;
		}
		FT_OK(ret);
		FT_CLOSE(mr);
	}
	return count;
}

static struct scene open_scene(void)
{
	struct ft_node *node = ft_source_node(FT_OWN_REGISTRATION);
	struct scene s;

	s.from = ft_ep_open(node);
	s.to = ft_link(s.from, ft_source_node(FT_OWN_REGISTRATION));
	s.source = ft_source_buf(s.from->node, FT_OWN_REGISTRATION);
	s.copy = ft_buf_open(s.to->node, FT_SOURCE_SIZE);
	ft_ping(s.from, s.to);
	return s;
}

static const struct ft_op *offer(struct scene s)
{
	return ft_post_tagged(s.from, FT_TSEND, s.source, TAG);
}

static void take(struct scene s, const struct ft_op *send)
{
	s.copy->data[FT_SOURCE_SIZE - 1] = 0;
	ft_await(ft_post_tagged(s.to, FT_TRECV, s.copy, TAG), 0);
	ft_await(send, 0);
	FT_EQ(s.copy->data[FT_SOURCE_SIZE - 1], FT_OLD_BYTE);
}

static long buffers_pinned_since(long before_kb)
{
	return (ft_measure_usage().pinned_kb - before_kb) / SOURCE_KB;
}

static void reused_until_region_closes(void)
{
	struct scene s = open_scene();
	long before = ft_measure_usage().pinned_kb;

	for (int i = 0; i < 3; i++) {
		take(s, offer(s));
		FT_EQ(buffers_pinned_since(before), 1);
	}
	FT_CLOSE(s.source->mr);
	FT_CHECK(buffers_pinned_since(before) <= 0);
}

static void closed_with_the_send(void)
{
	struct scene s = open_scene();
	const struct ft_op *send = offer(s);

	FT_EQ(open_keys(s.from), 1);
	take(s, send);
	FT_EQ(open_keys(s.from), 0);
	offer(s);
	ft_ep_close(s.from);
	FT_EQ(open_keys(s.from), 0);
}

static void idle_keys_are_bounded(void)
{
	struct scene s = open_scene();
	long before = ft_measure_usage().pinned_kb;

	for (int i = 0; i < IDLE_KEYS_KEPT + 8; i++) {
		/* No earlier key covers a longer send. */
		const struct ft_op *send = ft_post(
			s.from,
			&(struct ft_transfer){ .kind = FT_TSEND,
					       .buf = s.source,
					       .size = FT_SOURCE_SIZE - 512 + i,
					       .tag = TAG });

		ft_await(ft_post_tagged(s.to, FT_TRECV, s.copy, TAG), 0);
		ft_await(send, 0);
	}
	FT_EQ(buffers_pinned_since(before), IDLE_KEYS_KEPT);
}

static void region_closes_during_send(void)
{
	struct scene s = open_scene();
	const struct ft_op *send = offer(s);

	FT_CLOSE(s.source->mr);
	FT_EQ(open_keys(s.from), 1);
	take(s, send);
	FT_EQ(open_keys(s.from), 0);
}

/* The application has the key that the layer would have chosen. */
static void key_is_taken(void)
{
	struct scene s = open_scene();
	const struct ft_op *send;
	struct fid_mr *taken;

	FT_OK(take_key(s.from, 0, &taken));
	send = offer(s);
	FT_CLOSE(taken);
	FT_EQ(open_keys(s.from), 1);
	ft_cancel(s.from, send);
	ft_await(send, FI_ECANCELED);
}

static const struct ft_case cases[] = {
	{ "reused_until_region_closes", reused_until_region_closes,
	  .types = FT_RDM },
	{ "idle_keys_are_bounded", idle_keys_are_bounded, .types = FT_RDM },
	{ "region_closes_during_send", region_closes_during_send,
	  .types = FT_RDM },
	{ "closed_with_the_send", closed_with_the_send, .types = FT_RDM },
	{ "key_is_taken", key_is_taken, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
