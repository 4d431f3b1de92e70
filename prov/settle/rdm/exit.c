/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/exit.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/socket.h"
#include "rdm/conn.h"

/* Another thread may be polling, or this one may have the lock itself. */
#define LOCK_TRIES 1000

/* It comes before every other lock. */
static struct settle_lock lock;
static struct settle_list endpoints = { &endpoints, &endpoints };

/* A child of a fork says nothing for its parent. */
static void forget_in_child(void)
{
	atomic_store(&lock.state, SETTLE_UNLOCKED);
	settle_list_init(&endpoints);
}

static void watch_for_forks(void)
{
	pthread_atfork(NULL, NULL, forget_in_child);
}

void settle_exit_add(struct settle_rdm *rdm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_for_forks);
	rdm->owner = getpid();
	settle_lock(&lock);
	settle_list_append(&endpoints, &rdm->exit_link);
	settle_unlock(&lock);
}

void settle_exit_remove(struct settle_rdm *rdm)
{
	if (rdm->owner != getpid())
		return;
	settle_lock(&lock);
	settle_list_remove(&rdm->exit_link);
	settle_unlock(&lock);
}

size_t settle_exit_count(void)
{
	size_t count = 0;

	settle_lock(&lock);
	for (const struct settle_list *at = endpoints.next; at != &endpoints;
	     at = at->next)
		count++;
	settle_unlock(&lock);
	return count;
}

/* Once input has been dropped, another thread must make nothing of the rest. */
static void prepare_socket(struct settle_conn *conn)
{
	if (!settle_socket_prepare_close(settle_conn_socket(conn)))
		return;
	conn->broke_protocol = true;
	settle_conn_end(conn, SETTLE_END_CUT, FI_ECONNRESET);
}

/* There is no progress here: the buffers of pending receives may be gone. */
static void leave_locked(struct settle_rdm *rdm)
{
	struct settle_conn *conn;

	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link) {
		settle_conn_say_goodbye(conn);
		if (conn->was_up)
			prepare_socket(conn);
	}
	rdm->exiting = rdm->needs_retry = true;
}

static struct settle_progress *try_to_lock(struct settle_member *member)
{
	for (int i = 0; i < LOCK_TRIES; i++) {
		struct settle_progress *progress =
			settle_progress_trylock(member);

		if (progress && progress == settle_progress_of(member))
			return progress;
		if (progress)
			settle_unlock(&progress->lock);
		sched_yield();
	}
	return NULL;
}

/* We depend on libfabric, so this runs before it shuts its providers down. */
static __attribute__((destructor)) void leave_all(void)
{
	struct settle_rdm *rdm;

	if (!settle_trylock(&lock))
		return;
	settle_list_for_each(&endpoints, struct settle_rdm, rdm, exit_link) {
		struct settle_progress *progress =
			rdm->owner == getpid() ? try_to_lock(&rdm->ep.member) :
						 NULL;

		if (!progress)
			continue;
		leave_locked(rdm);
		settle_unlock(&progress->lock);
	}
	settle_unlock(&lock);
}

void settle_exit_undo(struct settle_rdm *rdm)
{
	struct settle_conn *conn;

	if (!rdm->exiting)
		return;
	rdm->exiting = false;
	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link) {
		if (!conn->broke_protocol)
			settle_socket_set(conn->socket, SOL_SOCKET,
					  SO_DETACH_FILTER, 0);
	}
}
