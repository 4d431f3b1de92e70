/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading frames, and leaving a peer that floods us to wait. */
#ifndef SETTLE_TCP_INPUT_H
#define SETTLE_TCP_INPUT_H

#include "tcp/tcp.h"

/* Reads a fair share. True if the socket may hold more. */
bool settle_tcp_read(struct settle_tcp_conn *conn);
/* Goes on with what waited for memory, or for the application to receive. */
void settle_tcp_resume(struct settle_tcp *tcp);

#endif
