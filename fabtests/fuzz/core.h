/* SPDX-License-Identifier: BSD-2-Clause */
/* Just enough of a core provider for a tap to manage connections on. */
#ifndef FUZZ_CORE_H
#define FUZZ_CORE_H

#include "tap/state.h"

/* verbs pads connection data to this. */
#define CORE_LONGEST_DATA 56

struct core_event {
	/* 0 for none, or for an error. */
	uint32_t type;
	int err;
	struct fid *fid;
	struct fi_info *info;
	size_t size;
	uint8_t data[CORE_LONGEST_DATA];
};

struct core {
	struct settle_tap *tap;
	struct fid_fabric fabric;
	struct fid_domain domain;
	struct fid_eq eq;
	struct fid_cq cq;
	/* The next read takes it. */
	struct core_event event;
	/* The last error's data, in an allocation of its exact size. */
	void *lent;
	int open_endpoints;
};

extern struct core core;

void core_open(void);
void core_close(void);
/* Tapped, bound and enabled. */
struct fid_ep *core_endpoint(void);

#endif
