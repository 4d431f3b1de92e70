/* SPDX-License-Identifier: BSD-2-Clause */
/* Writing frames. A transmit succeeds only once the kernel has all of it. */
#ifndef SETTLE_TCP_OUTPUT_H
#define SETTLE_TCP_OUTPUT_H

#include "tcp/tcp.h"

ssize_t settle_tcp_transmit(struct settle_conn *base,
			    const struct settle_request *request);
/* Writes as much as the socket takes. */
void settle_tcp_write(struct settle_tcp_conn *conn);

void settle_tcp_send_burst(struct settle_conn *base);

#endif
