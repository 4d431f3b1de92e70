/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeping out of the way of providers that open fabrics for themselves. */
#ifndef SETTLE_ENTRY_BYPASS_H
#define SETTLE_ENTRY_BYPASS_H

#include "fabric/fabric.h"

/* Makes a fabric that turned out to lie beneath another provider forward. */
void settle_fabric_bypass(struct settle_fabric *fabric);

/* Between these two, the hook leaves this thread's new fabrics alone. */
void settle_hook_suspend(void);
void settle_hook_resume(void);
bool settle_hook_is_suspended(void);

#endif
