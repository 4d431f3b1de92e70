/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_cancel, and the calls of fi_ext_settle.h. */
#ifndef SETTLE_FABRIC_EXTENSION_H
#define SETTLE_FABRIC_EXTENSION_H

#include "fabric/ep.h"

int settle_ep_ops_open(struct fid *fid, const char *name, uint64_t flags,
		       void **ops, void *context);
ssize_t settle_ep_cancel(struct fid *fid, void *context);

/* NULL for anything but one of our endpoints or shared contexts. */
struct settle_ep *settle_ep_from(struct fid *fid);

#endif
