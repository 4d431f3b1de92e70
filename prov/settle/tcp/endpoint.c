/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/endpoint.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "base/log.h"
#include "base/socket.h"
#include "tcp/cm.h"
#include "tcp/frame.h"
#include "tcp/progress.h"
#include "tcp/socket.h"

#define BACKLOG 4096

static int bind_to(int fd, const union settle_sockaddr *address)
{
	return bind(fd, &address->any,
		    (socklen_t)settle_sockaddr_size(address)) ?
		       -errno :
		       0;
}

/* From a random place, since many processes start at once. */
static int bind_in_range(int fd, union settle_sockaddr address,
			 const struct settle_rdm_config *config)
{
	uint32_t count = config->highest_port - config->lowest_port + 1U;
	uint32_t start =
		settle_hash((uint64_t)getpid() << 32 ^ settle_now()) % count;
	int ret = -FI_EADDRINUSE;

	for (uint32_t i = 0; i < count && ret == -FI_EADDRINUSE; i++) {
		settle_sockaddr_set_port(
			&address,
			(uint16_t)(config->lowest_port + (start + i) % count));
		ret = bind_to(fd, &address);
	}
	return ret == -FI_EADDRINUSE ? -FI_EADDRNOTAVAIL : ret;
}

static int open_listener(struct settle_tcp *tcp,
			 const union settle_sockaddr *wanted)
{
	const struct settle_rdm_config *config = tcp->rdm.config;
	int fd = socket(wanted->any.sa_family,
			SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(tcp->address);
	char text[SETTLE_NAME_TEXT];
	struct settle_name name;
	int ret;

	if (fd < 0)
		return -errno;
	settle_name_from(&name, wanted);
	settle_socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	ret = name.port || !config->highest_port ?
		      bind_to(fd, wanted) :
		      bind_in_range(fd, *wanted, config);
	if (!ret && getsockname(fd, &tcp->address.any, &size))
		ret = -errno;
	if (ret) {
		SETTLE_WARN(EP_CTRL, "cannot bind to %s: %s\n",
			    settle_name_text(&name, text), strerror(-ret));
		close(fd);
		return ret;
	}
	if (tcp->listener >= 0)
		close(tcp->listener);
	tcp->listener = fd;
	return 0;
}

int settle_tcp_open(struct settle_rdm *rdm, const struct fi_info *info)
{
	struct settle_tcp *tcp = settle_to_tcp(rdm);
	bool bulk = info->tx_attr && info->tx_attr->tclass == FI_TC_BULK_DATA;
	union settle_sockaddr address;

	rdm->max_size = INT64_MAX;
	rdm->rma_iov_limit = SETTLE_IOV_LIMIT;
	tcp->listener = -1;
	tcp->listener_mark = SETTLE_WATCHED_LISTENER;
	tcp->no_delay =
		rdm->config->no_delay < 0 ? !bulk : rdm->config->no_delay;
	settle_list_init(&tcp->callers);
	settle_list_init(&tcp->requests);
	settle_list_init(&tcp->paused);
	settle_list_init(&tcp->free_frames);
	tcp->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (tcp->epoll_fd < 0)
		return -errno;
	tcp->staging = malloc(SETTLE_STAGING_SIZE);
	if (!tcp->staging)
		return -FI_ENOMEM;
	if (!settle_sockaddr_copy(&address, info->src_addr))
		address.any.sa_family = info->addr_format == FI_SOCKADDR_IN6 ?
						AF_INET6 :
						AF_INET;
	return open_listener(tcp, &address);
}

int settle_tcp_set_name(struct settle_rdm *rdm, void *address, size_t size)
{
	union settle_sockaddr wanted;

	if (rdm->ep.enabled)
		return -FI_EOPBADSTATE;
	if (size < sizeof(struct sockaddr_in) ||
	    size < settle_sockaddr_size(address) ||
	    !settle_sockaddr_copy(&wanted, address))
		return -FI_EINVAL;
	return open_listener(settle_to_tcp(rdm), &wanted);
}

int settle_tcp_get_name(struct settle_rdm *rdm, void *address, size_t *size)
{
	const union settle_sockaddr *own = &settle_to_tcp(rdm)->address;
	size_t room = *size;

	*size = settle_sockaddr_size(own);
	if (room)
		memcpy(address, own, settle_min(room, *size));
	return room < *size ? -FI_ETOOSMALL : 0;
}

int settle_tcp_enable(struct settle_rdm *rdm, bool waits settle_unused)
{
	struct settle_tcp *tcp = settle_to_tcp(rdm);

	rdm->waits = true;
	settle_name_from(&rdm->name, &tcp->address);
	if (listen(tcp->listener, BACKLOG))
		return -errno;
	return settle_tcp_watch(tcp, EPOLL_CTL_ADD, tcp->listener, EPOLLIN,
				&tcp->listener_mark);
}

int settle_tcp_wait_fds(struct settle_rdm *rdm, int fds[SETTLE_WAIT_FDS])
{
	fds[0] = settle_to_tcp(rdm)->epoll_fd;
	return 1;
}

void settle_tcp_stop(struct settle_rdm *rdm)
{
	struct settle_conn *conn;

	settle_tcp_collect(rdm);
	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link) {
		settle_conn_say_goodbye(conn);
		settle_conn_break(conn, SETTLE_END_CLOSE, FI_ECANCELED);
	}
	settle_tcp_progress(rdm);
}

void settle_tcp_destroy(struct settle_rdm *rdm)
{
	struct settle_tcp *tcp = settle_to_tcp(rdm);

	settle_tcp_drop_callers(tcp);
	settle_frames_destroy(tcp);
	if (tcp->listener >= 0)
		close(tcp->listener);
	if (tcp->epoll_fd >= 0)
		close(tcp->epoll_fd);
	free(tcp->staging);
}
