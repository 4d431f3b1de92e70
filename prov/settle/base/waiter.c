/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/waiter.h"

#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/log.h"

int settle_waiter_init(struct settle_waiter *waiter, enum fi_wait_obj *kind)
{
	waiter->kind = *kind == FI_WAIT_UNSPEC ? FI_WAIT_FD : *kind;
	waiter->epoll_fd = waiter->wake_fd = waiter->timer_fd = -1;
	waiter->alarm = SETTLE_NEVER;

	switch (waiter->kind) {
	case FI_WAIT_FD:
	case FI_WAIT_POLLFD:
		*kind = FI_WAIT_FD;
		return 0;
	case FI_WAIT_NONE:
	case FI_WAIT_YIELD:
		*kind = FI_WAIT_NONE;
		return 0;
	case FI_WAIT_SET:
		return settle_refuse("a wait set");
	default:
		return settle_refuse("this kind of wait object");
	}
}

int settle_waiter_add(struct settle_waiter *waiter, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (!settle_waiter_has_fd(waiter) ||
	    !epoll_ctl(waiter->epoll_fd, EPOLL_CTL_ADD, fd, &event) ||
	    errno == EEXIST)
		return 0;
	SETTLE_WARN(CORE, "cannot extend a wait object: %s\n", strerror(errno));
	return -errno;
}

void settle_waiter_remove(struct settle_waiter *waiter, int fd)
{
	if (settle_waiter_has_fd(waiter))
		epoll_ctl(waiter->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
}

void settle_waiter_add_edges(struct settle_waiter *waiter, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET,
				     .data.u32 = 1 };

	if (settle_waiter_has_fd(waiter) &&
	    !epoll_ctl(waiter->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		waiter->has_edges = true;
}

bool settle_waiter_take_edges(struct settle_waiter *waiter)
{
	struct epoll_event events[16];
	int count = waiter->has_edges ? epoll_wait(waiter->epoll_fd, events,
						   settle_count_of(events), 0) :
					0;
	bool any = false;

	for (int i = 0; i < count; i++)
		any |= events[i].data.u32;
	return any;
}

static int open_descriptors(struct settle_waiter *waiter, int inner_fd)
{
	int ret = 0;

	waiter->epoll_fd =
		waiter->owns_epoll ? epoll_create1(EPOLL_CLOEXEC) : inner_fd;
	waiter->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	waiter->timer_fd =
		timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (waiter->epoll_fd < 0 || waiter->wake_fd < 0 ||
	    waiter->timer_fd < 0) {
		SETTLE_WARN(CORE, "no descriptors for a wait object: %s\n",
			    strerror(errno));
		return -errno;
	}
	if (waiter->owns_epoll && inner_fd >= 0)
		ret = settle_waiter_add(waiter, inner_fd);
	if (!ret)
		ret = settle_waiter_add(waiter, waiter->wake_fd);
	return ret ? ret : settle_waiter_add(waiter, waiter->timer_fd);
}

int settle_waiter_open(struct settle_waiter *waiter, struct fid *inner,
		       bool borrow_epoll)
{
	int inner_fd = -1, ret;

	if (!settle_waiter_has_fd(waiter))
		return 0;
	ret = inner ? fi_control(inner, FI_GETWAIT, &inner_fd) : 0;
	/* The utility counters keep their descriptors to themselves. */
	waiter->partial = ret == -FI_ENOSYS && inner->fclass == FI_CLASS_CNTR;
	if (ret && !waiter->partial)
		return ret;
	waiter->owns_epoll = !borrow_epoll || inner_fd < 0;
	ret = open_descriptors(waiter, inner_fd);
	if (ret)
		settle_waiter_close(waiter);
	return ret;
}

static void close_descriptor(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void settle_waiter_close(struct settle_waiter *waiter)
{
	close_descriptor(&waiter->timer_fd);
	close_descriptor(&waiter->wake_fd);
	if (waiter->owns_epoll)
		close_descriptor(&waiter->epoll_fd);
}

static int list_descriptors(struct settle_waiter *waiter,
			    struct fi_wait_pollfd *list)
{
	bool room = list->nfds >= 1;

	list->nfds = 1;
	list->change_index = 1;
	if (!room)
		return -FI_ETOOSMALL;
	list->fd[0] =
		(struct pollfd){ .fd = waiter->epoll_fd, .events = POLLIN };
	return 0;
}

int settle_waiter_control(struct settle_waiter *waiter, int command, void *arg)
{
	if (command == FI_GETWAITOBJ) {
		*(enum fi_wait_obj *)arg = waiter->kind;
		return 0;
	}
	if (command != FI_GETWAIT || waiter->partial)
		return -FI_ENOSYS;
	if (waiter->kind == FI_WAIT_POLLFD)
		return list_descriptors(waiter, arg);
	if (waiter->kind != FI_WAIT_FD)
		return -FI_ENODATA;
	*(int *)arg = waiter->epoll_fd;
	return 0;
}

void settle_waiter_wake(struct settle_waiter *waiter)
{
	if (waiter->wake_fd >= 0 && !atomic_exchange(&waiter->woken, true))
		eventfd_write(waiter->wake_fd, 1);
}

void settle_waiter_reset(struct settle_waiter *waiter)
{
	eventfd_t count;

	/*
	 * While the waker has yet to write, the flag stays for the next reset.
	 */
	if (atomic_load(&waiter->woken) &&
	    !eventfd_read(waiter->wake_fd, &count))
		atomic_store(&waiter->woken, false);
}

void settle_waiter_set_alarm(struct settle_waiter *waiter, uint64_t when)
{
	struct itimerspec timer = { 0 };

	if (waiter->timer_fd < 0 || when == waiter->alarm)
		return;
	waiter->alarm = when;
	if (when != SETTLE_NEVER) {
		timer.it_value.tv_sec = (time_t)(when / 1000);
		timer.it_value.tv_nsec = (long)(when % 1000) * 1000000 + 1;
	}
	timerfd_settime(waiter->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

uint64_t settle_waiter_limit(int timeout)
{
	if (timeout <= 0)
		return timeout ? SETTLE_NEVER : 0;
	/* The clock is truncated to milliseconds: never return early. */
	return settle_now() + (uint64_t)timeout + 1;
}

int settle_waiter_sleep(struct settle_waiter *waiter, uint64_t limit)
{
	struct pollfd events = { .fd = waiter->epoll_fd, .events = POLLIN };
	uint64_t now = settle_now();
	uint64_t left = limit > now ? limit - now : 0;

	if (!settle_waiter_has_fd(waiter)) {
		sched_yield();
		return 0;
	}
	if (poll(&events, 1, (int)settle_min(left, (uint64_t)INT_MAX)) < 0)
		return -errno;
	return 0;
}
