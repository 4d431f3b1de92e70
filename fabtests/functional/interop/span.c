/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "span.h"

#define BLANK 0x5a

static char pattern(size_t offset, unsigned int seed)
{
	return (char)(((unsigned int)offset + seed * 7919) * 2654435761U >> 24);
}

size_t span_iov(const struct span *span, struct iovec *iov)
{
	size_t count = span->pieces > 1 && span->size >= 8 ? span->pieces : 1;
	size_t left = span->size;
	char *at = span->base;

	for (size_t i = 0; i < count; i++) {
		size_t len = i + 1 < count ? left / 3 : left;

		iov[i] = (struct iovec){ at, len };
		at += len + SPAN_GAP;
		left -= len;
	}
	return count;
}

void span_blank(const struct span *span)
{
	memset(span->base, BLANK, span->size + SPAN_SLACK);
}

void span_fill(const struct span *span, unsigned int seed)
{
	struct iovec iov[MOST_PIECES];
	size_t count = span_iov(span, iov), offset = 0;

	span_blank(span);
	for (size_t i = 0; i < count; i++) {
		char *bytes = iov[i].iov_base;

		for (size_t j = 0; j < iov[i].iov_len; j++)
			bytes[j] = pattern(offset++, seed);
	}
}

bool span_holds(const struct span *span, size_t len, unsigned int seed)
{
	struct iovec iov[MOST_PIECES];
	size_t count = span_iov(span, iov), offset = 0;

	for (size_t i = 0; i < count; i++) {
		const char *bytes = iov[i].iov_base;

		for (size_t j = 0; j < iov[i].iov_len + SPAN_GAP; j++) {
			bool used = j < iov[i].iov_len && offset < len;

			if (bytes[j] !=
			    (used ? pattern(offset++, seed) : BLANK))
				return false;
		}
	}
	return true;
}

bool bytes_hold(const char *bytes, size_t len, unsigned int seed)
{
	for (size_t i = 0; i < len; i++)
		if (bytes[i] != pattern(i, seed))
			return false;
	return true;
}
