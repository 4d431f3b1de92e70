/* SPDX-License-Identifier: BSD-2-Clause */
#include "usage.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static long count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	long count = 0;

	FT_CHECK(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static long pinned_kb(void)
{
	static const char field[] = "VmPin:";
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	FT_CHECK(status);
	do
		FT_CHECK(fgets(line, sizeof(line), status));
	while (strncmp(line, field, strlen(field)) != 0);
	fclose(status);
	return strtol(line + strlen(field), NULL, 10);
}

struct ft_usage ft_measure_usage(void)
{
	struct ft_usage usage = { .descriptors = count_descriptors(),
				  .pinned_kb = pinned_kb() };
	struct mallinfo2 heap = mallinfo2();

	usage.heap = (long)(heap.uordblks + heap.hblkhd);
	return usage;
}

size_t ft_resident_memory(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char line[256];
	size_t kib = 0;

	FT_CHECK(file);
	while (!kib && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "Rss:", 4))
			kib = strtoul(line + 4, NULL, 10);
	}
	FT_OK(fclose(file));
	FT_CHECK(kib);
	return kib * 1024;
}
