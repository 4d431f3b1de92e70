/* SPDX-License-Identifier: BSD-2-Clause */
/* What epoll reports of an endpoint's sockets. */
#ifndef SETTLE_TCP_SOCKET_H
#define SETTLE_TCP_SOCKET_H

#include "tcp/tcp.h"

/* As epoll_ctl, but returns the error. */
int settle_tcp_watch(struct settle_tcp *tcp, int operation, int fd,
		     uint32_t events, enum settle_watched *mark);
/* A child of a fork may hold the socket, so a close alone would not do. */
void settle_tcp_close(struct settle_tcp *tcp, int fd);
/* Brings the events up to date with what the connection is waiting for. */
void settle_tcp_rewatch(struct settle_tcp_conn *conn);

/*
 * Ends our half of the stream. The kernel still sends what has completed, and
 * we still read what the peer has sent, until it closes.
 */
void settle_tcp_hang_up(struct settle_tcp_conn *conn);
/*
 * In a session, only a new connection can tell the peer that the frame that has
 * begun will not be finished. False while it may not have heard of the last.
 */
bool settle_tcp_abandon(struct settle_tcp_conn *conn);

static inline bool settle_tcp_has_output(const struct settle_tcp_conn *conn)
{
	return settle_stream_is_behind(&conn->kept) || conn->begun ||
	       !settle_list_empty(&conn->transmits) ||
	       !settle_list_empty(&conn->replies);
}

#endif
