/* SPDX-License-Identifier: BSD-2-Clause */
#include "breaks.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fabtest.h"
#include "status/layout.h"

#define MOST_DESCRIPTORS 128

static int open_status(pid_t pid)
{
	static const char wanted[] = "/memfd:" SETTLE_STATUS_FILE " (deleted)";
	char path[64], target[sizeof(wanted)];

	for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
		if (readlink(path, target, sizeof(target)) ==
			    sizeof(wanted) - 1 &&
		    !memcmp(target, wanted, sizeof(wanted) - 1))
			return open(path, O_RDWR);
	}
	return -1;
}

static bool ask(pid_t pid, struct settle_break request)
{
	struct settle_status_header *header;
	int fd = open_status(pid);

	if (fd < 0)
		return false;
	if (lseek(fd, 0, SEEK_END) < (off_t)sizeof(*header)) {
		close(fd);
		return false;
	}
	header = mmap(NULL, sizeof(*header), PROT_READ | PROT_WRITE, MAP_SHARED,
		      fd, 0);
	FT_CHECK(header != MAP_FAILED);
	header->rehearsal
		.requests[header->rehearsal.asked % SETTLE_BREAKS_KEPT] =
		request;
	header->rehearsal.asked++;
	FT_OK(munmap(header, sizeof(*header)));
	close(fd);
	return true;
}

void ft_break(const struct ft_ep *ep)
{
	struct settle_break request = { .rank = -1, .peer.family = AF_INET };
	struct sockaddr_in address;
	size_t size = sizeof(address);

	FT_OK(fi_av_lookup(ep->node->av, ep->dest, &address, &size));
	request.peer.port = ntohs(address.sin_port);
	memcpy(request.peer.host, &address.sin_addr, sizeof(address.sin_addr));
	FT_CHECK(ask(getpid(), request));
}

bool ft_break_process(pid_t pid)
{
	return ask(pid, (struct settle_break){ .rank = -1 });
}

void ft_shut_sockets(void)
{
	for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
		struct tcp_info info;
		socklen_t size = sizeof(info);

		if (!getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) &&
		    info.tcpi_state == TCP_ESTABLISHED)
			shutdown(fd, SHUT_RDWR);
	}
}

static bool has_resumed(const struct ft_ep *ep, uint64_t least)
{
	struct fi_settle_status status = ft_get_status(ep);

	return status.resumes >= least && status.resumes == status.breaks;
}

void ft_await_resumes(const struct ft_ep *ep, uint64_t least)
{
	FT_UNTIL(has_resumed(ep, least));
}
