/* SPDX-License-Identifier: BSD-2-Clause */
/* What the engine library offers the plugins and preload/, and nothing else. */
#ifndef SETTLE_ENTRY_ENTRY_H
#define SETTLE_ENTRY_ENTRY_H

#include "base/log.h"

struct fi_provider *settle_named_provider(void);
struct fi_provider *settle_hook_provider(void);
/* How many RDM endpoints of the layer's own are open. */
size_t settle_protected_endpoints(void);

#endif
