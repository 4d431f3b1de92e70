/* SPDX-License-Identifier: BSD-2-Clause */
/* How the named provider and the hook avoid tracking one fabric twice. */
#ifndef SETTLE_ENTRY_HOOK_H
#define SETTLE_ENTRY_HOOK_H

#include <rdma/fabric.h>

/* Between these, the hook wraps nothing that this thread opens. */
void settle_hook_suspend(void);
/* Returns the core fabric that the hook saw meanwhile, or NULL. */
struct fid_fabric *settle_hook_resume(void);

#endif
