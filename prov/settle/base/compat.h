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
 * - rxm's wait descriptors are epoll sets, and it ignores their event data. It
 *   never removes a closed endpoint's queues from them, so waiting then
 * crashes.
 * - In rxm, a prov_errno of -FI_ECANCELED marks a receive that it withdrew.
 * - rxm crashes if a queue is read between an endpoint's bind and its enable.
 * - A tcp endpoint is one socket, and a read of no entries makes progress on
 * it.
 * - verbs' registration cache answers with the same object while it is valid.
 */
#ifndef SETTLE_BASE_COMPAT_H
#define SETTLE_BASE_COMPAT_H

#include "base/quirks.h"

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>

/* fi_getinfo flag: do not filter the answer by FI_PROVIDER. */
#define SETTLE_GETINFO_INTERNAL (1ULL << 58)
/* fi_getinfo flag: ask core providers only, whatever FI_PROVIDER layers. */
#define SETTLE_GETINFO_CORE_ONLY (1ULL << 59)
/* fi_getinfo flags that mark a query by another provider. */
#define SETTLE_GETINFO_PRIVATE (0xfULL << 58)

/* fi_mr_reg flag: bypass the registration cache, so that a close revokes. */
#define SETTLE_MR_NOCACHE (1ULL << 60)

#define SETTLE_VERBS_DEFAULT_CQ_SIZE 1024

/* prov_errno of verbs: the status of a work completion. */
#define SETTLE_VERBS_TOO_LONG 1
/* What Soft-RoCE gives a receive in place of that. */
#define SETTLE_VERBS_BAD_WORK_REQUEST 2
#define SETTLE_VERBS_FAILED_AT_PEER 11
#define SETTLE_VERBS_RETRY_EXCEEDED 12
/* And of a connection event: why the request was rejected. */
#define SETTLE_VERBS_NO_LISTENER 8

/*
 * What tcp puts on the wire before each transfer, and at most to connect. They
 * serve to compare what we posted with what its socket has taken.
 */
#define SETTLE_TCP_HEADER 16
#define SETTLE_TCP_HANDSHAKE 57

/*
 * tcp 1.17's fi_trywait returns this once after it has lost a connection with
 * a send blocked: it tries to update a socket that it no longer watches.
 */
#define SETTLE_TCP_SOCKET_GONE (-FI_ENOENT)

/* Public in some versions only. */
#define SETTLE_BUFFERED_RECV (1ULL << 51)
#define SETTLE_PEER_OBJECT (1ULL << 43)
#define SETTLE_MR_DMABUF (1ULL << 40)
#define SETTLE_LOCAL_MR (1ULL << 55)
#define SETTLE_MR_BASIC (1 << 0)
#define SETTLE_MR_SCALABLE (1 << 1)
#define SETTLE_AV_EVENT (1ULL << 24)
#define SETTLE_FIREWALL_ADDR (1ULL << 42)
#define SETTLE_OPT_FIREWALL_ADDR 20
#define SETTLE_EFIREWALLADDR 271

/* struct fi_ops_av as of API 2.0. */
struct settle_ops_av {
	size_t size;
	__typeof__(((struct fi_ops_av *)0)->insert) insert;
	__typeof__(((struct fi_ops_av *)0)->insertsvc) insertsvc;
	__typeof__(((struct fi_ops_av *)0)->insertsym) insertsym;
	__typeof__(((struct fi_ops_av *)0)->remove) remove;
	__typeof__(((struct fi_ops_av *)0)->lookup) lookup;
	__typeof__(((struct fi_ops_av *)0)->straddr) straddr;
	__typeof__(((struct fi_ops_av *)0)->av_set) av_set;
	int (*insert_auth_key)(struct fid_av *av, const void *key, size_t size,
			       fi_addr_t *addr, uint64_t flags);
	int (*lookup_auth_key)(struct fid_av *av, fi_addr_t addr, void *key,
			       size_t *size);
	int (*set_user_id)(struct fid_av *av, fi_addr_t addr, fi_addr_t user_id,
			   uint64_t flags);
};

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

#endif
