/* SPDX-License-Identifier: BSD-2-Clause */
/* Whose message it is, as addresses come and go. */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define USER_ID 0x1d1d1d1d1dULL
#define TAG 0x50

static fi_addr_t expected_source;

/* b has not heard of a, and its first index is taken. */
static struct ft_pair open_strangers(uint64_t caps, const char *provider)
{
	struct ft_config config = ft_rdm_config();
	struct ft_pair pair;
	struct ft_name name;

	config.caps |= caps;
	config.provider = provider;
	pair.a = ft_lone_ep(&config);
	pair.b = ft_lone_ep(&config);
	name = ft_name_of(&pair.b->ep->fid);
	ft_aim(pair.a, &name);
	ft_aim(pair.b, &name);
	return pair;
}

static void introduce(const struct ft_ep *who, struct ft_ep *to)
{
	struct ft_name name = ft_name_of(&who->ep->fid);

	ft_aim(to, &name);
}

static void check_source(struct ft_pair pair, struct ft_variant variant)
{
	FT_EQ(ft_pass(pair, variant)->source, expected_source);
}

static void source(void)
{
	struct ft_pair pair = open_strangers(FI_SOURCE, NULL);
	const struct ft_variant small = { .size = FT_EAGER };

	FT_EQ(ft_pass(pair, small)->source, FI_ADDR_NOTAVAIL);
	introduce(pair.a, pair.b);
	expected_source = pair.b->dest;
	ft_for_each_variant(pair, check_source);
	FT_OK(fi_av_remove(pair.b->node->av, &pair.b->dest, 1, 0));
	FT_EQ(ft_pass(pair, small)->source, FI_ADDR_NOTAVAIL);
}

static void user_id(void)
{
	struct ft_pair pair = open_strangers(FI_SOURCE, NULL);
	struct ft_name name = ft_name_of(&pair.a->ep->fid);

	pair.b->dest = expected_source = USER_ID;
	FT_EQ(fi_av_insert(pair.b->node->av, name.bytes, 1, &pair.b->dest,
			   FI_AV_USER_ID, NULL),
	      1);
	FT_CHECK(pair.b->dest != USER_ID);
	ft_for_each_variant(pair, check_source);
	ft_ping(pair.b, pair.a);
}

/* The error's data last only until the next read, so it makes the reads. */
static void await_stranger(struct ft_pair pair, const struct ft_op *recv)
{
	struct ft_node *node = pair.b->node;
	struct ft_name name = ft_name_of(&pair.a->ep->fid);

	FT_REPEAT((ft_drain(pair.a->node), ft_read_one(node, node->rx_cq)),
		  recv->done);
	FT_EQ(recv->result.err, FI_EADDRNOTAVAIL);
	FT_EQ(recv->result.err_data_size, node->info->src_addrlen);
	FT_OK(memcmp(recv->result.err_data, name.bytes,
		     recv->result.err_data_size));
}

static void from_stranger(struct ft_pair pair, struct ft_variant variant)
{
	enum ft_kind kind = variant.tagged ? FT_TRECV : FT_RECV;
	struct ft_buf *buf = ft_buf_open(pair.b->node, variant.size);
	const struct ft_op *recv = NULL, *send;

	pair.b->node->paused = true;
	if (variant.timing == FT_POSTED_BEFORE)
		recv = ft_post_tagged(pair.b, kind, buf, TAG);
	send = ft_send_variant(pair.a, variant, TAG);
	if (!recv) {
		ft_tsend_filled(pair.a, 8, ~TAG, ~TAG);
		await_stranger(pair,
			       ft_post_tagged(pair.b, FT_TRECV,
					      ft_buf_open(pair.b->node, 8),
					      ~TAG));
		recv = ft_post_tagged(pair.b, kind, buf, TAG);
	}
	await_stranger(pair, recv);
	FT_EQ(recv->result.len, variant.size);
	FT_CHECK(ft_is_filled(buf->data, variant.size, TAG));
	pair.b->node->paused = false;
	ft_await(send, 0);
}

static void source_err(void)
{
	struct ft_pair pair = open_strangers(FI_SOURCE | FI_SOURCE_ERR,
					     ft_core_with(";ofi_settle"));

	/* This makes the connection, and matches nothing. */
	ft_await(ft_post_unmatched(pair.a, FT_TSEND, 8), 0);
	ft_for_each_variant(pair, from_stranger);
	introduce(pair.a, pair.b);
	expected_source = pair.b->dest;
	check_source(pair, (struct ft_variant){ .size = FT_EAGER });
}

