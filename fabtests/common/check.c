/* SPDX-License-Identifier: BSD-2-Clause */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "fabtest.h"

#define ROUNDS_BEFORE_NAPPING 50

/* Skips exit handlers: libfabric's would run into objects still open. */
static _Noreturn void leave(int status)
{
	putchar('\n');
	fflush(NULL);
	_exit(status);
}

void ft_fail_at(const char *file, int line, const char *format, ...)
{
	va_list args;

	printf("%s:%d: ", file, line);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	leave(EXIT_FAILURE);
}

void ft_skip(const char *format, ...)
{
	va_list args;

	printf("skipped: ");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	leave(FT_EXIT_SKIP);
}

void ft_equal_at(const char *file, int line, const char *text, long long got,
		 long long want)
{
	if (got == want)
		return;
	if (got < 0)
		ft_fail_at(file, line, "%s is %lld (%s), expected %lld", text,
			   got, fi_strerror((int)-got), want);
	ft_fail_at(file, line, "%s is %lld, expected %lld", text, got, want);
}

int64_t ft_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void ft_sleep_ms(int ms)
{
	struct timespec span = { ms / 1000, ms % 1000 * 1000000L };

	nanosleep(&span, NULL);
}

int ft_timeout_ms(void)
{
	return ft_opts.timeout_s * 1000;
}

bool ft_wait_more(struct ft_wait *wait, int limit_ms)
{
	if (!wait->rounds++) {
		wait->start = ft_now_ms();
		return true;
	}
	if (wait->rounds < ROUNDS_BEFORE_NAPPING)
		sched_yield();
	else
		ft_sleep_ms(1);
	return ft_now_ms() - wait->start < limit_ms;
}
