/* SPDX-License-Identifier: BSD-2-Clause */
#include "meter.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "check.h"

#define SECOND 1000000000ULL

static int (*real_clock)(clockid_t clock, struct timespec *time);
static bool counting;
static uint64_t started;
static _Thread_local uint64_t clock_offset = SECOND;

static __attribute__((constructor)) void set_up(void)
{
	counting = getenv("FT_COUNTING");
	/* A huge page would round resident memory up by megabytes. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

static uint64_t real_time(clockid_t clock)
{
	struct timespec now;

	if (!real_clock)
		real_clock = dlsym(RTLD_NEXT, "clock_gettime");
	FT_OK(real_clock(clock, &now));
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Takes the place of libc's for the whole process. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t now = clock == CLOCK_MONOTONIC ? clock_offset : 0;

	if (clock != CLOCK_MONOTONIC || !counting)
		now += real_time(clock);
	time->tv_sec = (time_t)(now / SECOND);
	time->tv_nsec = (long)(now % SECOND);
	return 0;
}

void ft_clock_advance(uint64_t microseconds)
{
	clock_offset += microseconds * 1000;
}

/* callgrind zeroes its counts on entering this, and dumps them at the next. */
void ft_meter_start(void)
{
	started = real_time(CLOCK_MONOTONIC);
}

void ft_meter_stop(size_t operations, const char *name_format, ...)
{
	uint64_t elapsed = real_time(CLOCK_MONOTONIC) - started;
	va_list arguments;

	va_start(arguments, name_format);
	vprintf(name_format, arguments);
	va_end(arguments);
	if (counting)
		printf(" %zu operations\n", operations);
	else
		printf(" %.1f ns\n", (double)elapsed / (double)operations);
}
