/* SPDX-License-Identifier: BSD-2-Clause */
/* What this process holds, for tests that look for leaks. */
#ifndef FT_USAGE_H
#define FT_USAGE_H

#include <stddef.h>

struct ft_usage {
	long heap;
	long descriptors;
	long pinned_kb;
};

struct ft_usage ft_measure_usage(void);
/* Bytes, whether they come from malloc or from a mapping. */
size_t ft_resident_memory(void);

#endif
