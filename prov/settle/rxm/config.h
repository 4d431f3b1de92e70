/* SPDX-License-Identifier: BSD-2-Clause */
/* ofi_rxm's settings. */
#ifndef SETTLE_RXM_CONFIG_H
#define SETTLE_RXM_CONFIG_H

#include "rdm/config.h"

void settle_rxm_read_config(struct settle_rdm_config *config,
			    const struct settle_quirks *quirks);

#endif
