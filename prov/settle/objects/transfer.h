/* SPDX-License-Identifier: BSD-2-Clause */
/* The data transfer calls of an endpoint, which transfer/ implements. */
#ifndef SETTLE_OBJECTS_TRANSFER_H
#define SETTLE_OBJECTS_TRANSFER_H

#include <rdma/fi_atomic.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

extern struct fi_ops_msg settle_msg_ops;
extern struct fi_ops_tagged settle_tagged_ops;
extern struct fi_ops_rma settle_rma_ops;
extern struct fi_ops_atomic settle_atomic_ops;

/* A domain's copy of those, which the calls below fit to its threading. */
struct settle_transfer_ops {
	struct fi_ops_msg msg;
	struct fi_ops_tagged tagged;
	struct fi_ops_rma rma;
	struct fi_ops_atomic atomic;
};

void settle_transfer_quicken_posts(struct settle_transfer_ops *ops);
void settle_transfer_lock_injects(struct settle_transfer_ops *ops);
void settle_transfer_use_rdm(struct settle_transfer_ops *ops);

#endif
