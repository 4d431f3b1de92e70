/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/socket.h"

#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

/* One for what tcp has staged, one to meet the end, and one to spare. */
#define LAST_ROUNDS 3
/* So many closed descriptors in a row may be the end of the table. */
#define LONGEST_GAP 1024
/* The kernel gives up after three periods, which is later than we do. */
#define KEEPALIVE_PROBES 8
/* A site can have it give up on data far sooner, with tcp_retries2. */
#define FEWEST_TRIES 3
#define STATE_SYN_SENT 2
/* More than a socket holds. */
#define DISCARD_SIZE ((size_t)1 << 30)
/* The kernel takes no longer time, in seconds. */
#define LONGEST_QUIET 32767

enum likeness {
	CLOSED,
	UNRELATED,
	/* It has our address and no peer, so it may be ours after a reset. */
	RESET,
	OURS
};

/* A family of zero is an end that is not known. */
struct ends {
	struct settle_name own;
	struct settle_name peer;
	bool connecting;
};

static struct ends ends_of_endpoint(struct fid_ep *ep)
{
	struct sockaddr_storage own = { 0 }, peer = { 0 };
	size_t own_size = sizeof(own), peer_size = sizeof(peer);
	struct ends ends = { 0 };

	settle_name_from(&ends.own,
			 fi_getname(&ep->fid, &own, &own_size) ? NULL : &own);
	settle_name_from(&ends.peer,
			 fi_getpeer(ep, &peer, &peer_size) ? NULL : &peer);
	return ends;
}

static bool is_named(const struct sockaddr_storage *address,
		     const struct settle_name *wanted)
{
	struct settle_name name;

	return settle_name_from(&name, address) &&
	       settle_name_equal(&name, wanted);
}

static enum likeness compare(int fd, const struct ends *ends)
{
	struct sockaddr_storage own = { 0 }, peer = { 0 };
	socklen_t own_size = sizeof(own), peer_size = sizeof(peer);
	socklen_t type_size = sizeof(int);
	int type;

	if (getsockname(fd, (struct sockaddr *)&own, &own_size))
		return errno == EBADF ? CLOSED : UNRELATED;
	if (!is_named(&own, &ends->own) ||
	    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) ||
	    type != SOCK_STREAM)
		return UNRELATED;
	/* This option wants the exact size, but answers before the handshake.
	 */
	if (ends->connecting ?
		    getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer, &own_size) :
		    getpeername(fd, (struct sockaddr *)&peer, &peer_size))
		return errno == ENOTCONN ? RESET : UNRELATED;
	return is_named(&peer, &ends->peer) ? OURS : UNRELATED;
}

static int search(int fd, int end, const struct ends *ends)
{
	for (int gap = 0; fd < end && gap < LONGEST_GAP; fd++) {
		enum likeness likeness = compare(fd, ends);

		if (likeness == OURS)
			return fd;
		gap = likeness == CLOSED ? gap + 1 : 0;
	}
	return -1;
}

int settle_socket_find(struct fid_ep *ep, const struct settle_name *connecting,
		       int *hint)
{
	struct ends ends = ends_of_endpoint(ep);
	int fd;

	if (connecting)
		ends.peer = *connecting;
	ends.connecting = connecting;
	if (!ends.peer.family)
		return -1;
	fd = search(*hint, INT_MAX, &ends);
	if (fd < 0)
		fd = search(0, *hint, &ends);
	if (fd >= 0)
		*hint = fd;
	return fd;
}

static bool read_info(int fd, struct tcp_info *info)
{
	socklen_t size = sizeof(*info);

	*info = (struct tcp_info){ 0 };
	return fd >= 0 && !getsockopt(fd, IPPROTO_TCP, TCP_INFO, info, &size);
}

static uint64_t unknown(void)
{
	static _Atomic uint64_t count;

	return ++count << 40;
}

uint64_t settle_socket_received(int fd)
{
	struct tcp_info info;

	return read_info(fd, &info) ? info.tcpi_bytes_received : unknown();
}

