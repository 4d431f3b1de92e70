/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading completions and errors, without a byte written out of place. */
#include <stddef.h>
#include <string.h>

#include "fabtest.h"

#define BATCH 3
#define GUARD 0x5a

static const size_t entry_sizes[] = {
	[FI_CQ_FORMAT_UNSPEC] = sizeof(struct fi_cq_entry),
	[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
	[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
	[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
	[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
};

static void check_guard(const void *buffer, size_t from, size_t size)
{
	for (size_t i = from; i < size; i++)
		FT_EQ(((const unsigned char *)buffer)[i], GUARD);
}

static void read_batch(struct ft_node *node)
{
	size_t stride = entry_sizes[node->config.format];
	struct fi_cq_tagged_entry batch[BATCH + 1];
	ssize_t count;

	memset(batch, GUARD, sizeof(batch));
	count = fi_cq_read(node->rx_cq, batch, BATCH);
	check_guard(batch, BATCH * stride, sizeof(batch));
	FT_CHECK(count && count <= BATCH);
	if (count < 0)
		ft_record_read(node, node->rx_cq, count, batch);
	for (ssize_t i = 0; i < count; i++) {
		struct fi_cq_tagged_entry entry = { 0 };

		memcpy(&entry, (char *)batch + i * stride, stride);
		ft_record_read(node, node->rx_cq, 1, &entry);
		if (node->config.format >= FI_CQ_FORMAT_MSG)
			FT_EQ(entry.len, FT_SMALL);
	}
}

/* Zero-count reads make progress, and take nothing from the queue. */
static void deliver_unread(struct ft_pair pair, int count)
{
	struct ft_buf *buf = ft_buf_open(pair.b->node, FT_SMALL);
	struct ft_buf *out = ft_buf_open(pair.a->node, FT_SMALL);
	ssize_t ret = 0;

	pair.b->node->paused = true;
	for (int seed = 0; seed < count; seed++) {
		ft_fill(out->data, FT_SMALL, seed);
		ft_recv(pair.b, buf, FT_SMALL);
		ft_send(pair.a, out, FT_SMALL);
		FT_UNTIL(((ret = fi_cq_read(pair.b->node->rx_cq, NULL, 0)) &&
			  ret != -FI_EAGAIN) ||
			 (ft_is_filled(buf->data, FT_SMALL, seed) &&
			  !ft_ledger_pending(&pair.a->node->ledger)));
		FT_CHECK(!ret || ret == -FI_EAGAIN);
	}
}

/* One round is read from the open endpoint, and one after its close. */
static void read_format(struct ft_node *sender, enum fi_cq_format format)
{
	struct fi_cq_attr attr = { .format = format };
	struct ft_node *node = ft_node_open(NULL);
	struct ft_pair pair = { .a = ft_ep_open(sender) };

	ft_replace_cq(node, &attr);
	pair.b = ft_link(pair.a, node);
	ft_ping(pair.a, pair.b);
	deliver_unread(pair, 2 * BATCH + 1);
	FT_REPEAT(read_batch(node), !ft_ledger_pending(&node->ledger));

	deliver_unread(pair, 2 * BATCH + 1);
	ft_recv_small(pair.b);
	FT_EQ(ft_close_for_summary(pair.b).canceled, 1);
	FT_REPEAT(read_batch(node), !ft_ledger_pending(&node->ledger));
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECANCELED), 1);
	ft_ep_close(pair.a);
	ft_node_close(node);
}

static void every_format(void)
{
	struct ft_node *sender = ft_node_open(NULL);
	/* Verbs itself has no tags. */
	enum fi_cq_format last =
		ft_opts.type == FI_EP_MSG && ft_provider_has("verbs") ?
			FI_CQ_FORMAT_DATA :
			FI_CQ_FORMAT_TAGGED;

	for (enum fi_cq_format f = FI_CQ_FORMAT_UNSPEC; f <= last; f++)
		read_format(sender, f);
}

static void sources_survive_close(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_SOURCE };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_ledger *ledger = &pair.b->node->ledger;

	ft_ping(pair.a, pair.b);
	deliver_unread(pair, BATCH);
	ft_close_counted(pair.b);
	FT_EQ(ft_ledger_count(ledger, 0), 1 + BATCH);
	for (size_t i = 0; i < ledger->posted; i++)
		FT_EQ(ledger->ops[i].source, pair.b->dest);
}

static void await_error(struct ft_node *node)
{
	struct fi_cq_tagged_entry entry;
	ssize_t ret;

	node->paused = true;
	FT_UNTIL((ret = fi_cq_read(node->rx_cq, &entry, 1)) != -FI_EAGAIN);
	FT_EQ(ret, -FI_EAVAIL);
	FT_EQ(fi_cq_read(node->rx_cq, &entry, 1), -FI_EAVAIL);
}

static void check_strerror(struct fid_cq *cq,
			   const struct fi_cq_err_entry *error)
{
	const size_t room = 8;
	const char *text;
	char buffer[64];

	text = fi_cq_strerror(cq, error->prov_errno, error->err_data, NULL, 0);
	FT_CHECK(text && *text);
	memset(buffer, GUARD, sizeof(buffer));
	FT_CHECK(fi_cq_strerror(cq, error->prov_errno, error->err_data, buffer,
				room));
	check_guard(buffer, room, sizeof(buffer));
}

/* With no room, the error data belongs to the provider. */
static void read_error(struct ft_node *node, size_t room)
{
	char data[64];
	struct fi_cq_err_entry error = { .err_data = room ? data : NULL,
					 .err_data_size = room };

	memset(data, GUARD, sizeof(data));
	await_error(node);
	FT_EQ(fi_cq_readerr(node->rx_cq, &error, 0), 1);
	check_guard(data, room, sizeof(data));
	if (room)
		FT_CHECK(error.err_data == data && error.err_data_size <= room);
	else if (error.err_data && error.err_data_size <= sizeof(data))
		memcpy(data, error.err_data, error.err_data_size);
	check_strerror(node->rx_cq, &error);
	ft_ledger_record(&node->ledger, &error, node->config.format);
}

/* A truncation may cost the connection, so each has endpoints of its own. */
static void read_truncation(struct ft_node *from, struct ft_node *to,
			    size_t room)
{
	struct ft_ep *sender = ft_ep_open(from);
	struct ft_ep *receiver = ft_link(sender, to);
	struct ft_op *op;

	to->paused = false;
	ft_ping(sender, receiver);
	op = ft_recv_small(receiver);
	ft_send_filled(sender, FT_SMALL + 5, 0);
	read_error(to, room);
	ft_check_truncated(op, 5);
	ft_ep_close(sender);
	ft_ep_close(receiver);
}

static void error_data(void)
{
	const size_t rooms[] = { 0, 2, 32 };
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_node *node = pair.b->node;
	struct fi_cq_err_entry none = { 0 };

	ft_ping(pair.a, pair.b);
	FT_EQ(fi_cq_readerr(node->rx_cq, &none, 0), -FI_EAGAIN);
	for (size_t i = 0; ft_opts.type == FI_EP_RDM && i < FT_COUNT(rooms);
	     i++)
		read_truncation(pair.a->node, node, rooms[i]);
	for (size_t i = 0; i < FT_COUNT(rooms); i++)
		ft_recv_small(pair.b);
	FT_EQ(ft_close_for_summary(pair.b).canceled, FT_COUNT(rooms));
	for (size_t i = 0; i < FT_COUNT(rooms); i++)
		read_error(node, rooms[i]);
	ft_ledger_verify(&node->ledger);
	FT_EQ(fi_cq_readerr(node->rx_cq, &none, 0), -FI_EAGAIN);
}

/* An old program's error entry is only this large. */
static void read_old_error(const struct ft_config *config, size_t size)
{
	struct ft_ep *ep = ft_lone_ep(config);
	struct fid_cq *cq = ep->node->rx_cq;
	struct ft_op *op = ft_recv_small(ep);
	struct fi_cq_err_entry errors[2];

	ft_ep_close(ep);
	await_error(ep->node);
	memset(errors, GUARD, sizeof(errors));
	memset(errors, 0, size);
	/* Newer headers' fi_cq_readerr itself writes the newer fields. */
	FT_EQ(cq->ops->readerr(cq, errors, 0), 1);
	check_guard(errors, size, sizeof(errors));
	FT_CHECK(errors[0].op_context == op);
	FT_EQ(errors[0].err, FI_ECANCELED);
}

/* FI_MR_BASIC and FI_LOCAL_MR, which newer headers deprecate. */
static void ask_as_in_1_4(struct fi_info *hints)
{
	hints->domain_attr->mr_mode = 1;
	hints->mode |= 1ULL << 55;
}

static void old_api_versions(void)
{
	const size_t oldest = offsetof(struct fi_cq_err_entry, err_data_size);

	read_old_error(&(struct ft_config){ .api_version = FI_VERSION(1, 5) },
		       oldest + sizeof(size_t));
	read_old_error(&(struct ft_config){ .api_version = FI_VERSION(1, 4),
					    .adjust_hints = ask_as_in_1_4 },
		       oldest);
}

static const struct ft_case cases[] = {
	{ .name = "every_format", .run = every_format },
	{ .name = "sources_survive_close",
	  .run = sources_survive_close,
	  .types = FT_RDM },
	{ .name = "error_data", .run = error_data },
	{ .name = "old_api_versions", .run = old_api_versions },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
