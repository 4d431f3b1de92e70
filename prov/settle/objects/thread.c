/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"

struct settle_thread {
	struct settle_reader reader;
	pthread_t id;
	/* A child of a fork has the endpoint, but not the thread. */
	pid_t owner;
	atomic_bool stopping;
};

static void *run(void *argument)
{
	struct settle_thread *thread = argument;
	struct settle_reader *reader = &thread->reader;

	for (;;) {
		int busy;

		settle_group_lock(&reader->member);
		busy = settle_reader_trywait_locked(reader);
		settle_group_unlock(&reader->member);
		if (atomic_load(&thread->stopping))
			return NULL;
		if (busy)
			sched_yield();
		else
			settle_waiter_sleep(&reader->waiter, SETTLE_NEVER);
	}
}

static void set_reader(struct settle_ep *ep, struct settle_reader *reader)
{
	settle_group_lock(&ep->member);
	ep->readers[SETTLE_EP_THREAD] = reader;
	settle_group_unlock(&ep->member);
}

static void destroy(struct settle_ep *ep, struct settle_thread *thread)
{
	set_reader(ep, NULL);
	settle_reader_close(&thread->reader);
	free(thread);
}

/* The application's signals are for its own threads. */
static int spawn(struct settle_thread *thread)
{
	sigset_t all, before;
	int ret;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ret = pthread_create(&thread->id, NULL, run, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (ret)
		SETTLE_WARN(EP_CTRL, "cannot start the progress thread: %s\n",
			    strerror(ret));
	else
		thread->owner = getpid();
	return -ret;
}

int settle_thread_start(struct settle_ep *ep)
{
	enum fi_wait_obj kind = FI_WAIT_FD;
	struct settle_thread *thread;
	int ret;

	if (ep->thread)
		return 0;
	thread = calloc(1, sizeof(*thread));
	if (!thread)
		return -FI_ENOMEM;
	settle_waiter_init(&thread->reader.waiter, &kind);
	ret = settle_reader_open(&thread->reader, ep->domain, NULL);
	if (ret) {
		free(thread);
		return ret;
	}
	settle_group_merge(&ep->domain->groups, &ep->member,
			   &thread->reader.member);
	set_reader(ep, &thread->reader);
	ret = spawn(thread);
	if (ret)
		destroy(ep, thread);
	else
		ep->thread = thread;
	return ret;
}

void settle_thread_stop(struct settle_ep *ep)
{
	struct settle_thread *thread = ep->thread;

	if (!thread)
		return;
	if (thread->owner == getpid()) {
		atomic_store(&thread->stopping, true);
		settle_waiter_wake(&thread->reader.waiter);
		pthread_join(thread->id, NULL);
	}
	destroy(ep, thread);
	ep->thread = NULL;
}
