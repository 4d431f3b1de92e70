/* SPDX-License-Identifier: BSD-2-Clause */
/* The monotonic clock of the whole process, and the layer's timers. */
#include "host.h"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define MOST_DESCRIPTORS 256

static uint64_t now = 1;
/* By descriptor, in milliseconds; zero is not set. */
static uint64_t alarms[MOST_DESCRIPTORS];

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (clock != CLOCK_MONOTONIC)
		return (int)syscall(SYS_clock_gettime, clock, time);
	time->tv_sec = (time_t)(now / 1000);
	time->tv_nsec = (long)(now % 1000) * 1000000;
	return 0;
}

static void ring_if_due(int fd)
{
	if (alarms[fd] && alarms[fd] <= now) {
		alarms[fd] = 0;
		FT_OK(eventfd_write(fd, 1));
	}
}

uint64_t host_now(void)
{
	return now;
}

void host_set_time(uint64_t milliseconds)
{
	now = milliseconds;
	for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
		ring_if_due(fd);
}

int host_timer_open(void)
{
	int fd = eventfd(0, EFD_NONBLOCK);

	FT_CHECK(fd >= 0 && fd < MOST_DESCRIPTORS);
	return fd;
}

void host_timer_forget(int fd)
{
	if (fd < MOST_DESCRIPTORS)
		alarms[fd] = 0;
}

static int set_timer(int fd, int flags, const struct itimerspec *timer,
		     struct itimerspec *old settle_unused)
{
	eventfd_t expired;

	FT_EQ(flags, TFD_TIMER_ABSTIME);
	eventfd_read(fd, &expired);
	alarms[fd] = (uint64_t)timer->it_value.tv_sec * 1000 +
		     (uint64_t)timer->it_value.tv_nsec / 1000000;
	ring_if_due(fd);
	return 0;
}

void host_take_timers(void)
{
	host_redirect(&(struct host_import){ "timerfd_settime", set_timer }, 1);
}
