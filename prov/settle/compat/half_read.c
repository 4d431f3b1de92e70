/* SPDX-License-Identifier: BSD-2-Clause */
#include "compat/half_read.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

#include "base/name.h"

/* One for what tcp has staged, one to meet the end, and one to spare. */
#define LAST_ROUNDS 3
#define DESCRIPTORS_BETWEEN_CHECKS 1024
/* So many closed descriptors in a row are taken for the end of the table. */
#define LONGEST_GAP 1024

struct ends {
	struct settle_name own;
	struct settle_name peer;
};

static bool ends_of_endpoint(struct fid_ep *ep, struct ends *ends)
{
	struct sockaddr_storage own = { 0 }, peer = { 0 };
	size_t own_size = sizeof(own), peer_size = sizeof(peer);

	return !fi_getpeer(ep, &peer, &peer_size) &&
	       !fi_getname(&ep->fid, &own, &own_size) &&
	       settle_name_from(&ends->own, &own) &&
	       settle_name_from(&ends->peer, &peer);
}

static bool is_stream_between(int fd, const struct ends *wanted)
{
	struct sockaddr_storage own = { 0 }, peer = { 0 };
	socklen_t own_size = sizeof(own), peer_size = sizeof(peer);
	socklen_t type_size = sizeof(int);
	struct ends ends;
	int type;

	return !getpeername(fd, (struct sockaddr *)&peer, &peer_size) &&
	       settle_name_from(&ends.peer, &peer) &&
	       settle_name_equal(&ends.peer, &wanted->peer) &&
	       !getsockname(fd, (struct sockaddr *)&own, &own_size) &&
	       settle_name_from(&ends.own, &own) &&
	       settle_name_equal(&ends.own, &wanted->own) &&
	       !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) &&
	       type == SOCK_STREAM;
}

/* libfabric does not give the descriptor away. -1 if it is not connected. */
static int socket_of(struct fid_ep *ep)
{
	long limit = settle_min(sysconf(_SC_OPEN_MAX), (long)INT_MAX);
	struct ends ends;

	for (int fd = 0; fd < limit; fd++) {
		/* After a reset nothing matches, and the limit may be huge. */
		if (fd % DESCRIPTORS_BETWEEN_CHECKS == 0 &&
		    !ends_of_endpoint(ep, &ends))
			break;
		if (is_stream_between(fd, &ends))
			return fd;
	}
	return -1;
}

static int unread_bytes(int fd)
{
	int count;

	return ioctl(fd, FIONREAD, &count) ? 0 : count;
}

static void let_tcp_read(int fd, struct fid_cq *cq)
{
	int before = INT_MAX, left;

	while ((left = unread_bytes(fd)) && left < before) {
		before = left;
		fi_cq_read(cq, NULL, 0);
	}
}

static bool was_reset_at(int fd, const struct settle_name *wanted)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	struct settle_name own;

	return getpeername(fd, (struct sockaddr *)&address, &size) &&
	       errno == ENOTCONN &&
	       !getsockname(fd, (struct sockaddr *)&address, &size) &&
	       settle_name_from(&own, &address) &&
	       settle_name_equal(&own, wanted);
}

/* A reset socket has data but no peer, so try all with the same own address. */
static void let_tcp_read_reset(struct fid_ep *ep, struct fid_cq *cq)
{
	struct sockaddr_storage address = { 0 };
	size_t size = sizeof(address);
	struct settle_name own;
	int closed = 0;

	if (fi_getname(&ep->fid, &address, &size) ||
	    !settle_name_from(&own, &address))
		return;
	for (int fd = 0; closed < LONGEST_GAP; fd++) {
		errno = 0;
		if (was_reset_at(fd, &own))
			let_tcp_read(fd, cq);
		closed = errno == EBADF ? closed + 1 : 0;
	}
}

void settle_end_half_read(struct fid_ep *ep, struct fid_cq *cq)
{
	int fd = socket_of(ep);

	if (fd >= 0 && !shutdown(fd, SHUT_RDWR))
		let_tcp_read(fd, cq);
	else
		let_tcp_read_reset(ep, cq);
	for (int i = 0; i < LAST_ROUNDS; i++)
		fi_cq_read(cq, NULL, 0);
}
