/* SPDX-License-Identifier: BSD-2-Clause */
/* What every domain has: the entries' memory, and the progress engines. */
#ifndef SETTLE_FABRIC_DOMAIN_H
#define SETTLE_FABRIC_DOMAIN_H

#include "fabric/eq.h"
#include "fabric/progress.h"
#include "track/pool.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

struct settle_transfer_ops {
	struct fi_ops_msg msg;
	struct fi_ops_tagged tagged;
	struct fi_ops_rma rma;
	struct fi_ops_atomic atomic;
	struct fi_ops_collective *collective;
};

struct settle_domain {
	struct fid_domain fid;
	/* The lower provider's. Beneath RDM endpoints, the core provider's. */
	struct fid_domain *inner;
	struct settle_fabric *fabric;
	struct settle_eq *eq;
	/* Of a wrapped verbs domain: what a probe of a host is made from. */
	struct fi_info *info;
	struct settle_transfer_ops transfer;
	/* False if the application serialises its own data transfer calls. */
	bool locked;
	/* Closing a busy inner domain is destructive, so we count for it. */
	atomic_int users;
	struct settle_progress_pool progress_pool;
	struct settle_pool pool;
};

static inline struct settle_domain *settle_to_domain(void *fid)
{
	return fid;
}

/* For zeroed memory. The caller adds the inner domain and the ops tables. */
int settle_domain_init(struct settle_domain *domain, struct fid_fabric *fabric,
		       const struct settle_transfer_ops *transfer,
		       size_t entry_size, void *context);
void settle_domain_destroy(struct settle_domain *domain);

/* Calls that are the same in every domain. */
int settle_domain_control(struct fid *fid, int command, void *arg);
int settle_domain_ops_set(struct fid *fid, const char *name, uint64_t flags,
			  void *ops, void *context);
int settle_domain_scalable_ep(struct fid_domain *fid, struct fi_info *info,
			      struct fid_ep **ep, void *context);
int settle_domain_stx_ctx(struct fid_domain *fid, struct fi_tx_attr *attr,
			  struct fid_stx **stx, void *context);
int settle_domain_query_collective(struct fid_domain *fid,
				   enum fi_collective_op op,
				   struct fi_collective_attr *attr,
				   uint64_t flags);
int settle_domain_endpoint2(struct fid_domain *fid, struct fi_info *info,
			    struct fid_ep **ep, uint64_t flags, void *context);

#endif
