/* SPDX-License-Identifier: BSD-2-Clause */
/* Assertions, skips and bounded waits. A failure ends the running case. */
#ifndef FT_CHECK_H
#define FT_CHECK_H

#include <stdbool.h>
#include <stdint.h>

#define FT_EXIT_SKIP 77
#define FT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void ft_fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
_Noreturn void ft_skip(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
void ft_equal_at(const char *file, int line, const char *text, long long got,
		 long long want);

#define FT_FAIL(...) ft_fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define FT_CHECK(cond) ((cond) ? (void)0 : FT_FAIL("not true: %s", #cond))
#define FT_EQ(got, want)                                        \
	ft_equal_at(__FILE__, __LINE__, #got, (long long)(got), \
		    (long long)(want))
#define FT_OK(call) FT_EQ(call, 0)

int64_t ft_now_ms(void);
void ft_sleep_ms(int ms);

struct ft_wait {
	int64_t start;
	unsigned int rounds;
};

/* Gives the CPU away once. False when limit_ms have passed. */
bool ft_wait_more(struct ft_wait *wait, int limit_ms);
int ft_timeout_ms(void);

/* Repeats step until cond holds; fails when the timeout (-T) runs out. */
#define FT_REPEAT(step, cond)                                               \
	do {                                                                \
		struct ft_wait wait_ = { 0 };                               \
		while (!(cond)) {                                           \
			if (!ft_wait_more(&wait_, ft_timeout_ms()))         \
				FT_FAIL("timed out waiting for %s", #cond); \
			step;                                               \
		}                                                           \
	} while (0)

#endif
