/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/linger.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/socket.h"

/* The kernel soon gives up on a closed socket whose peer does not read. */
struct lingering {
	struct settle_list link;
	int fd;
};

static int hold_open(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	shutdown(copy, SHUT_WR);
	settle_socket_keep_alive(copy, settle_settings()->keepalive);
	return copy;
}

void settle_linger_start(struct settle_conn *conn)
{
	bool was_cut = conn->ending == SETTLE_END_CUT && conn->socket >= 0;
	struct lingering *socket = NULL;
	int fd = conn->socket;

	if (was_cut && settle_conn_may_resume(conn)) {
		conn->socket = hold_open(fd);
		conn->session.lingers = conn->socket >= 0;
		return;
	}
	conn->socket = -1;
	if (was_cut)
		socket = malloc(sizeof(*socket));
	if (!socket) {
		settle_socket_prepare_close(fd);
		return;
	}
	socket->fd = hold_open(fd);
	settle_list_append(&conn->rdm->lingering, &socket->link);
	settle_ep_alert(&conn->rdm->ep);
}

void settle_linger_end_own(struct settle_conn *conn)
{
	int fd = conn->socket;

	if (!conn->session.lingers)
		return;
	conn->session.lingers = false;
	if (conn->ending == SETTLE_END_CUT && !settle_conn_may_resume(conn))
		settle_linger_start(conn);
	else
		settle_socket_prepare_close(fd);
	close(fd);
	conn->socket = -1;
}

bool settle_linger_run(struct settle_rdm *rdm)
{
	struct lingering *socket;

	settle_list_for_each_safe(&rdm->lingering, struct lingering, socket,
				  link) {
		if (settle_socket_discard(socket->fd) && !rdm->closing)
			continue;
		settle_socket_prepare_close(socket->fd);
		close(socket->fd);
		settle_list_remove(&socket->link);
		free(socket);
	}
	return !settle_list_empty(&rdm->lingering);
}
