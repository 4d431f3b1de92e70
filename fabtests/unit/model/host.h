/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What the layer gets from the system, under the test's control: a clock that
 * moves only when told to, and memory and descriptors that can run out.
 */
#ifndef HOST_H
#define HOST_H

#include "core/provider.h"

struct host_import {
	const char *name;
	void *replacement;
};

/* imports.c: for the layer's own calls, and no other library's. */
void host_redirect(const struct host_import *imports, size_t count);

/* clock.c */
void host_take_timers(void);
uint64_t host_now(void);
void host_set_time(uint64_t milliseconds);
int host_timer_open(void);
void host_timer_forget(int fd);

/* memory.c */
extern struct sp_fault host_shortage;
/* Mappings outlive a run, so counting them makes it depend on the last. */
extern bool host_mappings_count;
extern unsigned int host_mappings_failed;

void host_take_memory(void);
void host_check_nothing_held(void);
/* How far into its shared file the layer has ever allocated. */
size_t host_shared_extent(void);

#endif
