/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric's calls, which choose the kind of domain. */
#ifndef SETTLE_ENTRY_FABRIC_H
#define SETTLE_ENTRY_FABRIC_H

#include "fabric/fabric.h"

/* Takes over `inner`. */
void settle_fabric_wrap(struct settle_fabric *fabric, struct fid_fabric *inner);
bool settle_is_fabric(const struct fid_fabric *fid);

#endif
