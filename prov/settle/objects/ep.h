/* SPDX-License-Identifier: BSD-2-Clause */
/* Endpoints and shared receive contexts. */
#ifndef SETTLE_OBJECTS_EP_H
#define SETTLE_OBJECTS_EP_H

#include "objects/eq.h"
#include "objects/reader.h"
#include "peer/guard.h"
#include "report/sheet.h"

enum {
	SETTLE_EP_TX_CQ,
	SETTLE_EP_RX_CQ,
	SETTLE_EP_FIRST_COUNTER,
	SETTLE_EP_THREAD = SETTLE_EP_FIRST_COUNTER + SETTLE_COUNTERS,
	SETTLE_EP_READERS
};

struct settle_direction {
	uint64_t default_flags;
	/* The inner queue is bound without this, so that we see every end. */
	bool selective;
};

struct settle_ep {
	struct fid_ep fid;
	struct settle_tracker track;
	struct settle_member member;
	struct settle_direction tx;
	struct settle_direction rx;
	bool locked;

	/* Nothing has been posted since it was last serviced. */
	bool dormant;
	atomic_bool alerted;

	uint64_t due;
	uint64_t alarm;

	struct settle_domain *domain;
	struct settle_reader *readers[SETTLE_EP_READERS];
	/* A bit for each of those that the inner endpoint has yet to get. */
	unsigned int held_binds;
	struct settle_eq_source events;
	struct settle_ep *srx;
	struct settle_av *av;
	struct settle_list av_link;
	struct settle_thread *thread;
	uint64_t caps;
	/* Of a shared context: how many endpoints are bound to it. */
	int users;
	struct settle_guard guard;
	struct settle_sheet sheet;

	/* FI_EP_UNSPEC for a shared context. */
	enum fi_ep_type type;

	bool enabled;
	bool honours_multi_recv;
	/* Its connection has been shut down. */
	bool stopped;
	/* The event queue has said that the connection is gone. */
	atomic_bool disconnected;
};

static inline struct settle_ep *settle_to_ep(void *fid)
{
	return fid;
}

static inline struct fid_ep *settle_inner(struct fid_ep *fid)
{
	return settle_to_ep(fid)->track.inner;
}

/* NULL for anything but one of our endpoints or shared contexts. */
struct settle_ep *settle_ep_from(struct fid *fid);

/* The lower object that has its address. */
static inline struct fid *settle_ep_named(struct settle_ep *ep)
{
	return ep->guard.rdm ? settle_rdm_listener(ep->guard.rdm) :
			       &ep->track.inner->fid;
}

/* ep.c */
int settle_ep_open(struct fid_domain *domain, struct fi_info *info,
		   struct fid_ep **fid, void *context);
int settle_srx_open(struct fid_domain *domain, struct fi_rx_attr *attr,
		    struct fid_ep **fid, void *context);
/* Once it has left its group. */
void settle_ep_free(struct settle_ep *ep);

/* control.c */
extern struct fi_ops_ep settle_ep_ops;
int settle_ep_control(struct fid *fid, int command, void *arg);
void settle_ep_learn_names(struct settle_ep *ep);

/* bind.c */
int settle_ep_bind(struct fid *fid, struct fid *other, uint64_t flags);
/* Just before the inner endpoint is enabled. */
int settle_ep_pass_binds_locked(struct settle_ep *ep);
/* Lets the sleepers of our own RDM endpoint hear its core provider. */
int settle_ep_join_waits_locked(struct settle_ep *ep);
void settle_ep_leave_waits_locked(struct settle_ep *ep);
void settle_ep_unbind_locked(struct settle_ep *ep);
bool settle_ep_uses(const struct settle_ep *ep,
		    const struct settle_reader *reader);
/* A completion queue is closing: shared contexts must report elsewhere. */
void settle_srx_forget_locked(struct settle_group *group,
			      const struct settle_reader *cq);

/* close.c */
int settle_ep_close(struct fid *fid);
/* When no read of the group's queues can be under way. */
void settle_ep_free_departed_locked(struct settle_group *group);
int settle_ep_shutdown_locked(struct settle_ep *ep, uint64_t flags);

/* cm.c */
extern struct fi_ops_cm settle_cm_ops;

#endif
