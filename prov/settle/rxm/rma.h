/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads and writes, which the core provider does as they stand. */
#ifndef SETTLE_RXM_RMA_H
#define SETTLE_RXM_RMA_H

#include "rxm/conn.h"

ssize_t settle_rma_post(struct settle_rxm_conn *conn,
			const struct settle_request *request);

#endif
