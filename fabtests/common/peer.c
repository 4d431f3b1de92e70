/* SPDX-License-Identifier: BSD-2-Clause */
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fabtest.h"

#define MAX_PEERS 64

static struct ft_peer peers[MAX_PEERS];
static int peer_count;
static int started;

pid_t ft_fork(void)
{
	pid_t pid;

	fflush(NULL);
	pid = fork();
	FT_CHECK(pid >= 0);
	if (!pid)
		FT_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

int ft_reap(pid_t child)
{
	int status;

	FT_EQ(waitpid(child, &status, 0), child);
	return status;
}

static void serve(const struct ft_case *test, int fd)
{
	struct ft_peer parent = { .fd = fd };
	char go;

	if (read(fd, &go, 1) == 1)
		test->peer(&parent);
	ft_close_nodes();
}

static void fork_peer(const struct ft_case *test)
{
	int fds[2];
	pid_t pid;

	FT_CHECK(peer_count < MAX_PEERS);
	FT_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	pid = ft_fork();
	if (!pid) {
		close(fds[0]);
		while (peer_count)
			close(peers[--peer_count].fd);
		serve(test, fds[1]);
		exit(0);
	}
	close(fds[1]);
	peers[peer_count++] = (struct ft_peer){ .fd = fds[0], .pid = pid };
}

static int accept_one(int listener, const struct addrinfo *address)
{
	int on = 1;
	int fd;

	FT_OK(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	FT_OK(bind(listener, address->ai_addr, address->ai_addrlen));
	FT_OK(listen(listener, 1));
	fd = accept(listener, NULL, NULL);
	FT_CHECK(fd >= 0);
	close(listener);
	return fd;
}

static int open_out_of_band(void)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *address;
	int fd;

	FT_OK(getaddrinfo(ft_opts.server ? ft_opts.server : ft_opts.source,
			  ft_opts.oob_port, &hints, &address));
	fd = socket(address->ai_family, SOCK_STREAM, 0);
	FT_CHECK(fd >= 0);
	if (ft_opts.server)
		FT_REPEAT(ft_sleep_ms(50),
			  !connect(fd, address->ai_addr, address->ai_addrlen));
	else
		fd = accept_one(fd, address);
	freeaddrinfo(address);
	return fd;
}

void ft_run_with_peers(const struct ft_case *test)
{
	if (!ft_opts.oob_port) {
		do
			fork_peer(test);
		while (peer_count < test->peers);
	} else if (test->peers > 1) {
		ft_skip("-E serves two-party cases only");
	} else if (ft_opts.server) {
		peers[peer_count++].fd = open_out_of_band();
	} else {
		serve(test, open_out_of_band());
		return;
	}
	test->run();
	for (int i = 0; i < peer_count; i++)
		ft_peer_finish(&peers[i]);
}

void ft_need_forked_peer(void)
{
	if (ft_opts.oob_port)
		ft_skip("the peer must be a forked process");
}

struct ft_peer *ft_peer_start(void)
{
	FT_CHECK(started < peer_count);
	ft_peer_send(&peers[started], "", 1);
	return &peers[started++];
}

/* Returns the wait status that the signal led to. */
static int signal_peer(const struct ft_peer *peer, int number, int wait_flags)
{
	int status;

	ft_need_forked_peer();
	FT_CHECK(peer->pid > 0);
	FT_OK(kill(peer->pid, number));
	FT_EQ(waitpid(peer->pid, &status, wait_flags), peer->pid);
	return status;
}

void ft_peer_kill(struct ft_peer *peer)
{
	int status = signal_peer(peer, SIGKILL, 0);

	FT_CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	peer->pid = 0;
}

void ft_peer_stop(struct ft_peer *peer)
{
	int status = signal_peer(peer, SIGSTOP, WUNTRACED);

	FT_CHECK(WIFSTOPPED(status));
}

void ft_peer_continue(struct ft_peer *peer)
{
	signal_peer(peer, SIGCONT, WCONTINUED);
}

void ft_peer_finish(struct ft_peer *peer)
{
	int peer_status = 0;

	if (peer->fd >= 0)
		close(peer->fd);
	peer->fd = -1;
	if (peer->pid)
		FT_UNTIL(waitpid(peer->pid, &peer_status, WNOHANG) > 0);
	peer->pid = 0;
	FT_EQ(peer_status, 0);
}

void ft_peer_send(struct ft_peer *peer, const void *data, size_t size)
{
	FT_EQ(send(peer->fd, data, size, MSG_NOSIGNAL), size);
}

static bool has_spoken(const struct ft_peer *peer, int timeout_ms)
{
	struct pollfd watch = { .fd = peer->fd, .events = POLLIN };

	return poll(&watch, 1, timeout_ms) > 0;
}

void ft_peer_recv(struct ft_peer *peer, void *data, size_t size)
{
	FT_UNTIL(has_spoken(peer, 0));
	if (recv(peer->fd, data, size, MSG_WAITALL) != (ssize_t)size)
		FT_FAIL("the other process hung up");
}

void ft_peer_barrier(struct ft_peer *peer)
{
	char token = 0;

	ft_peer_send(peer, &token, 1);
	ft_peer_recv(peer, &token, 1);
}

void ft_peer_idle(struct ft_peer *peer)
{
	while (!has_spoken(peer, -1))
		continue;
}

void ft_set_link(const char *command)
{
	const char *script = getenv("TWO_HOSTS");
	pid_t child;

	FT_CHECK(script);
	child = ft_fork();
	if (!child) {
		execl(script, script, command, NULL);
		_exit(EXIT_FAILURE);
	}
	FT_OK(ft_reap(child));
}

void ft_need_two_hosts(void)
{
	if (!getenv("TWO_HOSTS"))
		ft_skip("this needs contrib/two-hosts, inside contrib/guest");
}

static bool leaving;

/* Or LeakSanitizer would report what is left open on purpose. */
int ft_leaks_are_expected(void) __asm__("__lsan_is_turned_off");
int ft_leaks_are_expected(void)
{
	return leaving;
}

void ft_exit_open(void)
{
	leaving = true;
	exit(0);
}
