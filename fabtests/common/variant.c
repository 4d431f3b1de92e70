/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "fabtest.h"

const size_t ft_sizes[] = {
	8,	   FT_EAGER,	    16 << 10,	  (16 << 10) + 1,
	128 << 10, (128 << 10) + 1, FT_RENDEZVOUS
};

void ft_for_each_variant(struct ft_pair pair,
			 void (*run)(struct ft_pair, struct ft_variant))
{
	for (size_t i = 0; i < 4 * FT_COUNT(ft_sizes); i++) {
		struct ft_variant variant = {
			.size = ft_sizes[i / 4],
			.timing = i & 1 ? FT_POSTED_AFTER : FT_POSTED_BEFORE,
			.tagged = i & 2,
		};

		printf("%zu bytes, %s, receive posted %s\n", variant.size,
		       variant.tagged ? "tagged" : "plain",
		       i & 1 ? "after" : "before");
		run(pair, variant);
	}
}

struct ft_config ft_rdm_config(void)
{
	return (struct ft_config){ .caps = FI_MSG | FI_TAGGED | FI_RMA |
					   FI_DIRECTED_RECV | FI_MULTI_RECV };
}

struct ft_pair ft_rdm_pair(void)
{
	struct ft_config config = ft_rdm_config();
	struct ft_pair pair = ft_pair_open(&config);

	ft_ping(pair.a, pair.b);
	return pair;
}

struct ft_op *ft_send_variant(struct ft_ep *ep, struct ft_variant variant,
			      uint64_t tag)
{
	return ft_post_tagged(ep, variant.tagged ? FT_TSEND : FT_SEND,
			      ft_filled_buf(ep, variant.size, tag), tag);
}

const struct ft_op *ft_pass(struct ft_pair pair, struct ft_variant variant)
{
	static uint64_t tag = 0x9a55000;
	enum ft_kind kind = variant.tagged ? FT_TRECV : FT_RECV;
	struct ft_buf *buf = ft_buf_open(pair.b->node, variant.size);
	const struct ft_op *recv = NULL, *send;

	tag++;
	if (variant.timing == FT_POSTED_BEFORE)
		recv = ft_post_tagged(pair.b, kind, buf, tag);
	send = ft_send_variant(pair.a, variant, tag);
	if (!recv) {
		ft_flush(pair.a, pair.b);
		recv = ft_post_tagged(pair.b, kind, buf, tag);
	}
	ft_await(recv, 0);
	ft_await(send, 0);
	FT_EQ(recv->result.len, variant.size);
	FT_CHECK(ft_is_filled(buf->data, variant.size, tag));
	return recv;
}

void ft_check_passes(struct ft_pair pair, struct ft_variant variant)
{
	ft_pass(pair, variant);
}
