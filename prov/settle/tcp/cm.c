/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/cm.h"

#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/log.h"
#include "base/socket.h"
#include "rdm/cm.h"
#include "rdm/linger.h"
#include "rdm/resume.h"
#include "rdm/session.h"
#include "rdm/teardown.h"
#include "tcp/dispatch.h"
#include "tcp/frame.h"
#include "tcp/output.h"
#include "tcp/session.h"
#include "tcp/socket.h"

#define ACCEPTS_IN_A_ROW 64
#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

/* A socket that has been accepted, and is not yet a connection. */
struct caller {
	struct settle_list link;
	enum settle_watched mark;
	int fd;
	union settle_sockaddr address;
	uint8_t bytes[SETTLE_LONGEST_GREETING];
	size_t size;
	struct settle_greeting request;
};

/* Returns 0 once it is whole, or an error. It reads nothing beyond. */
static int read_greeting(int fd, uint8_t *bytes, size_t *size)
{
	size_t wanted;

	while (*size < (wanted = settle_greeting_size(bytes, *size))) {
		ssize_t ret = recv(fd, bytes + *size, wanted - *size, 0);

		if (ret <= 0)
			return ret ? errno : ECONNRESET;
		*size += (size_t)ret;
	}
	return 0;
}

/* In one piece, since stock gives up on a part. An empty socket has room. */
static int write_greeting(int fd, const struct settle_greeting *greeting)
{
	uint8_t bytes[SETTLE_LONGEST_GREETING];
	size_t size = settle_greeting_encode(greeting, bytes);
	ssize_t ret = send(fd, bytes, size, MSG_NOSIGNAL);

	if (ret < 0)
		return errno;
	return (size_t)ret == size ? 0 : EIO;
}

static struct settle_tcp_conn *create(struct settle_tcp *tcp,
				      struct settle_peer *peer, bool accepted)
{
	struct settle_tcp_conn *conn = calloc(1, sizeof(*conn));

	if (!conn)
		return NULL;
	conn->mark = SETTLE_WATCHED_CONN;
	settle_conn_init(&conn->base, &tcp->rdm, peer, accepted);
	settle_list_init(&conn->paused_link);
	settle_list_init(&conn->replies);
	settle_list_init(&conn->transmits);
	settle_list_init(&conn->unacked);
	settle_list_init(&conn->reading);
	settle_list_init(&conn->offered);
	settle_list_init(&conn->offers);
	return conn;
}

static void destroy(struct settle_tcp_conn *conn)
{
	settle_conn_destroy(&conn->base);
	free(conn->kept.bytes);
	free(conn);
}

/* It takes the socket over only if it succeeds. */
static int attach(struct settle_tcp_conn *conn, int fd, uint32_t events)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);
	int ret = settle_tcp_watch(tcp, EPOLL_CTL_ADD, fd, events, &conn->mark);

	if (ret)
		return ret;
	conn->base.socket = fd;
	conn->events = events;
	conn->greeted = conn->hung_up = false;
	conn->answer_size = 0;
	settle_socket_set(fd, IPPROTO_TCP, TCP_NODELAY, tcp->no_delay);
	return 0;
}

static void detach(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;
	int fd = base->socket;

	settle_list_remove(&conn->paused_link);
	if (fd < 0)
		return;
	if (conn->carries)
		settle_stream_trim(&conn->kept, fd);
	conn->carries = false;
	/* One that goes on has been read to its end. */
	if (!settle_conn_may_resume(base))
		settle_linger_start(base);
	base->socket = -1;
	settle_tcp_close(settle_tcp_of(conn), fd);
}

