/* SPDX-License-Identifier: BSD-2-Clause */
/* What every endpoint and shared receive context has. */
#ifndef SETTLE_FABRIC_EP_H
#define SETTLE_FABRIC_EP_H

#include "fabric/av.h"
#include "fabric/dump.h"
#include "fabric/pollable.h"
#include "status/layout.h"
#include "track/tracker.h"

enum {
	SETTLE_EP_TX_CQ,
	SETTLE_EP_RX_CQ,
	SETTLE_EP_FIRST_COUNTER,
	SETTLE_EP_THREAD = SETTLE_EP_FIRST_COUNTER + SETTLE_COUNTERS,
	SETTLE_EP_POLLABLES
};

struct fi_settle_lost_peer;
struct settle_ep;

/* What differs between kinds of endpoint. All are called with the lock held. */
struct settle_ep_ops {
	/* Stops the transport, and leaves what is unfinished in the tracker. */
	int (*stop)(struct settle_ep *ep);
	/* Takes in what has finished already. */
	void (*collect)(struct settle_ep *ep);
	/* Returns when to call again. */
	uint64_t (*run_timers)(struct settle_ep *ep, uint64_t now);
	int (*cancel_receive)(struct settle_ep *ep, struct settle_op *op);

	/* The rest are optional. This pair does what it takes to end a send. */
	void (*abort)(struct settle_ep *ep, struct settle_op *op);
	int (*disconnect)(struct settle_ep *ep, fi_addr_t addr);
	/* At a cancel: asks the peer to drop it. This ends nothing itself. */
	void (*withdraw)(struct settle_ep *ep, struct settle_op *op);
	/* Takes the oldest unread loss. False if there is none. */
	bool (*read_loss)(struct settle_ep *ep,
			  struct fi_settle_lost_peer *lost);
	/* For an endpoint whose CQs and counters wrap nothing. */
	void (*progress)(struct settle_ep *ep);
	int (*trywait)(struct settle_ep *ep);
};

struct settle_direction {
	uint64_t default_flags;
	/* An inner queue is bound without this, so that we see every end. */
	bool selective;
};

struct settle_ep {
	struct fid_ep fid;
	/* The lower provider's endpoint, if it wraps one. */
	struct fid_ep *inner;
	struct settle_tracker track;
	struct settle_member member;
	struct settle_direction tx;
	struct settle_direction rx;
	bool locked;

	/* Something has been posted since its timers last ran. */
	bool posting;
	atomic_bool alerted;
	/* When a poller should next run them, and when a sleeper must. */
	uint64_t due;
	uint64_t alarm;
	/* How soon after a post a sleeper must, for the endpoint's own sake. */
	uint64_t first_timer;
	uint64_t deadline;

	const struct settle_ep_ops *ops;
	struct settle_domain *domain;
	struct settle_pollable *pollables[SETTLE_EP_POLLABLES];
	/* An event queue that must be read even if the application does not. */
	struct settle_eq *watched_eq;
	struct settle_av *av;
	struct settle_list av_link;
	struct settle_ep_status status;
	struct settle_dump dump;

	/* FI_EP_UNSPEC for a shared context. */
	enum fi_ep_type type;
	uint64_t caps;
	bool enabled;
	bool resumes;
	size_t size;
};

static inline struct settle_ep *settle_to_ep(void *fid)
{
	return fid;
}

static settle_inline const struct settle_direction *
settle_ep_direction(const struct settle_ep *ep, enum settle_kind kind)
{
	return settle_kind_receives(kind) ? &ep->rx : &ep->tx;
}

/* These refuse what would bypass the tracking. */
int settle_ep_check_info(const struct fi_info *info);
int settle_ep_check_srx(const struct fi_rx_attr *attr);
/*
 * Allocates `size` bytes that start with the endpoint. `info` is NULL for a
 * shared context. The caller sets the ops tables but for data transfer.
 */
struct settle_ep *settle_ep_create(struct fid_domain *fid,
				   const struct fi_info *info, size_t size,
				   void *context);
/* Hands it to the application or, if `ret` is an error, frees it. */
int settle_ep_publish(struct settle_ep *ep, struct fid_ep **fid, int ret);
int settle_ep_close(struct fid *fid);
/* When no read of those endpoints' queues can be under way. */
void settle_ep_free_closed_locked(struct settle_progress *progress);

/* Any thread: has its timers run at the next opportunity. */
void settle_ep_alert(struct settle_ep *ep);
/* Any thread: sends the next post down the general path. */
void settle_ep_leave_fast_path(struct settle_ep *ep);

void settle_ep_learn_name(struct settle_ep *ep, struct fid *named);
/* For the commands that no kind of endpoint has. */
int settle_ep_refuse_control(int command);
/* For the slots of fi_ops_ep and fi_ops_cm that it has no use for. */
int settle_ep_no_context(void);
int settle_ep_no_join(void);
int settle_ep_unsupported(void);

#endif
