/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Everything that the provider takes from outside libfabric's public API, and
 * the differences between libfabric's versions. Read from the source of 1.17,
 * 1.22 and 2.6.
 *
 * Behaviour that we rely on, beside the constants below:
 *
 * - A hook's fabric call gets the fabric to wrap in attr->fabric, and that
 *   fabric's struct fi_provider as its context. It is called for every layer,
 *   lowest first, in the thread that called fi_fabric.
 * - rxm opens its core fabric with its caller's context, and keeps the pointer
 *   in its own fabric object (settle_compat_find_core).
 * - rxm's wait descriptors are epoll sets, and it ignores their event data.
 * - rxm adds its core queues to those sets only if the core completion queue's
 *   attributes still say FI_WAIT_FD after the open. It never removes them, so
 *   waiting crashes once an endpoint has closed. The tap adds them instead.
 */
#ifndef SETTLE_COMPAT_COMPAT_H
#define SETTLE_COMPAT_COMPAT_H

#include "base/util.h"

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>

/* fi_getinfo flag: do not filter the answer by FI_PROVIDER. */
#define SETTLE_GETINFO_INTERNAL (1ULL << 58)
/* fi_getinfo flags that mark a query by another provider. */
#define SETTLE_GETINFO_PRIVATE (0xfULL << 58)

/* Public in some versions only. */
#define SETTLE_BUFFERED_RECV (1ULL << 51)
#define SETTLE_PEER_OBJECT (1ULL << 43)

/* struct fi_cq_err_entry as of API 1.20, with room to grow. */
struct settle_err_entry {
	struct fi_cq_tagged_entry entry;
	size_t olen;
	int err;
	int prov_errno;
	void *err_data;
	size_t err_data_size;
	fi_addr_t src_addr;
	uint64_t reserved[8];
};

/* The inline fi_cq_readerr of newer headers writes past an older struct. */
static inline ssize_t settle_compat_readerr(struct fid_cq *cq,
					    struct settle_err_entry *error)
{
	return cq->ops->readerr(cq, (struct fi_cq_err_entry *)error, 0);
}

/* How much of an error entry an application of that API version has. */
size_t settle_compat_err_size(uint32_t api_version);

/* The running library's newest fi_getinfo: older ones drop newer hints. */
int settle_compat_getinfo(uint32_t version, const char *node,
			  const char *service, uint64_t flags,
			  const struct fi_info *hints, struct fi_info **info);

/* The fabric beneath one of rxm's that was opened with a unique context. */
struct fid_fabric *settle_compat_find_core(struct fid_fabric *rxm,
					   const void *context);

#endif
