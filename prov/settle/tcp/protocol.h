/* SPDX-License-Identifier: BSD-2-Clause */
/* The protocol of tcp's own RDM endpoint, as ours calls it. */
#ifndef SETTLE_TCP_PROTOCOL_H
#define SETTLE_TCP_PROTOCOL_H

#include "rdm/protocol.h"

extern const struct settle_protocol settle_tcp_protocol;

/* Whether that describes an RDM endpoint of plain tcp, from 1.18 on. */
bool settle_tcp_serves(const struct settle_quirks *quirks,
		       const struct fi_info *info);

#endif
