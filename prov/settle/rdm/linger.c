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

bool settle_linger_start(struct settle_conn *conn)
{
	struct lingering *socket;

	if (conn->ending != SETTLE_END_CUT || conn->socket < 0)
		return false;
	socket = malloc(sizeof(*socket));
	if (!socket)
		return false;
	socket->fd = fcntl(conn->socket, F_DUPFD_CLOEXEC, 0);
	shutdown(socket->fd, SHUT_WR);
	settle_socket_keep_alive(socket->fd, settle_settings()->keepalive);
	settle_list_append(&conn->rdm->lingering, &socket->link);
	settle_ep_alert(&conn->rdm->ep);
	return true;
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
