/* SPDX-License-Identifier: BSD-2-Clause */
#include "races.h"

static void *act(void *arg)
{
	struct actor *actor = arg;

	ft_random_seed(actor->seed);
	while (!actor->stopping)
		actor->step(actor);
	actor->stopped = true;
	return NULL;
}

void actor_start(struct actor *actor)
{
	actor->stopping = actor->stopped = false;
	actor->started = true;
	actor->seed = ft_random_bits();
	FT_OK(pthread_create(&actor->thread, NULL, act, actor));
}

void actor_stop(struct actor *actor)
{
	if (!actor->started)
		return;
	actor->stopping = true;
	/* A signal is for one sleeper, which need not be this one. */
	if (actor->sleeps_on)
		FT_REPEAT(fi_cq_signal(actor->sleeps_on), actor->stopped);
	FT_OK(pthread_join(actor->thread, NULL));
	actor->started = false;
}
