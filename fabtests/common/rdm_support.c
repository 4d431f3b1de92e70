/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm_support.h"

#include <stdio.h>
#include <stdlib.h>

#define MARKER_TAG 0x3a4c3a4c3a4cULL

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

size_t ft_stalling_size(void)
{
	return ft_provider_has("verbs") ? FT_RENDEZVOUS : 32 << 20;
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

const char *ft_core_with(const char *suffix)
{
	static char name[64];
	const char *core = ft_provider_has("verbs") ? "verbs" : "tcp";

	snprintf(name, sizeof(name), "%s%s", core, suffix);
	return name;
}

void ft_use_stock(void)
{
	FT_OK(unsetenv("FI_HOOK"));
	ft_opts.provider =
		ft_provider_has("verbs") ? "verbs;ofi_rxm" : "tcp;ofi_rxm";
}

void ft_use_name_under_other_hook(void)
{
	FT_OK(setenv("FI_HOOK", "noop", 1));
	ft_opts.provider = ft_provider_has("verbs") ?
				   "verbs;ofi_rxm;ofi_settle" :
				   "tcp;ofi_rxm;ofi_settle";
}

bool ft_is_layered(const struct ft_ep *ep)
{
	void *ops;

	return !fi_open_ops(&ep->ep->fid, FI_SETTLE_OPS, 0, &ops, NULL);
}

struct ft_op *ft_send_filled(struct ft_ep *ep, bool tagged, size_t size,
			     uint64_t tag)
{
	struct ft_buf *buf = ft_buf_open(ep->node, size);

	ft_fill(buf->data, size, tag);
	return ft_post_tagged(ep, tagged ? FT_TSEND : FT_SEND, buf, tag);
}

void ft_flush(struct ft_ep *a, struct ft_ep *b)
{
	const struct ft_op *send = NULL;

	if (a)
		send = ft_send_filled(a, true, 8, MARKER_TAG);
	if (b)
		ft_await(ft_post_tagged(b, FT_TRECV, ft_buf_open(b->node, 8),
					MARKER_TAG),
			 0);
	if (a)
		ft_await(send, 0);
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
	send = ft_send_filled(pair.a, variant.tagged, variant.size, tag);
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

bool ft_is_zero(const char *data, size_t size)
{
	while (size && !data[size - 1])
		size--;
	return !size;
}
