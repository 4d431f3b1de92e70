/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle's commands. Each takes the arguments from its own name on. */
#ifndef SETTLE_TOOL_TOOL_H
#define SETTLE_TOOL_TOOL_H

#include "base/util.h"

#include <stdio.h>

enum {
	TOOL_OK = 0,
	TOOL_PROBLEM = 1,
	TOOL_USAGE = 2,
	TOOL_STUCK = 3,
	TOOL_CANNOT_TELL = 4,
	/*
	 * Of run, as for env(1), so that they differ from most commands' own.
	 */
	TOOL_RUN_FAILED = 125,
	TOOL_CANNOT_EXECUTE = 126,
	TOOL_NOT_FOUND = 127,
};

int command_run(int argc, char **argv);
int command_env(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_pending(int argc, char **argv);
int command_why(int argc, char **argv);
int command_metrics(int argc, char **argv);
int command_break(int argc, char **argv);

/* Returns TOOL_USAGE. */
int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These end the program when memory runs out. */
void *must_resize(void *memory, size_t count, size_t size);
char *must_format(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* Text that is printed piece by piece. The caller frees `bytes`. */
struct text {
	FILE *out;
	char *bytes;
	size_t size;
};

FILE *text_open(struct text *text);
char *text_close(struct text *text);

void *must_append(void *array, size_t *count, size_t size);
/* A new, zeroed element at the end of an array that only this has sized. */
#define APPEND(array, count)                                \
	((__typeof__(array))must_append(&(array), &(count), \
					sizeof(__typeof__(*(array)))))

static inline void pause_for(uint64_t ms)
{
	nanosleep(&(struct timespec){ (time_t)(ms / 1000),
				      (long)(ms % 1000) * 1000000 },
		  NULL);
}

#endif
