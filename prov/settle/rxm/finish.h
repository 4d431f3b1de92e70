/* SPDX-License-Identifier: BSD-2-Clause */
/* The end of a work other than a receive, and of what waited for it. */
#ifndef SETTLE_RXM_FINISH_H
#define SETTLE_RXM_FINISH_H

#include "rxm/arrival.h"
#include "rxm/send.h"

void settle_rxm_finish_work(struct settle_work *work, int err);

#endif
