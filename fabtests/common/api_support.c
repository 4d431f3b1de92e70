/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api_support.h"

int api_main(int argc, char **argv, const struct ft_case *cases, size_t count)
{
	FT_OK(setenv("FI_OFI_SETTLE_SUMMARY", "1", 1));
	return ft_main(argc, argv, cases, count);
}

struct ft_op *expect(struct ft_ep *ep, uint64_t flags, uint64_t tag)
{
	return ft_expect(&ep->node->ledger, flags, tag);
}

struct ft_buf *filled_buf(struct ft_ep *ep, size_t size, unsigned int seed)
{
	struct ft_buf *buf = ft_buf_open(ep->node, size);

	ft_fill(buf->data, size, seed);
	return buf;
}

struct ft_op *send_filled(struct ft_ep *ep, size_t size, unsigned int seed)
{
	return ft_send(ep, filled_buf(ep, size, seed), size);
}

struct ft_op *tsend_filled(struct ft_ep *ep, size_t size, unsigned int seed)
{
	const struct ft_transfer transfer = { .kind = FT_TSEND,
					      .buf = filled_buf(ep, size, seed),
					      .size = size,
					      .tag = TAG };

	return ft_post(ep, &transfer);
}

struct ft_op *recv_small(struct ft_ep *ep)
{
	return ft_recv(ep, ft_buf_open(ep->node, SMALL), SMALL);
}

void post_trecvmsg(struct ft_ep *ep, struct ft_buf *buf, void *context,
		   uint64_t flags)
{
	struct fi_msg_tagged msg = { .addr = FI_ADDR_UNSPEC,
				     .tag = TAG,
				     .context = context };
	struct iovec iov;

	if (buf) {
		iov = (struct iovec){ buf->data, buf->size };
		msg.msg_iov = &iov;
		msg.desc = &buf->desc;
		msg.iov_count = 1;
	}
	FT_POST(fi_trecvmsg(ep->ep, &msg, flags));
}

void check_truncated(const struct ft_op *op, size_t excess)
{
	FT_EQ(op->result.err, FI_ETRUNC);
	/* On MSG over tcp, libfabric 1.x itself leaves olen at zero. */
	if (op->result.olen || FI_MAJOR(fi_version()) > 1 ||
	    !ft_provider_has("tcp") || ft_opts.type == FI_EP_RDM)
		FT_EQ(op->result.olen, excess);
}

struct ft_ep *lone_ep(const struct ft_config *config)
{
	return ft_ep_open(ft_node_open(config));
}

void replace_cq(struct ft_node *node, struct fi_cq_attr *attr)
{
	node->config.format = attr->format;
	FT_CLOSE(node->tx_cq);
	FT_OK(fi_cq_open(node->domain, attr, &node->tx_cq, node));
	node->rx_cq = node->tx_cq;
}

static void capture_close(struct ft_ep *ep, char *text, size_t size)
{
	int capture = memfd_create("stderr", MFD_CLOEXEC);
	int saved = dup(STDERR_FILENO);
	int ret;

	FT_CHECK(capture >= 0 && saved >= 0);
	FT_EQ(dup2(capture, STDERR_FILENO), STDERR_FILENO);
	ret = fi_close(&ep->ep->fid);
	FT_EQ(dup2(saved, STDERR_FILENO), STDERR_FILENO);
	FT_OK(ret);
	ep->ep = NULL;
	FT_CHECK(pread(capture, text, size - 1, 0) >= 0);
	close(capture);
	close(saved);
}

static size_t field(const char *text, const char *name)
{
	const char *found = strstr(text, name);

	if (!found || strstr(found + 1, name))
		FT_FAIL("expected one summary line at close, got \"%s\"", text);
	return strtoul(found + strlen(name), NULL, 10);
}

struct summary close_for_summary(struct ft_ep *ep)
{
	char text[8192] = "";

	capture_close(ep, text, sizeof(text));
	return (struct summary){ .posted = field(text, " posted="),
				 .completed = field(text, " completed="),
				 .failed = field(text, " failed="),
				 .canceled = field(text, " canceled=") };
}

static struct summary summarize(const struct ft_ledger *ledger)
{
	struct summary sum = { 0 };

	for (size_t i = 0; i < ledger->posted; i++) {
		const struct ft_op *op = &ledger->ops[i];

		/* The notice of a peer's write belongs to no post. */
		if (op->flags & FI_REMOTE_WRITE)
			continue;
		sum.posted++;
		if (!op->result.err)
			sum.completed++;
		else if (op->result.err == FI_ECANCELED)
			sum.canceled++;
		else
			sum.failed++;
	}
	return sum;
}

void settle(struct ft_ep *ep)
{
	struct summary layer = close_for_summary(ep);
	struct summary ledger;

	ft_drain(ep->node);
	ft_ledger_verify(&ep->node->ledger);
	ledger = summarize(&ep->node->ledger);
	FT_EQ(layer.posted, ledger.posted);
	FT_EQ(layer.completed, ledger.completed);
	FT_EQ(layer.failed, ledger.failed);
	FT_EQ(layer.canceled, ledger.canceled);
}

void settle_pair(struct ft_pair pair)
{
	settle(pair.a);
	settle(pair.b);
}
