/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Takes turns (see turn.h) over libfabric, on -I threads with a domain each.
 * A thread drives both of its endpoints, unless -d and -E name a server. With
 * -E alone, this is that server.
 */
#include <pthread.h>

#include "server.h"

struct worker {
	struct bench_link link;
	const struct bench_turn *turn;
	int64_t nanoseconds;
	pthread_t thread;
	char apart[128]; /* from the next worker's cache lines */
};

static void open_link(struct bench_link *link)
{
	struct ft_pair pair;

	if (ft_opts.server) {
		bench_call_server(link);
		return;
	}
	pair = ft_pair_open(NULL);
	bench_side_init(&link->initiator, pair.a);
	bench_side_init(&link->responder, pair.b);
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->nanoseconds = bench_exchange(&worker->link, worker->turn);
	return NULL;
}

/* Returns the mean of the threads' times. */
static int64_t take_turn(struct worker *workers, int count)
{
	int64_t total;

	for (int i = 1; i < count; i++)
		FT_OK(pthread_create(&workers[i].thread, NULL, work,
				     &workers[i]));
	work(&workers[0]);
	total = workers[0].nanoseconds;
	for (int i = 1; i < count; i++) {
		FT_OK(pthread_join(workers[i].thread, NULL));
		total += workers[i].nanoseconds;
	}
	return total / count;
}

int main(int argc, char **argv)
{
	struct bench_turn turn;
	struct worker *workers;
	int count;

	ft_parse_options(argc, argv);
	if (ft_opts.oob_port && !ft_opts.server)
		bench_serve();
	count = ft_iterations(1);
	workers = calloc(count, sizeof(*workers));
	FT_CHECK(workers);
	for (int i = 0; i < count; i++) {
		workers[i].turn = &turn;
		open_link(&workers[i].link);
	}
	while (bench_read_turn(&turn))
		bench_answer(take_turn(workers, count));
	ft_close_nodes();
	free(workers);
	return 0;
}
