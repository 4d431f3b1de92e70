/* SPDX-License-Identifier: BSD-2-Clause */
/* What a wrapped endpoint is bound to. */
#ifndef SETTLE_WRAP_BIND_H
#define SETTLE_WRAP_BIND_H

#include <rdma/fabric.h>

int settle_wrap_bind(struct fid *fid, struct fid *other, uint64_t flags);

#endif
