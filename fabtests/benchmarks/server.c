/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

static const char *const hooks[] = { "", "noop", "settle" };

/* Indexes, so that a client cannot name a library for the server to load. */
struct greeting {
	uint8_t hook;
	uint8_t rdm;
	uint8_t verbs;
	uint8_t plain;
};

static void enable(int fd, int level, int option)
{
	const int on = 1;

	FT_OK(setsockopt(fd, level, option, &on, sizeof(on)));
}

static int open_socket(const char *host, bool listening)
{
	const struct addrinfo hints = { .ai_family = AF_INET,
					.ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int ret = getaddrinfo(host, ft_opts.oob_port, &hints, &found);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (ret)
		FT_FAIL("cannot resolve %s: %s", host, gai_strerror(ret));
	enable(fd, SOL_SOCKET, SO_REUSEADDR);
	enable(fd, IPPROTO_TCP, TCP_NODELAY);
	if (listening)
		ret = bind(fd, found->ai_addr, found->ai_addrlen) ||
		      listen(fd, SOMAXCONN);
	else
		ret = connect(fd, found->ai_addr, found->ai_addrlen);
	if (ret)
		FT_FAIL("cannot %s %s port %s: %s",
			listening ? "listen at" : "reach a server at", host,
			ft_opts.oob_port, strerror(errno));
	freeaddrinfo(found);
	return fd;
}

/* Sleeps, so that the ways whose turn it is not use no CPU. */
static bool receive_all(int fd, void *data, size_t size)
{
	return recv(fd, data, size, MSG_WAITALL) == (ssize_t)size;
}

static void adopt(const struct greeting *greeting)
{
	static const char *const providers[2][2] = {
		{ "tcp", "tcp;ofi_rxm" }, { "verbs", "verbs;ofi_rxm" }
	};

	if (greeting->hook >= FT_COUNT(hooks))
		FT_FAIL("the client is not contrib/bench");
	FT_OK(setenv("FI_HOOK", hooks[greeting->hook], 1));
	ft_opts.type = greeting->rdm ? FI_EP_RDM : FI_EP_MSG;
	ft_opts.provider =
		providers[!!greeting->verbs][greeting->rdm && !greeting->plain];
}

static void respond(int fd)
{
	struct bench_link link = { .control.fd = fd };
	struct greeting greeting;
	struct bench_turn turn;

	if (!receive_all(fd, &greeting, sizeof(greeting)))
		return;
	adopt(&greeting);
	bench_keep_apart(true);
	bench_side_init(&link.responder,
			ft_welcome(ft_node_open(NULL), &link.control));
	while (receive_all(fd, &turn, sizeof(turn))) {
		FT_CHECK(bench_turn_is_valid(&turn));
		bench_exchange(&link, &turn);
	}
	ft_close_nodes();
}

void bench_serve(void)
{
	int listener = open_socket(ft_opts.source, true);
	struct sockaddr_in name = { 0 };
	socklen_t size = sizeof(name);

	FT_OK(getsockname(listener, (struct sockaddr *)&name, &size));
	printf("listening on port %d\n", ntohs(name.sin_port));
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		int fd = accept(listener, NULL, NULL);

		FT_CHECK(fd >= 0);
		if (!ft_fork()) {
			close(listener);
			respond(fd);
			exit(0);
		}
		close(fd);
	}
}

/* Unless -s says otherwise, use the address that reaches the server. */
static void choose_source(int fd)
{
	static char source[NI_MAXHOST];
	struct sockaddr_in name;
	socklen_t size = sizeof(name);

	if (ft_opts.source && strcmp(ft_opts.source, "auto") != 0)
		return;
	FT_OK(getsockname(fd, (struct sockaddr *)&name, &size));
	FT_OK(getnameinfo((struct sockaddr *)&name, size, source,
			  sizeof(source), NULL, 0, NI_NUMERICHOST));
	ft_opts.source = source;
}

void bench_call_server(struct bench_link *link)
{
	struct greeting greeting = { .rdm = ft_opts.type == FI_EP_RDM,
				     .verbs = ft_provider_has("verbs"),
				     .plain = ft_is_plain_tcp() };
	const char *hook = getenv("FI_HOOK");
	struct ft_ep *ep;

	for (size_t i = 0; hook && i < FT_COUNT(hooks); i++)
		if (!strcmp(hook, hooks[i]))
			greeting.hook = i;
	link->control.fd = open_socket(ft_opts.server, false);
	choose_source(link->control.fd);
	bench_keep_apart(false);
	ft_peer_send(&link->control, &greeting, sizeof(greeting));
	ep = ft_ep_open(ft_node_open(NULL));
	ft_join(ep, &link->control);
	bench_side_init(&link->initiator, ep);
}
