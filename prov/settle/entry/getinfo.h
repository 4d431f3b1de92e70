/* SPDX-License-Identifier: BSD-2-Clause */
/* The named provider's answer to fi_getinfo. */
#ifndef SETTLE_ENTRY_GETINFO_H
#define SETTLE_ENTRY_GETINFO_H

#include "base/quirks.h"

#include <rdma/fabric.h>

int settle_getinfo(uint32_t version, const char *node, const char *service,
		   uint64_t flags, const struct fi_info *hints,
		   struct fi_info **info);

/* The stack beneath a full name such as verbs;ofi_rxm;ofi_settle. */
bool settle_stack_named(const char *name, struct settle_quirks *quirks);

#endif
