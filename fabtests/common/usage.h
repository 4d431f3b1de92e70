/* SPDX-License-Identifier: BSD-2-Clause */
/* What this process holds, for tests that look for leaks. */
#ifndef FT_USAGE_H
#define FT_USAGE_H

struct ft_usage {
	long heap;
	long descriptors;
	long pinned_kb;
};

struct ft_usage ft_measure_usage(void);

#endif