void settle_tcp_finish(struct settle_tcp_conn *conn)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);
	uint64_t failed = settle_tracker_counts(&tcp->rdm.ep.track).failed;
	struct settle_conn *base = &conn->base;

	detach(conn);
	if (settle_resume_suspend(base))
		return;
	if (tcp->stalled == conn)
		tcp->stalled = NULL;
	settle_frames_drop(conn, base->err);
	settle_tcp_end_arrivals(conn);
	settle_teardown_report(base, conn->kept.first != conn->kept.written,
			       settle_stream_is_behind(&conn->kept), failed);
	destroy(conn);
}

/* A peer knows us by this host address, and by the port in our request. */
static int start_connecting(const struct settle_tcp *tcp, int fd,
			    const union settle_sockaddr *to)
{
	union settle_sockaddr from = tcp->address;

	settle_sockaddr_set_port(&from, 0);
	settle_socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	settle_socket_set(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
	if (from.any.sa_family == to->any.sa_family &&
	    bind(fd, &from.any, (socklen_t)settle_sockaddr_size(&from)))
		return -errno;
	if (connect(fd, &to->any, (socklen_t)settle_sockaddr_size(to)) &&
	    errno != EINPROGRESS)
		return -errno;
	return 0;
}

static void fail_handshake(struct settle_conn *base, int err)
{
	if (err == ECONNREFUSED)
		settle_conn_end(base, SETTLE_END_LOST, FI_ECONNRESET);
	else
		settle_conn_break(base, SETTLE_END_LOST,
				  settle_loss_error(err));
}

static void greet(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;
	struct settle_greeting request = {
		.type = SETTLE_GREETING_REQUEST,
		.port = base->rdm->name.port,
		.pid = settle_cm_own_pid(base->peer),
		.rendezvous = true,
		.behind_firewall = base->rdm->config->behind_firewall,
		.session.hello =
			settle_session_request(base, (uint32_t)conn->arrived),
	};
	int err;

	settle_tcp_extend(conn, &request);
	err = write_greeting(base->socket, &request);
	conn->greeted = !err;
	if (!err)
		settle_tcp_rewatch(conn);
	else if (err != EAGAIN)
		fail_handshake(base, err);
}

static int dial(struct settle_tcp_conn *conn)
{
	const struct settle_peer *peer = conn->base.peer;
	int fd = socket(peer->name.family, SOCK_STREAM | SOCKET_FLAGS, 0);
	int ret;

	if (fd < 0)
		return -errno;
	ret = start_connecting(settle_tcp_of(conn), fd, &peer->address);
	if (!ret)
		ret = attach(conn, fd, EPOLLOUT);
	/* Stock can crash if it closes between a connection and its request. */
	if (ret)
		close(fd);
	else
		greet(conn);
	return ret;
}

int settle_tcp_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		       struct settle_conn **result)
{
	struct settle_tcp_conn *conn;
	int ret;

	if (peer->behind_firewall)
		return -SETTLE_EFIREWALLADDR;
	conn = create(settle_to_tcp(rdm), peer, false);
	ret = conn ? dial(conn) : -FI_ENOMEM;
	if (!ret)
		*result = &conn->base;
	else if (conn)
		destroy(conn);
	return ret;
}

int settle_tcp_reconnect(struct settle_conn *base)
{
	return dial(settle_to_tcp_conn(base));
}

static void come_up(struct settle_tcp_conn *conn,
		    const struct settle_greeting *theirs)
{
	if (conn->base.session.agreed && !settle_tcp_take_up(conn, theirs))
		return;
	conn->base.remote_pid = theirs->pid;
	conn->rendezvous = theirs->rendezvous;
	conn->foreign_order = theirs->foreign_order;
	conn->carries = true;
	settle_cm_come_up(&conn->base);
	settle_tcp_write(conn);
}

