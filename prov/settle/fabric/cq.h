/* SPDX-License-Identifier: BSD-2-Clause */
/* What every completion queue has: a backlog, and a way to wait for it. */
#ifndef SETTLE_FABRIC_CQ_H
#define SETTLE_FABRIC_CQ_H

#include "fabric/pollable.h"

struct settle_cq;

/* How completions reach the backlog. All are called with the lock held. */
struct settle_cq_ops {
	/* As fi_cq_readfrom. It may be unlocked under FI_THREAD_DOMAIN. */
	ssize_t (*read)(struct settle_cq *cq, void *buf, size_t count,
			fi_addr_t *sources);
	/* NULL if it has no text for that error. */
	const char *(*strerror)(struct settle_cq *cq, int prov_errno,
				const void *err_data);
	/* Optional: before fi_cq_readerr looks at the backlog. */
	void (*fill)(struct settle_cq *cq);
	/* Optional: once the close is certain. */
	void (*closing)(struct settle_cq *cq);
};

struct settle_cq {
	struct fid_cq fid;
	struct settle_pollable pollable;
	struct settle_backlog backlog;
	const struct settle_cq_ops *ops;
	struct fi_ops_cq fid_ops;
	bool locked;
	bool waits_for_threshold;
	/* fi_cq_signal, until a blocking read has returned for it. */
	atomic_bool signaled;
};

static inline struct settle_cq *settle_to_cq(void *fid)
{
	return fid;
}

/* Zero for an unknown format. */
size_t settle_cq_entry_size(enum fi_cq_format format);

/*
 * Allocates `size` bytes that start with the CQ. `inner_attr` gets what to ask
 * of a lower provider.
 */
int settle_cq_create(struct fid_domain *fid, const struct fi_cq_attr *attr,
		     size_t size, struct fi_cq_attr *inner_attr,
		     struct settle_cq **result);
/* If this fails, the caller closes `inner` and frees the CQ. */
int settle_cq_start(struct settle_cq *cq, const struct settle_cq_ops *ops,
		    struct fid *inner, void *context);
/* NULL for anything but one of our completion queues. */
struct settle_cq *settle_cq_from(struct fid *fid);

/* fi_cq_read, in every case. */
ssize_t settle_cq_read(struct fid_cq *fid, void *buf, size_t count);
int settle_cq_trywait(struct settle_cq *cq);

#endif
