/* SPDX-License-Identifier: BSD-2-Clause */
/* Listing an endpoint in the status file, and its summary line. */
#ifndef SETTLE_STATUS_PUBLISH_H
#define SETTLE_STATUS_PUBLISH_H

#include "status/layout.h"

void settle_status_publish(struct settle_ep_status *status);
/* Adds its final counts to the process's, and prints them if that is on. */
void settle_status_retire(struct settle_ep_status *status,
			  const struct settle_counts *counts);

#endif
