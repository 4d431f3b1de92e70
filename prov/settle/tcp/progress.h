/* SPDX-License-Identifier: BSD-2-Clause */
/* See rdm/protocol.h. */
#ifndef SETTLE_TCP_PROGRESS_H
#define SETTLE_TCP_PROGRESS_H

#include "tcp/tcp.h"

void settle_tcp_progress(struct settle_rdm *rdm);
void settle_tcp_collect(struct settle_rdm *rdm);
int settle_tcp_trywait(struct settle_rdm *rdm);

#endif