/* a's message waits at b, and then another peer is given a's index. */
static void reuse_index(struct ft_pair pair, struct ft_ep *other,
			struct ft_variant variant)
{
	enum ft_kind kind =
		variant.tagged ? FT_DIRECTED_RECV : FT_UNTAGGED_DIRECTED_RECV;
	struct ft_buf *out = ft_buf_open(other->node, variant.size);
	struct ft_buf *in = ft_buf_open(pair.b->node, variant.size);
	const struct ft_op *recv = NULL;
	fi_addr_t index = pair.b->dest;

	ft_send_variant(pair.a, variant, TAG);
	ft_flush(pair.a, pair.b);
	FT_OK(fi_av_remove(pair.b->node->av, &index, 1, 0));
	introduce(other, pair.b);
	FT_EQ(pair.b->dest, index);

	if (variant.timing == FT_POSTED_BEFORE)
		recv = ft_post_tagged(pair.b, kind, in, TAG);
	ft_fill(out->data, out->size, ~TAG);
	ft_post_tagged(other, variant.tagged ? FT_TSEND : FT_SEND, out, TAG);
	ft_flush(other, pair.b);
	ft_await(recv ? recv : ft_post_tagged(pair.b, kind, in, TAG), 0);
	FT_CHECK(ft_is_filled(in->data, in->size, ~TAG));

	ft_await(ft_post_tagged(pair.b, variant.tagged ? FT_TRECV : FT_RECV, in,
				TAG),
		 0);
	FT_CHECK(ft_is_filled(in->data, in->size, TAG));
	FT_OK(fi_av_remove(pair.b->node->av, &index, 1, 0));
	introduce(pair.a, pair.b);
}

static struct ft_ep *successor;

static void reuse_for_successor(struct ft_pair pair, struct ft_variant variant)
{
	reuse_index(pair, successor, variant);
}

static void reused_index(void)
{
	struct ft_pair pair = ft_rdm_pair();

	successor = ft_lone_ep(&pair.a->node->config);
	introduce(pair.b, successor);
	ft_for_each_variant(pair, reuse_for_successor);
}

static void remove_while_reading(bool registered)
{
	struct ft_config config = ft_rdm_config();
	const struct ft_op *recv;
	struct ft_pair pair;
	struct ft_buf *in;

	config.no_mr_local = !registered;
	pair = ft_pair_open(&config);
	ft_tsend_filled(pair.a, FT_RENDEZVOUS, TAG, TAG);
	ft_flush(pair.a, pair.b);
	in = ft_buf_open(pair.b->node, FT_RENDEZVOUS);
	recv = ft_post_tagged(pair.b, FT_TRECV, in, TAG);
	FT_OK(fi_av_remove(pair.b->node->av, &pair.b->dest, 1, 0));
	FT_UNTIL(recv->done);
	if (recv->result.err)
		FT_EQ(recv->result.err, FI_ECONNRESET);
	else
		FT_CHECK(ft_is_filled(in->data, in->size, TAG));
	ft_await_all(pair.a->node);
	/* The domain's close fails if a registration is left. */
	ft_node_close(pair.b->node);
}

static void removed_in_rendezvous(void)
{
	FT_OK(setenv("FI_AV_REMOVE_CLEANUP", "1", 1));
	remove_while_reading(false);
	remove_while_reading(true);
}

static void ipv6(void)
{
	struct ft_config config = ft_rdm_config();
	struct ft_pair pair;

	config.caps |= FI_SOURCE;
	config.source = strchr(ft_opts.source, ':') ? ft_opts.source : "::1";
	pair = ft_pair_open(&config);
	FT_EQ(pair.a->node->info->addr_format, FI_SOCKADDR_IN6);
	expected_source = pair.b->dest;
	ft_for_each_variant(pair, check_source);
	ft_ping(pair.b, pair.a);

	ft_stuck_send(pair.a);
	ft_ep_close(pair.b);
	ft_await_all(pair.a->node);
	FT_EQ(ft_ledger_count(&pair.a->node->ledger, FI_ECONNRESET), 1);
}

static const struct ft_case cases[] = {
	{ .name = "source", .run = source },
	{ .name = "user_id", .run = user_id },
	{ .name = "source_err", .run = source_err },
	{ .name = "reused_index", .run = reused_index },
	{ .name = "removed_in_rendezvous",
	  .run = removed_in_rendezvous,
	  .fresh = true },
	{ .name = "ipv6", .run = ipv6 },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
