/* SPDX-License-Identifier: BSD-2-Clause */
#include "raw_socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define BASE_HEADER offsetof(struct ft_frame, words)

/* On the endpoint's own host address, by which it will know us. */
static int bound_socket(const struct ft_ep *ep)
{
	struct ft_name name = ft_name_of(&ep->ep->fid);
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr_in address;

	memcpy(&address, name.bytes, sizeof(address));
	address.sin_port = 0;
	FT_OK(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	return fd;
}

struct ft_raw_socket ft_raw_socket_open(struct ft_ep *ep)
{
	struct ft_raw_socket self = { .fd = -1, .listener = bound_socket(ep) };
	struct sockaddr_in address = { 0 };
	socklen_t size = sizeof(address);
	struct ft_name name = { 0 };

	FT_OK(getsockname(self.listener, (struct sockaddr *)&address, &size));
	memcpy(name.bytes, &address, sizeof(address));
	ft_aim(ep, &name);
	self.request = (struct ft_greeting){ .version = 3,
					     .size = htons(8),
					     .one = 1,
					     .rdm_version = 1,
					     .port = address.sin_port,
					     .pid = htonl(1) };
	return self;
}

/* With a reset, so that a fuzzer does not use up the ports. */
void ft_raw_socket_close(struct ft_raw_socket *self)
{
	const struct linger at_once = { .l_onoff = 1 };

	setsockopt(self->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close(self->fd);
	close(self->listener);
}

void ft_raw_socket_dial(struct ft_raw_socket *self, const struct ft_ep *ep)
{
	struct ft_name name = ft_name_of(&ep->ep->fid);
	struct sockaddr_in address;
	int on = 1;

	memcpy(&address, name.bytes, sizeof(address));
	self->fd = bound_socket(ep);
	FT_OK(setsockopt(self->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	FT_OK(connect(self->fd, (struct sockaddr *)&address, sizeof(address)));
}

int ft_raw_socket_connect(struct ft_raw_socket *self, const struct ft_ep *ep)
{
	ft_raw_socket_dial(self, ep);
	FT_CHECK(ft_raw_socket_write(self, &self->request,
				     sizeof(self->request)));
	return ft_raw_socket_read(self, &self->answer, sizeof(self->answer)) ?
		       self->answer.type :
		       -1;
}

struct ft_frame ft_frame(uint8_t type, size_t words, uint64_t payload)
{
	uint8_t size = (uint8_t)(BASE_HEADER + 8 * words);

	return (struct ft_frame){ .version = 3,
				  .type = type,
				  .header_size = size,
				  .size = size + payload };
}

static bool move(int fd, char *data, size_t size, bool writes)
{
	while (size) {
		ssize_t ret;

		FT_UNTIL((ret = writes ? send(fd, data, size,
					      MSG_DONTWAIT | MSG_NOSIGNAL) :
					 recv(fd, data, size, MSG_DONTWAIT)) >=
				 0 ||
			 errno != EAGAIN);
		if (ret <= 0)
			return false;
		data += ret;
		size -= (size_t)ret;
	}
	return true;
}

bool ft_raw_socket_write(struct ft_raw_socket *self, const void *data,
			 size_t size)
{
	return move(self->fd, (char *)data, size, true);
}

bool ft_raw_socket_read(struct ft_raw_socket *self, void *data, size_t size)
{
	return move(self->fd, data, size, false);
}

void ft_raw_socket_put(struct ft_raw_socket *self, const struct ft_frame *frame)
{
	size_t size = frame->header_size;

	if (size < BASE_HEADER || size > sizeof(*frame))
		size = BASE_HEADER;
	FT_CHECK(ft_raw_socket_write(self, frame, size));
}

struct ft_frame ft_raw_socket_get(struct ft_raw_socket *self)
{
	struct ft_frame frame = { 0 };

	FT_CHECK(ft_raw_socket_read(self, &frame, BASE_HEADER));
	FT_EQ(frame.version, 3);
	FT_CHECK(frame.header_size >= BASE_HEADER &&
		 frame.header_size <= sizeof(frame));
	FT_CHECK(ft_raw_socket_read(self, frame.words,
				    frame.header_size - BASE_HEADER));
	return frame;
}

size_t ft_raw_socket_await_end(struct ft_raw_socket *self)
{
	size_t total = 0;
	ssize_t ret;

	do {
		FT_UNTIL((ret = recv(self->fd, NULL, INT32_MAX,
				     MSG_DONTWAIT | MSG_TRUNC)) >= 0 ||
			 errno != EAGAIN);
		total += ret > 0 ? (size_t)ret : 0;
	} while (ret > 0);
	return total;
}
