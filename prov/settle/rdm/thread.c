/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "fabric/polling.h"

struct settle_thread {
	struct settle_pollable pollable;
	pthread_t id;
	/* A child of a fork has the endpoint, but not the thread. */
	pid_t owner;
	atomic_bool stopping;
};

static _Thread_local bool is_ours;

bool settle_thread_is_current(void)
{
	return is_ours;
}

static void *run(void *argument)
{
	struct settle_thread *thread = argument;
	struct settle_pollable *pollable = &thread->pollable;

	is_ours = true;
	for (;;) {
		int busy;

		settle_progress_lock(&pollable->member);
		busy = settle_pollable_trywait_locked(pollable);
		settle_progress_unlock(&pollable->member);
		if (atomic_load(&thread->stopping))
			return NULL;
		if (busy)
			sched_yield();
		else
			settle_waiter_sleep(&pollable->waiter, SETTLE_NEVER);
	}
}

static void set_pollable(struct settle_ep *ep, struct settle_pollable *pollable)
{
	settle_progress_lock(&ep->member);
	ep->pollables[SETTLE_EP_THREAD] = pollable;
	settle_progress_unlock(&ep->member);
}

static void destroy(struct settle_ep *ep, struct settle_thread *thread)
{
	set_pollable(ep, NULL);
	settle_pollable_close(&thread->pollable);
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

int settle_thread_start(struct settle_rdm *rdm)
{
	struct settle_ep *ep = &rdm->ep;
	enum fi_wait_obj kind = FI_WAIT_FD;
	struct settle_thread *thread;
	int ret;

	if (rdm->thread)
		return 0;
	thread = calloc(1, sizeof(*thread));
	if (!thread)
		return -FI_ENOMEM;
	settle_waiter_init(&thread->pollable.waiter, &kind);
	ret = settle_pollable_open(&thread->pollable, ep->domain, NULL);
	if (ret) {
		free(thread);
		return ret;
	}
	settle_progress_merge(&ep->domain->progress_pool, &ep->member,
			      &thread->pollable.member);
	set_pollable(ep, &thread->pollable);
	ret = spawn(thread);
	if (ret)
		destroy(ep, thread);
	else
		rdm->thread = thread;
	return ret;
}

void settle_thread_stop(struct settle_rdm *rdm)
{
	struct settle_thread *thread = rdm->thread;

	if (!thread)
		return;
	if (thread->owner == getpid()) {
		atomic_store(&thread->stopping, true);
		settle_waiter_wake(&thread->pollable.waiter);
		pthread_join(thread->id, NULL);
	}
	destroy(&rdm->ep, thread);
	rdm->thread = NULL;
}
