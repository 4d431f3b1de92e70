/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libfabric's registration cache learns of freed memory by patching libc, and
 * counts on sbrk to call brk. UCX replaces sbrk when it is loaded, whether or
 * not it is used. The cache then misses a trimmed heap and hands out
 * registrations of the old pages, so large messages carry the wrong data.
 */
#ifndef SETTLE_BASE_MR_CACHE_H
#define SETTLE_BASE_MR_CACHE_H

#include "base/util.h"

/* Cheap enough for each registration, since UCX can be loaded late. */
bool settle_mr_cache_is_blind(void);

#endif
