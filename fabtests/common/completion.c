/* SPDX-License-Identifier: BSD-2-Clause */
/* From the completion queues into the ledger. */
#include "fabtest.h"

struct ft_op *ft_record_read(struct ft_node *node, struct fid_cq *cq,
			     ssize_t ret, const struct fi_cq_tagged_entry *read)
{
	struct fi_cq_err_entry entry = { 0 };

	if (ret == -FI_EAGAIN)
		return NULL;
	if (ret == -FI_EAVAIL) {
		FT_EQ(fi_cq_readerr(cq, &entry, 0), 1);
		FT_CHECK(entry.err);
	} else {
		FT_EQ(ret, 1);
		entry.op_context = read->op_context;
		entry.flags = read->flags;
		entry.len = read->len;
		entry.buf = read->buf;
		entry.data = read->data;
		entry.tag = read->tag;
	}
	return ft_ledger_record(&node->ledger, &entry, node->config.format);
}

struct ft_op *ft_read_one(struct ft_node *node, struct fid_cq *cq)
{
	struct fi_cq_tagged_entry entry = { 0 };
	fi_addr_t source = FI_ADDR_NOTAVAIL;
	ssize_t ret = node->config.caps & FI_SOURCE ?
			      fi_cq_readfrom(cq, &entry, 1, &source) :
			      fi_cq_read(cq, &entry, 1);
	struct ft_op *op = ft_record_read(node, cq, ret, &entry);

	if (op)
		op->source = source;
	return op;
}

size_t ft_drain_cq(struct ft_node *node, struct fid_cq *cq)
{
	size_t count = 0;

	while (cq && ft_read_one(node, cq))
		count++;
	return count;
}

size_t ft_drain(struct ft_node *node)
{
	size_t count = ft_drain_cq(node, node->tx_cq);

	if (node->config.separate_cqs)
		count += ft_drain_cq(node, node->rx_cq);
	return count;
}

int ft_trywait(const struct ft_node *node, struct fid *fid)
{
	int ret = fi_trywait(node->fabric, &fid, 1);

	if (ret != -FI_EAGAIN)
		FT_OK(ret);
	return ret;
}

void ft_progress_for(int ms)
{
	struct ft_wait wait = { 0 };

	while (ft_wait_more(&wait, ms))
		ft_progress();
}

void ft_await_all(struct ft_node *node)
{
	struct ft_wait wait = { 0 };

	while (ft_ledger_pending(&node->ledger) &&
	       ft_wait_more(&wait, ft_timeout_ms())) {
		ft_drain(node);
		ft_progress();
	}
	ft_ledger_verify(&node->ledger);
}
