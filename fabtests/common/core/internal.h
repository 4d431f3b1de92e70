/* SPDX-License-Identifier: BSD-2-Clause */
/* What the scripted provider's files share among themselves. */
#ifndef SP_INTERNAL_H
#define SP_INTERNAL_H

#include "provider.h"

/* The result for a call of that kind: 0 unless the script fails it. */
static inline int sp_verdict(enum sp_call call)
{
	if (!(sp_script.failing_calls & 1U << call) ||
	    !sp_fault_strikes(&sp_script.fault))
		return 0;
	sp_script.failed_calls |= 1U << call;
	return sp_script.failure;
}

/* fabric.c */
void *sp_alloc(size_t size);
/* On cache lines of its own, so that any sharing is the layer's. */
void *sp_alloc_lines(size_t size);
void *sp_object(size_t size, size_t fclass, struct fi_ops *ops, void *context);
int sp_release(struct fid *fid);
int sp_close(struct fid *fid);
ssize_t sp_unsupported(void);

/* queues.c */
int sp_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
	       struct fid_cq **fid, void *context);
int sp_eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr,
	       struct fid_eq **fid, void *context);
int sp_trywait(struct fid_fabric *fabric, struct fid **fids, int count);
/* The place of one more entry, for the caller to fill. */
struct sp_entry *sp_cq_add(struct sp_queue *cq);
void sp_cq_purge(struct sp_queue *cq, const struct sp_ep *ep);
void sp_eq_write(struct sp_queue *eq, struct sp_event *event);
void sp_eq_purge(struct sp_queue *eq, const struct sp_ep *ep);

/* counter.c */
int sp_cntr_open(struct fid_domain *domain, struct fi_cntr_attr *attr,
		 struct fid_cntr **fid, void *context);

/* endpoint.c */
struct sp_ep *sp_ep_create(size_t fclass, bool verbs, void *context);
int sp_ep_open(struct fid_domain *domain, struct fi_info *info,
	       struct fid_ep **fid, void *context);
int sp_srx_open(struct fid_domain *domain, struct fi_rx_attr *attr,
		struct fid_ep **fid, void *context);

/* post.c */
extern struct fi_ops_msg sp_msg_ops;
extern struct fi_ops_tagged sp_tagged_ops;
extern struct fi_ops_rma sp_rma_ops;
size_t sp_work_size(const struct sp_work *work);

/* null.c */
void sp_null_post(struct sp_ep *ep, uint64_t flags, uint64_t tag,
		  void *context);

/* regions.c */
extern struct fi_ops_mr sp_mr_ops;
bool sp_overlap(const struct iovec *iov, const void *buf, size_t len);
/* Where an RMA lands, or NULL if its key does not allow it. */
char *sp_region_resolve(const struct sp_domain *domain,
			const struct sp_work *work);

/* connect.c */
extern struct fi_ops_cm sp_cm_ops;
void sp_adopt_request(struct sp_ep *ep, struct fid *handle);
/* For a close: tells the peer, and forgets the endpoint's events. */
void sp_disconnect(struct sp_ep *ep);
bool sp_move_event(struct sp_ep *ep);
void sp_event_discard(struct sp_event *event);
void sp_hang_up(struct sp_ep *ep);

#endif