static void on_answer(struct settle_tcp_conn *conn,
		      const struct settle_greeting *answer)
{
	struct settle_conn *base = &conn->base;

	if (answer->type == SETTLE_GREETING_ACCEPT) {
		if (settle_session_on_accept(base, &answer->session.hello))
			come_up(conn, answer);
	} else if (answer->type == SETTLE_GREETING_REQUEST) {
		/* Nobody listens there: the kernel has joined us to ourselves.
		 */
		fail_handshake(base, ECONNREFUSED);
	} else if (base->session.interrupted) {
		settle_session_on_reject(base, &answer->session.hello);
	} else {
		settle_session_on_first_reject(base, &answer->session.hello);
		settle_conn_break(base, SETTLE_END_ALREADY, FI_ECONNRESET);
	}
}

void settle_tcp_on_handshake(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;
	struct settle_greeting answer;
	const char *flaw;
	int err;

	if (!conn->greeted) {
		greet(conn);
		return;
	}
	err = read_greeting(base->socket, conn->answer, &conn->answer_size);
	if (err) {
		if (err != EAGAIN)
			fail_handshake(base, err);
		return;
	}
	flaw = settle_greeting_decode(conn->answer, &answer);
	if (flaw)
		settle_conn_protocol_error(base, flaw);
	else
		on_answer(conn, &answer);
}

void settle_tcp_hear_late_accept(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;
	struct settle_greeting answer;

	conn->carries = conn->greeted &&
			!read_greeting(base->socket, conn->answer,
				       &conn->answer_size) &&
			!settle_greeting_decode(conn->answer, &answer) &&
			answer.type == SETTLE_GREETING_ACCEPT &&
			settle_session_on_accept(base, &answer.session.hello) &&
			settle_tcp_take_up(conn, &answer);
}

static void free_caller(struct settle_tcp *tcp, struct caller *caller)
{
	if (caller->fd >= 0)
		settle_tcp_close(tcp, caller->fd);
	settle_list_remove(&caller->link);
	free(caller);
}

void settle_tcp_on_caller(struct settle_tcp *tcp, enum settle_watched *mark)
{
	struct caller *caller = settle_container(mark, struct caller, mark);
	int err = read_greeting(caller->fd, caller->bytes, &caller->size);
	const char *flaw = NULL;

	if (err == EAGAIN)
		return;
	if (!err)
		flaw = settle_greeting_decode(caller->bytes, &caller->request);
	if (!err && !flaw && caller->request.type != SETTLE_GREETING_REQUEST)
		flaw = "it begins with an answer";
	if (flaw)
		settle_cm_explain_refusal(&caller->address, flaw);
	if (err || flaw) {
		free_caller(tcp, caller);
		return;
	}
	settle_tcp_watch(tcp, EPOLL_CTL_DEL, caller->fd, 0, NULL);
	settle_list_move(&tcp->requests, &caller->link);
}

/* The callers wait in the kernel's queue until the next try. */
static void go_deaf(struct settle_tcp *tcp, int err)
{
	settle_complain("cannot accept a connection: %s", strerror(err));
	tcp->deaf = true;
	settle_tcp_watch(tcp, EPOLL_CTL_MOD, tcp->listener, 0,
			 &tcp->listener_mark);
}

static int accept_caller(struct settle_tcp *tcp)
{
	struct caller *caller = calloc(1, sizeof(*caller));
	socklen_t size = sizeof(caller->address);
	int err;

	if (!caller)
		return ENOMEM;
	caller->mark = SETTLE_WATCHED_REQUEST;
	settle_list_append(&tcp->callers, &caller->link);
	caller->fd = accept4(tcp->listener, &caller->address.any, &size,
			     SOCKET_FLAGS);
	err = caller->fd < 0 ? errno :
			       -settle_tcp_watch(tcp, EPOLL_CTL_ADD, caller->fd,
						 EPOLLIN, &caller->mark);
	if (err)
		free_caller(tcp, caller);
	else
		settle_tcp_on_caller(tcp, &caller->mark);
	return err;
}

