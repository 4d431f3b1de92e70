/* SPDX-License-Identifier: BSD-2-Clause */
/* The listener and the epoll set of an endpoint. See rdm/protocol.h. */
#ifndef SETTLE_TCP_ENDPOINT_H
#define SETTLE_TCP_ENDPOINT_H

#include "tcp/tcp.h"

int settle_tcp_open(struct settle_rdm *rdm, const struct fi_info *info);
int settle_tcp_enable(struct settle_rdm *rdm, bool waits);
void settle_tcp_stop(struct settle_rdm *rdm);
void settle_tcp_destroy(struct settle_rdm *rdm);
int settle_tcp_set_name(struct settle_rdm *rdm, void *address, size_t size);
int settle_tcp_get_name(struct settle_rdm *rdm, void *address, size_t *size);
int settle_tcp_wait_fds(struct settle_rdm *rdm, int fds[SETTLE_WAIT_FDS]);

#endif
