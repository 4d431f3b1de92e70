/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A message that does not fit is reported as fi_cq(3) says, and harms nothing.
 */
#include "fabtest.h"

#define TAG 0x7c

static void truncate_to(struct ft_pair pair, struct ft_variant variant,
			size_t room)
{
	struct ft_buf *buf = ft_buf_open(pair.b->node, variant.size);
	const struct ft_transfer transfer = {
		.kind = variant.tagged ? FT_TRECV : FT_RECV,
		.buf = buf,
		.size = room,
		.tag = TAG,
	};
	const struct ft_op *recv = NULL, *send;

	if (variant.timing == FT_POSTED_BEFORE)
		recv = ft_post(pair.b, &transfer);
	send = ft_send_variant(pair.a, variant, TAG);
	if (!recv) {
		ft_flush(pair.a, pair.b);
		recv = ft_post(pair.b, &transfer);
	}
	ft_await(recv, FI_ETRUNC);
	ft_await(send, 0);
	if (variant.tagged)
		FT_EQ(recv->result.tag, TAG);
	FT_EQ(recv->result.len, room);
	FT_EQ(recv->result.olen, variant.size - room);
	FT_CHECK(ft_is_filled(buf->data, room, TAG));
	FT_CHECK(ft_is_zero(buf->data + room, variant.size - room));

	variant.size = FT_EAGER;
	ft_pass(pair, variant);
}

static void to_nothing(struct ft_pair pair, struct ft_variant variant)
{
	truncate_to(pair, variant, 0);
}

static void to_part(struct ft_pair pair, struct ft_variant variant)
{
	truncate_to(pair, variant, variant.size * 3 / 8);
}

static void by_one(struct ft_pair pair, struct ft_variant variant)
{
	truncate_to(pair, variant, variant.size - 1);
}

static void into_nothing(void)
{
	ft_for_each_variant(ft_rdm_pair(), to_nothing);
}

static void into_part(void)
{
	ft_for_each_variant(ft_rdm_pair(), to_part);
}

static void one_byte_short(void)
{
	ft_for_each_variant(ft_rdm_pair(), by_one);
}

/* With an ignore mask, only the entry can tell which message it was. */
static void tag_of_message(void)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *buf = ft_buf_open(pair.b->node, 4);

	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++) {
		struct ft_op *recv = ft_expect(&pair.b->node->ledger,
					       FI_TAGGED | FI_RECV, TAG + i);

		FT_POST(fi_trecv(pair.b->ep, buf->data, buf->size, buf->desc,
				 FI_ADDR_UNSPEC, 0, 0xff, recv));
		ft_tsend_filled(pair.a, ft_sizes[i], TAG + i, TAG + i);
		ft_await(recv, FI_ETRUNC);
		FT_EQ(recv->result.tag, TAG + i);
	}
}

/*
 * Six, six and one parts go into ten: the third is left for the next receive.
 */
static void overfill(struct ft_pair pair, size_t part, enum ft_timing timing)
{
	struct ft_buf *buf = ft_buf_open(pair.b->node, 14 * part);
	struct ft_buf *next = ft_buf_open(pair.b->node, part);
	const struct ft_transfer transfer = { .kind = FT_MULTI_RECV,
					      .buf = buf,
					      .size = 10 * part };
	const struct ft_op *multi = NULL;

	if (timing == FT_POSTED_BEFORE)
		multi = ft_post(pair.b, &transfer);
	ft_send_filled(pair.a, 6 * part, 1);
	ft_send_filled(pair.a, 6 * part, 2);
	ft_send_filled(pair.a, part, 3);
	ft_flush(pair.a, pair.b);
	if (!multi)
		multi = ft_post(pair.b, &transfer);
	FT_UNTIL(multi->done);
	FT_CHECK(ft_is_zero(buf->data + 10 * part, 4 * part));
	FT_EQ(multi->received, 10 * part);
	FT_EQ(multi->result.err, FI_ETRUNC);
	FT_EQ(multi->result.olen, 2 * part);
	FT_CHECK(ft_is_filled(buf->data, 6 * part, 1));
	FT_CHECK(ft_is_filled(buf->data + 6 * part, 4 * part, 2));

	ft_await(ft_recv(pair.b, next, part), 0);
	FT_CHECK(ft_is_filled(next->data, part, 3));
	ft_await_all(pair.a->node);
	FT_EQ(ft_ledger_count(&pair.a->node->ledger, 0),
	      pair.a->node->ledger.posted);
}

static void overfill_each_size(enum ft_timing timing)
{
	const size_t parts[] = { 100, 10000, 30000, 200000 };
	struct ft_pair pair = ft_rdm_pair();
	size_t least = 64;

	FT_OK(fi_setopt(&pair.b->ep->fid, FI_OPT_ENDPOINT,
			FI_OPT_MIN_MULTI_RECV, &least, sizeof(least)));
	for (size_t i = 0; i < FT_COUNT(parts); i++)
		overfill(pair, parts[i], timing);
}

static void multi_recv_before(void)
{
	overfill_each_size(FT_POSTED_BEFORE);
}

static void multi_recv_after(void)
{
	overfill_each_size(FT_POSTED_AFTER);
}

static const struct ft_case cases[] = {
	{ .name = "into_nothing", .run = into_nothing },
	{ .name = "into_part", .run = into_part },
	{ .name = "one_byte_short", .run = one_byte_short },
	{ .name = "tag_of_message", .run = tag_of_message },
	{ .name = "multi_recv_before", .run = multi_recv_before },
	{ .name = "multi_recv_after", .run = multi_recv_after },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