size_t settle_socket_unacknowledged(int fd)
{
	int count;

	return ioctl(fd, SIOCOUTQ, &count) ? 0 : (size_t)count;
}

uint64_t settle_socket_written(int fd)
{
	struct tcp_info info;

	if (!read_info(fd, &info))
		return unknown();
	return info.tcpi_bytes_acked + settle_socket_unacknowledged(fd);
}

bool settle_socket_is_full(int fd)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };

	return fd >= 0 && !poll(&room, 1, 0);
}

void settle_socket_set(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

/* A sanitizer would take recv() for a write to the null buffer. */
static long discard(int fd)
{
	return syscall(SYS_recvfrom, fd, NULL, DISCARD_SIZE,
		       MSG_TRUNC | MSG_DONTWAIT, NULL, NULL);
}

bool settle_socket_discard(int fd)
{
	long ret = discard(fd);

	return ret > 0 || (ret < 0 && errno == EAGAIN);
}

bool settle_socket_prepare_close(int fd)
{
	/* The kernel trims a segment no further than to its header. */
	struct sock_filter keep_header = BPF_STMT(BPF_RET | BPF_K, 1);
	struct sock_fprog filter = { 1, &keep_header };

	if (fd < 0)
		return false;
	if (settle_socket_unacknowledged(fd))
		setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter,
			   sizeof(filter));
	return discard(fd) > 0;
}

void settle_socket_prepare_reset(int fd)
{
	struct linger none = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &none, sizeof(none));
}

void settle_socket_keep_alive(int fd, uint64_t quiet_ms)
{
	int seconds = (int)settle_min((quiet_ms - 1) / 1000 + 1, LONGEST_QUIET);

	if (fd < 0)
		return;
	settle_socket_set(fd, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
	settle_socket_set(fd, IPPROTO_TCP, TCP_KEEPINTVL, (seconds + 3) / 4);
	settle_socket_set(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
	settle_socket_set(fd, SOL_SOCKET, SO_KEEPALIVE,
			  quiet_ms != SETTLE_NEVER);
}

bool settle_socket_timed_out(int fd)
{
	struct tcp_info info;

	return read_info(fd, &info) && (info.tcpi_probes >= FEWEST_TRIES ||
					info.tcpi_retransmits >= FEWEST_TRIES);
}

bool settle_socket_read_state(int fd, struct settle_socket_state *state)
{
	struct tcp_info info;

	if (!read_info(fd, &info))
		return false;
	*state = (struct settle_socket_state){
		.connecting = info.tcpi_state == STATE_SYN_SENT,
		.backs_off = info.tcpi_backoff,
		.segments = info.tcpi_segs_in,
		.retransmissions = info.tcpi_total_retrans,
		.probes = info.tcpi_probes,
		.quiet = settle_min(info.tcpi_last_ack_recv,
				    info.tcpi_last_data_recv),
	};
	return true;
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

static void end_stream(struct fid_ep *ep, struct fid_cq *cq)
{
	long limit = settle_min(sysconf(_SC_OPEN_MAX), (long)INT_MAX);
	struct ends ends = ends_of_endpoint(ep);
	enum likeness likeness = UNRELATED;
	int gap = 0;

	for (int fd = 0; fd < limit && likeness != OURS; fd++) {
		likeness = compare(fd, &ends);
		if (likeness == OURS)
			shutdown(fd, SHUT_RDWR);
		if (likeness == OURS || likeness == RESET)
			let_tcp_read(fd, cq);
		gap = likeness == CLOSED ? gap + 1 : 0;
		/* After a reset nothing matches, and the limit may be huge. */
		if (gap && gap % LONGEST_GAP == 0 &&
		    !ends_of_endpoint(ep).peer.family)
			return;
	}
}

void settle_socket_end_half_read(struct fid_ep *ep, struct fid_cq *cq)
{
	end_stream(ep, cq);
	for (int i = 0; i < LAST_ROUNDS; i++)
		fi_cq_read(cq, NULL, 0);
}
