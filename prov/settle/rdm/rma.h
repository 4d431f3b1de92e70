/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads and writes, which the core provider does as they stand. */
#ifndef SETTLE_RDM_RMA_H
#define SETTLE_RDM_RMA_H

#include "rdm/conn.h"

ssize_t settle_rma_post(struct settle_conn *conn,
			const struct settle_request *request);

/* A peer's write has brought remote CQ data. False without memory. */
bool settle_rma_report_write(struct settle_rdm *rdm,
			     const struct settle_conn *conn,
			     const struct fi_cq_tagged_entry *entry);

#endif
