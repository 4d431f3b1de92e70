/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/progress.h"

#include <sys/epoll.h>

#include "rdm/crash.h"
#include "rdm/exit.h"
#include "rdm/rehearsal.h"
#include "rdm/resume.h"
#include "tcp/cm.h"
#include "tcp/input.h"
#include "tcp/output.h"
#include "rdm/burst.h"

#define EVENTS 64
/* Peers can keep sockets from ever being dry. This many empty full ones. */
#define MOST_ROUNDS 64

static void on_conn(struct settle_tcp_conn *conn, uint32_t events)
{
	if (conn->base.state == SETTLE_CONN_BROKEN)
		return;
	if (conn->base.state == SETTLE_CONN_CONNECTING) {
		settle_tcp_on_handshake(conn);
		return;
	}
	if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		conn->hung_up = true;
	if (events & ~(uint32_t)EPOLLOUT)
		settle_tcp_read(conn);
	else
		settle_tcp_write(conn);
}

/*
 * What the peer has sent is delivered, whoever ends the connection. After the
 * shutdown the kernel acknowledges no more, so a session has all that it has.
 * False if the rest must wait for memory.
 */
static bool read_to_end(struct settle_tcp_conn *conn)
{
	bool resumes = settle_conn_may_resume(&conn->base);
	uint64_t before;

	if (resumes && conn->base.socket >= 0) {
		shutdown(conn->base.socket, SHUT_RDWR);
		conn->hung_up = true;
		if (!conn->carries)
			settle_tcp_hear_late_accept(conn);
	}
	if (!conn->carries)
		return true;
	for (int i = 0; resumes || i < MOST_ROUNDS; i++) {
		before = conn->arrived;
		if (!settle_tcp_read(conn) &&
		    (!resumes || conn->arrived == before))
			break;
	}
	return !settle_conn_may_resume(&conn->base) ||
	       settle_list_empty(&conn->paused_link);
}

static void close_broken(struct settle_tcp *tcp)
{
	struct settle_tcp_conn *conn;

	settle_list_for_each_safe(&tcp->rdm.broken, struct settle_tcp_conn,
				  conn, base.broken_link) {
		if ((read_to_end(conn) && !tcp->stalled) || tcp->rdm.closing)
			settle_tcp_finish(conn);
	}
}

/* Connections are freed only here, when no event can still name them. */
static void update_connections(struct settle_tcp *tcp)
{
	close_broken(tcp);
	settle_tcp_answer_requests(tcp);
	/* Again, for the requests that waited for a close. */
	close_broken(tcp);
	settle_tcp_answer_requests(tcp);
	settle_crash_exit_if_due(&tcp->rdm);
	if (!settle_list_empty(&tcp->rdm.interrupted) && !tcp->rdm.closing)
		settle_resume_run(&tcp->rdm, settle_now());
	if (!settle_list_empty(&tcp->rdm.broken))
		settle_rdm_retry_later(&tcp->rdm);
}

static bool run_round(struct settle_tcp *tcp)
{
	struct epoll_event events[EVENTS];
	int count;

	settle_assert_locked(&tcp->rdm.ep.member);
	if (settle_unlikely(!tcp->rdm.ep.enabled))
		return false;
	if (settle_unlikely(tcp->rdm.needs_retry)) {
		tcp->rdm.needs_retry = false;
		settle_tcp_resume(tcp);
		if (tcp->deaf)
			settle_tcp_on_listener(tcp);
		settle_exit_undo(&tcp->rdm);
	}
	settle_bursts_end(&tcp->rdm);
	settle_rehearsal_check(&tcp->rdm);
	count = epoll_wait(tcp->epoll_fd, events, EVENTS, 0);
	for (int i = 0; i < count; i++) {
		enum settle_watched *mark = events[i].data.ptr;

		if (settle_likely(*mark == SETTLE_WATCHED_CONN))
			on_conn(settle_container(mark, struct settle_tcp_conn,
						 mark),
				events[i].events);
		else if (*mark == SETTLE_WATCHED_REQUEST)
			settle_tcp_on_caller(tcp, mark);
		else
			settle_tcp_on_listener(tcp);
	}
	if (settle_unlikely(!settle_list_empty(&tcp->rdm.broken) ||
			    !settle_list_empty(&tcp->requests)))
		update_connections(tcp);
	return count > 0;
}

void settle_tcp_progress(struct settle_rdm *rdm)
{
	run_round(settle_to_tcp(rdm));
}

void settle_tcp_collect(struct settle_rdm *rdm)
{
	for (int i = 0; i < MOST_ROUNDS && run_round(settle_to_tcp(rdm)); i++)
		continue;
}

/* Our descriptor is readable for as long as there is work. */
int settle_tcp_trywait(struct settle_rdm *rdm)
{
	run_round(settle_to_tcp(rdm));
	return 0;
}
