/* SPDX-License-Identifier: BSD-2-Clause */
/* A buffer in uneven pieces, with a gap behind each that must stay blank. */
#ifndef INTEROP_SPAN_H
#define INTEROP_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

#define MOST_PIECES 4
#define SPAN_GAP 8
/* What a span takes beyond its size. */
#define SPAN_SLACK (MOST_PIECES * SPAN_GAP)

struct span {
	char *base;
	size_t size;
	size_t pieces;
};

/* Returns the count: 1 if there are too few bytes to go round. */
size_t span_iov(const struct span *span, struct iovec *iov);
void span_blank(const struct span *span);
void span_fill(const struct span *span, unsigned int seed);
/* Whether it starts with len bytes of that pattern, and is otherwise blank. */
bool span_holds(const struct span *span, size_t len, unsigned int seed);
/* For a slice of a larger buffer, which has no gaps. */
bool bytes_hold(const char *bytes, size_t len, unsigned int seed);

#endif
