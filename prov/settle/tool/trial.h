/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Opening a real endpoint, for the doctor. libfabric is loaded by hand, so that
 * the other commands neither need it nor pay for its start-up.
 */
#ifndef SETTLE_TOOL_TRIAL_H
#define SETTLE_TOOL_TRIAL_H

#include "base/util.h"

#include <rdma/fabric.h>

struct libfabric {
	const char *path;
	__typeof__(fi_version) *version;
	__typeof__(fi_getinfo) *getinfo;
	__typeof__(fi_dupinfo) *dupinfo;
	__typeof__(fi_freeinfo) *freeinfo;
	__typeof__(fi_fabric) *fabric;
	__typeof__(fi_getparams) *getparams;
	__typeof__(fi_freeparams) *freeparams;
	const char *(*strerror)(int error);
};

/* Returns NULL, or why it cannot be loaded. */
const char *libfabric_load(struct libfabric *library);

/* NULL if there is none. `provider` and `node` may be NULL. */
struct fi_info *libfabric_query(const struct libfabric *library,
				const char *provider, enum fi_ep_type type,
				const char *node);

struct trial {
	/* The call that failed, and its result. */
	const char *step;
	int error;
	bool layered;
	uint64_t promises;
};

struct trial try_endpoint(const struct libfabric *library,
			  struct fi_info *info);

#endif
