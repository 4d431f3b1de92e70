/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric: where the application's objects start to be ours. */
#ifndef SETTLE_FABRIC_FABRIC_H
#define SETTLE_FABRIC_FABRIC_H

#include "base/compat.h"
#include "base/quirks.h"

struct settle_fabric {
	struct fid_fabric fid;
	struct fid_fabric *inner;
	struct settle_quirks quirks;
	/* The application sees our suffix in provider names. */
	bool named;
	atomic_int users;
};

/* Slots of struct fi_ops that an object has no use for. */
int settle_no_bind(struct fid *fid, struct fid *other, uint64_t flags);
int settle_no_control(struct fid *fid, int command, void *arg);
int settle_no_ops_open(struct fid *fid, const char *name, uint64_t flags,
		       void **ops, void *context);

#endif
