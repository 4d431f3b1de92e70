/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/transfer.h"

#include <rdma/fi_collective.h>

#include "base/log.h"
#include "transfer/atomic.h"
#include "transfer/msg.h"
#include "transfer/rma.h"
#include "transfer/tagged.h"

static ssize_t no_collective(void)
{
	return settle_refuse("a collective operation");
}

static struct fi_ops_collective collective_ops = {
	.size = offsetof(struct fi_ops_collective, msg) + sizeof(void *),
	.barrier = (void *)no_collective,
	.broadcast = (void *)no_collective,
	.alltoall = (void *)no_collective,
	.allreduce = (void *)no_collective,
	.allgather = (void *)no_collective,
	.reduce_scatter = (void *)no_collective,
	.reduce = (void *)no_collective,
	.scatter = (void *)no_collective,
	.gather = (void *)no_collective,
	.msg = (void *)no_collective,
};

struct settle_transfer_ops settle_transfer_ops(void)
{
	return (struct settle_transfer_ops){
		.msg = settle_msg_ops,
		.tagged = settle_tagged_ops,
		.rma = settle_rma_ops,
		.atomic = settle_atomic_ops,
		.collective = &collective_ops,
	};
}
