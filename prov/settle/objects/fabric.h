/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric: where the application's objects start to be ours. */
#ifndef SETTLE_OBJECTS_FABRIC_H
#define SETTLE_OBJECTS_FABRIC_H

#include "compat/compat.h"
#include "compat/quirks.h"

struct settle_fabric {
	struct fid_fabric fid;
	struct fid_fabric *inner;
	struct settle_quirks quirks;
	/* The application sees our suffix in provider names. */
	bool named;
	atomic_int users;
};

/* Takes over `inner`. */
void settle_fabric_wrap(struct settle_fabric *fabric, struct fid_fabric *inner);

bool settle_is_fabric(const struct fid_fabric *fid);

/* For a fabric that turned out to lie beneath another provider. */
void settle_fabric_step_aside(struct settle_fabric *fabric);
/*
 * Between these two, a fabric that this thread opens is for a provider's own
 * use, and the hook leaves it alone.
 */
void settle_fabric_hide(void);
void settle_fabric_reveal(void);
bool settle_fabric_is_hidden(void);

/*
 * A shallow copy of the application's info, fit for the inner provider.
 * fi_dupinfo would drop the fields that are newer than our headers.
 */
struct settle_inner_info {
	struct fi_info info;
	struct fi_fabric_attr fabric_attr;
};

struct fi_info *settle_fabric_inner_info(const struct settle_fabric *fabric,
					 const struct fi_info *info,
					 struct settle_inner_info *copy);

/* Slots of struct fi_ops that an object has no use for. */
int settle_no_bind(struct fid *fid, struct fid *other, uint64_t flags);
int settle_no_control(struct fid *fid, int command, void *arg);
int settle_no_ops_open(struct fid *fid, const char *name, uint64_t flags,
		       void **ops, void *context);

#endif
