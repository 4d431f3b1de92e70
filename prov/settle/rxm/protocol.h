/* SPDX-License-Identifier: BSD-2-Clause */
/* ofi_rxm's protocol, as an RDM endpoint calls it. */
#ifndef SETTLE_RXM_PROTOCOL_H
#define SETTLE_RXM_PROTOCOL_H

#include "rdm/protocol.h"

extern const struct settle_protocol settle_rxm_protocol;

/* Whether that describes one of rxm's endpoints that we can be. */
bool settle_rxm_serves(const struct fi_info *info);

#endif
