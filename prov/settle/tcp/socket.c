/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/socket.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/socket.h"

int settle_tcp_watch(struct settle_tcp *tcp, int operation, int fd,
		     uint32_t events, enum settle_watched *mark)
{
	struct epoll_event event = { .events = events, .data.ptr = mark };

	return epoll_ctl(tcp->epoll_fd, operation, fd, &event) ? -errno : 0;
}

void settle_tcp_close(struct settle_tcp *tcp, int fd)
{
	settle_tcp_watch(tcp, EPOLL_CTL_DEL, fd, 0, NULL);
	close(fd);
}

void settle_tcp_hang_up(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;

	shutdown(base->socket, SHUT_WR);
	base->state = SETTLE_CONN_DRAINING;
	base->ending = SETTLE_END_CUT;
	base->err = FI_ECONNRESET;
}

bool settle_tcp_abandon(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;
	bool greets = base->state < SETTLE_CONN_UP;

	if (base->state == SETTLE_CONN_UP)
		settle_stream_trim(&conn->kept, base->socket);
	if (conn->abandoned && conn->kept.first <= conn->abandoned)
		return false;
	conn->abandoned = conn->kept.written;
	if (base->state == SETTLE_CONN_UP)
		settle_tcp_hang_up(conn);
	else if (greets)
		settle_conn_break(base, SETTLE_END_SUPERSEDED, FI_ECONNRESET);
	return true;
}

void settle_tcp_rewatch(struct settle_tcp_conn *conn)
{
	uint32_t events = EPOLLRDHUP;

	if (settle_list_empty(&conn->paused_link))
		events |= EPOLLIN;
	if (conn->base.state == SETTLE_CONN_UP ?
		    settle_tcp_has_output(conn) :
		    conn->base.state == SETTLE_CONN_CONNECTING &&
			    !conn->greeted)
		events |= EPOLLOUT;
	if (events == conn->events || conn->base.socket < 0)
		return;
	conn->events = events;
	if (settle_tcp_watch(settle_tcp_of(conn), EPOLL_CTL_MOD,
			     conn->base.socket, events, &conn->mark))
		settle_conn_cut(&conn->base);
}