void settle_tcp_on_listener(struct settle_tcp *tcp)
{
	int err = 0;

	for (int i = 0; i < ACCEPTS_IN_A_ROW && !err; i++)
		err = accept_caller(tcp);
	if (err == EMFILE || err == ENFILE || err == ENOMEM || err == ENOBUFS) {
		if (!tcp->deaf)
			go_deaf(tcp, err);
		settle_rdm_retry_later(&tcp->rdm);
	} else if (tcp->deaf) {
		tcp->deaf = false;
		settle_tcp_watch(tcp, EPOLL_CTL_MOD, tcp->listener, EPOLLIN,
				 &tcp->listener_mark);
	}
}

static bool accept_request(struct settle_tcp *tcp, struct settle_peer *peer,
			   struct caller *caller, struct settle_conn *resumed)
{
	struct settle_tcp_conn *conn =
		resumed ? settle_to_tcp_conn(resumed) : create(tcp, peer, true);
	struct settle_greeting answer = caller->request;

	if (!conn || attach(conn, caller->fd, EPOLLIN | EPOLLRDHUP)) {
		if (conn && !resumed)
			destroy(conn);
		return false;
	}
	caller->fd = -1;
	if (resumed)
		settle_resume_attempt(resumed, SETTLE_CONN_ACCEPTING);
	else if (!peer->conn)
		peer->conn = &conn->base;
	peer->behind_firewall |= answer.behind_firewall;
	answer.type = SETTLE_GREETING_ACCEPT;
	answer.pid = settle_cm_own_pid(peer);
	answer.session.hello = settle_session_accept(
		&conn->base, &caller->request.session.hello,
		(uint32_t)conn->arrived);
	settle_tcp_extend(conn, &answer);
	if (write_greeting(conn->base.socket, &answer))
		settle_conn_break(&conn->base, SETTLE_END_LOST, FI_ECONNRESET);
	else
		come_up(conn, &caller->request);
	return true;
}

/* Without memory we reject it: it will ask again, and not think us gone. */
static bool answer(struct settle_tcp *tcp, struct caller *caller)
{
	union settle_sockaddr address = caller->address;
	enum settle_verdict verdict = SETTLE_KEEP_OURS;
	struct settle_hello *hello = &caller->request.session.hello;
	struct settle_conn *resumed = NULL;
	struct settle_peer *peer;

	settle_sockaddr_set_port(&address, caller->request.port);
	peer = tcp->rdm.closing ? NULL : settle_peer_get(&tcp->rdm, &address);
	if (peer)
		verdict = settle_cm_weigh(&tcp->rdm, peer, caller->request.pid,
					  hello, &resumed);
	if (verdict == SETTLE_KEEP_OURS || verdict == SETTLE_UNKNOWN ||
	    (verdict == SETTLE_ACCEPT &&
	     !accept_request(tcp, peer, caller, resumed))) {
		caller->request.type = SETTLE_GREETING_REJECT;
		*hello = settle_session_reject(&tcp->rdm, hello,
					       verdict == SETTLE_UNKNOWN);
		write_greeting(caller->fd, &caller->request);
	}
	if (peer)
		settle_peer_put(&tcp->rdm, peer);
	return verdict != SETTLE_WAIT;
}

void settle_tcp_answer_requests(struct settle_tcp *tcp)
{
	struct caller *caller;

	settle_list_for_each_safe(&tcp->requests, struct caller, caller, link) {
		/* Stock would take a reject for "try again". */
		bool ignored =
			tcp->rdm.closing &&
			!settle_session_is_wanted(
				&tcp->rdm, &caller->request.session.hello);

		if (ignored || answer(tcp, caller))
			free_caller(tcp, caller);
	}
}

void settle_tcp_drop_callers(struct settle_tcp *tcp)
{
	struct caller *caller;

	settle_list_for_each_safe(&tcp->callers, struct caller, caller, link)
		free_caller(tcp, caller);
	settle_list_for_each_safe(&tcp->requests, struct caller, caller, link)
		free_caller(tcp, caller);
}
