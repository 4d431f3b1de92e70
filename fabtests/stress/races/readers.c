/* SPDX-License-Identifier: BSD-2-Clause */
/* The ways to take completions from a queue that other threads read too. */
#include <poll.h>
#include <unistd.h>

#include "races.h"

#define BATCH 3

static size_t record(struct ft_node *node, struct fid_cq *cq, ssize_t ret,
		     const struct fi_cq_tagged_entry *entries)
{
	size_t stride = node->config.format == FI_CQ_FORMAT_TAGGED ?
				sizeof(struct fi_cq_tagged_entry) :
				sizeof(struct fi_cq_data_entry);
	struct fi_cq_err_entry error = { 0 };

	for (ssize_t i = 0; i < ret; i++)
		ft_record_read(
			node, cq, 1,
			(const void *)((const char *)entries + i * stride));
	if (ret >= 0 || ret == -FI_EAGAIN)
		return ret > 0 ? (size_t)ret : 0;
	FT_EQ(ret, -FI_EAVAIL);
	/* Another reader may get there first. */
	ret = fi_cq_readerr(cq, &error, 0);
	if (ret != -FI_EAGAIN) {
		FT_CHECK(ret == 1 && error.err);
		ft_ledger_record(&node->ledger, &error, node->config.format);
	}
	return ret == 1;
}

size_t read_once(struct ft_node *node, struct fid_cq *cq)
{
	struct fi_cq_tagged_entry entries[BATCH] = { 0 };

	return record(node, cq, fi_cq_read(cq, entries, BATCH), entries);
}

void poll_queue(struct actor *actor)
{
	struct reader *reader = (struct reader *)actor;

	if (!read_once(reader->node, reader->cq))
		usleep(ft_random_below(200));
}

void sleep_in_sread(struct actor *actor)
{
	struct reader *reader = (struct reader *)actor;
	struct fi_cq_tagged_entry entries[BATCH] = { 0 };
	size_t count = 1 + ft_random_below(BATCH);

	record(reader->node, reader->cq,
	       fi_cq_sread(reader->cq, entries, count, NULL, -1), entries);
}

void sleep_on_descriptor(struct actor *actor)
{
	struct reader *reader = (struct reader *)actor;
	struct pollfd watch = { .events = POLLIN };
	struct fid *fid = &reader->cq->fid;
	int ret = fi_trywait(reader->node->fabric, &fid, 1);

	if (ret != -FI_EAGAIN)
		FT_OK(ret);
	FT_OK(fi_control(fid, FI_GETWAIT, &watch.fd));
	if (!ret)
		FT_EQ(poll(&watch, 1, -1), 1);
	read_once(reader->node, reader->cq);
}

void watch_counters(struct actor *actor)
{
	struct ft_node *node = ((struct reader *)actor)->node;
	struct fid_cntr *cntr =
		ft_random_below(2) ? node->tx_cntr : node->rx_cntr;
	int ret = fi_cntr_wait(cntr, fi_cntr_read(cntr) + 1, 2);

	FT_CHECK(!ret || ret == -FI_ETIMEDOUT || ret == -FI_EAVAIL);
	if (ret == -FI_EAVAIL)
		fi_cntr_readerr(cntr);
}
