/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The wait object of a completion queue, counter or event queue: one epoll
 * descriptor that covers the lower provider's events, our wake-ups and a timer.
 */
#ifndef SETTLE_BASE_WAITER_H
#define SETTLE_BASE_WAITER_H

#include "base/util.h"

#include <rdma/fi_eq.h>

struct settle_waiter {
	/* What the application asked for; FI_WAIT_UNSPEC becomes FI_WAIT_FD. */
	enum fi_wait_obj kind;
	int epoll_fd;
	int wake_fd;
	int timer_fd;
	bool owns_epoll;
	/*
	 * It misses some of the inner object's events, so sleep only briefly.
	 */
	bool partial;
	bool has_edges;
	atomic_bool woken;
	uint64_t alarm;
};

/*
 * Checks the application's choice, and replaces it with the one to ask below.
 */
int settle_waiter_init(struct settle_waiter *waiter, enum fi_wait_obj *kind);

/*
 * With borrow_epoll, our descriptors join the inner object's epoll set. The
 * kernel nests only five such sets, and rxm's stacks leave none to spare.
 * `inner` may be NULL.
 */
int settle_waiter_open(struct settle_waiter *waiter, struct fid *inner,
		       bool borrow_epoll);
void settle_waiter_close(struct settle_waiter *waiter);

static inline bool settle_waiter_has_fd(const struct settle_waiter *waiter)
{
	return waiter->kind == FI_WAIT_FD || waiter->kind == FI_WAIT_POLLFD;
}

int settle_waiter_add(struct settle_waiter *waiter, int fd);
void settle_waiter_remove(struct settle_waiter *waiter, int fd);

/* For a descriptor that others read: it wakes us once for each new event. */
void settle_waiter_add_edges(struct settle_waiter *waiter, int fd);
bool settle_waiter_take_edges(struct settle_waiter *waiter);

/* FI_GETWAIT and FI_GETWAITOBJ. */
int settle_waiter_control(struct settle_waiter *waiter, int command, void *arg);

/* Any thread: publish the news, then wake. A sleeper resets, then looks. */
void settle_waiter_wake(struct settle_waiter *waiter);
void settle_waiter_reset(struct settle_waiter *waiter);
void settle_waiter_set_alarm(struct settle_waiter *waiter, uint64_t when);

/* The end of a libfabric timeout, where a negative one means none. */
uint64_t settle_waiter_limit(int timeout);

/* Returns 0, perhaps early, or -FI_EINTR after a signal handler ran. */
int settle_waiter_sleep(struct settle_waiter *waiter, uint64_t limit);

#endif
