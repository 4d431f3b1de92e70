/* SPDX-License-Identifier: BSD-2-Clause */
/* Small helpers that every part of the provider uses. */
#ifndef SETTLE_BASE_UTIL_H
#define SETTLE_BASE_UTIL_H

#include "config.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if !defined(ENABLE_DEBUG) && !defined(NDEBUG)
#define NDEBUG
#endif
#include <assert.h>

#define settle_container(ptr, type, member) \
	((type *)((char *)(ptr)-offsetof(type, member)))
#define settle_count_of(array) (sizeof(array) / sizeof((array)[0]))
#define settle_min(a, b) ((a) < (b) ? (a) : (b))
#define settle_likely(condition) __builtin_expect(!!(condition), 1)
#define settle_unlikely(condition) __builtin_expect(!!(condition), 0)
#define settle_unused __attribute__((unused))
/* For a fast path whose branches must fold into each caller. */
#define settle_inline inline __attribute__((always_inline))

/* For words that another thread may look at, where no ordering is needed. */
#define settle_peek(ptr) atomic_load_explicit(ptr, memory_order_relaxed)
#define settle_poke(ptr, value) \
	atomic_store_explicit(ptr, value, memory_order_relaxed)

#define SETTLE_CACHE_LINE 64

/* Zeroed memory on cache lines of its own, for free() to release. */
static inline void *settle_alloc_lines(size_t size)
{
	size_t lines = (size + SETTLE_CACHE_LINE - 1) / SETTLE_CACHE_LINE;
	void *memory =
		aligned_alloc(SETTLE_CACHE_LINE, lines * SETTLE_CACHE_LINE);

	return memory ? memset(memory, 0, lines * SETTLE_CACHE_LINE) : NULL;
}

/* Times are milliseconds on CLOCK_MONOTONIC. */
#define SETTLE_NEVER UINT64_MAX

static inline uint64_t settle_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static inline uint64_t settle_after(uint64_t time, uint64_t interval)
{
	return interval >= SETTLE_NEVER - time ? SETTLE_NEVER : time + interval;
}

static inline uint64_t settle_earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint32_t settle_hash(uint64_t key)
{
	return (uint32_t)(((key ^ (key >> 32)) * 0x9e3779b97f4a7c15ULL) >> 32);
}

/* Makes *array, of *capacity elements, reach `index`. New elements are zero. */
static inline bool settle_grow_array(void *array, size_t *capacity,
				     size_t index, size_t element)
{
	size_t wanted = 2 * index + 8;
	char *grown;

	if (index < *capacity)
		return true;
	grown = realloc(*(void **)array, wanted * element);
	if (!grown)
		return false;
	memset(grown + *capacity * element, 0, (wanted - *capacity) * element);
	*(void **)array = grown;
	*capacity = wanted;
	return true;
}

#endif
