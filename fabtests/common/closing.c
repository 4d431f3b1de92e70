/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

size_t ft_verify_settled(struct ft_node *node)
{
	const struct ft_ledger *ledger = &node->ledger;

	ft_drain(node);
	ft_ledger_verify(ledger);
	for (size_t i = 0; i < ledger->posted; i++)
		if (ledger->ops[i].result.err)
			FT_EQ(ledger->ops[i].result.err, FI_ECANCELED);
	ft_ledger_verify_order(ledger);
	return ft_ledger_count(ledger, FI_ECANCELED);
}

size_t ft_settle(struct ft_ep *ep)
{
	ft_ep_close(ep);
	return ft_verify_settled(ep->node);
}

static size_t field(const char *text, const char *name)
{
	const char *found = strstr(text, name);

	if (!found || strstr(found + 1, name))
		FT_FAIL("expected one summary line at close, got \"%s\"", text);
	return strtoul(found + strlen(name), NULL, 10);
}

struct ft_summary ft_close_for_summary(struct ft_ep *ep)
{
	const char *text;

	ft_capture_start();
	ft_ep_close(ep);
	text = ft_capture_stop();
	return (struct ft_summary){ .posted = field(text, " posted="),
				    .completed = field(text, " completed="),
				    .failed = field(text, " failed="),
				    .canceled = field(text, " canceled=") };
}

static struct ft_summary summarize(const struct ft_ledger *ledger)
{
	struct ft_summary sum = { 0 };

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

void ft_close_counted(struct ft_ep *ep)
{
	struct ft_summary layer = ft_close_for_summary(ep);
	struct ft_summary ledger;

	ft_drain(ep->node);
	ft_ledger_verify(&ep->node->ledger);
	ledger = summarize(&ep->node->ledger);
	FT_EQ(layer.posted, ledger.posted);
	FT_EQ(layer.completed, ledger.completed);
	FT_EQ(layer.failed, ledger.failed);
	FT_EQ(layer.canceled, ledger.canceled);
}

void ft_close_pair_counted(struct ft_pair pair)
{
	ft_close_counted(pair.a);
	ft_close_counted(pair.b);
}
