/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: two_threads TURNS
 *
 * Two threads exchange messages on their own endpoints in one domain; then one
 * of them and another process do. Prints the median ratio of the elapsed times.
 */
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lane.h"
#include "peer.h"
#include "turn.h"

#define ROUNDS 300
#define MOST_TURNS 1000

struct partner {
	const struct ft_site *site;
	int fd;
};

static struct ft_lane open_lane(const struct ft_site *site)
{
	struct ft_lane lane = ft_lane_open(site, NULL);

	lane.peer = ft_lane_address(site, &lane);
	return lane;
}

static void work(const struct ft_lane *lane)
{
	struct fi_cq_tagged_entry entries[FT_ROUND];
	uint64_t in[FT_WINDOW], out = 0;

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < FT_WINDOW; i++) {
			FT_OK(fi_trecv(lane->ep, &in[i], sizeof(out), NULL,
				       lane->peer, 0, 0, &in[i]));
			while (fi_tsend(lane->ep, &out, sizeof(out), NULL,
					lane->peer, 0, &entries[i]))
				(void)fi_cq_read(lane->cq, NULL, 0);
		}
		for (size_t left = FT_ROUND; left;) {
			ssize_t ret = fi_cq_read(lane->cq, entries, left);

			FT_CHECK(ret > 0 || ret == -FI_EAGAIN);
			left -= ret > 0 ? (size_t)ret : 0;
		}
	}
}

static void *serve(void *argument)
{
	const struct partner *partner = argument;
	struct ft_lane lane = open_lane(partner->site);
	char token;

	while (read(partner->fd, &token, 1) == 1) {
		work(&lane);
		FT_EQ(write(partner->fd, &token, 1), 1);
	}
	return NULL;
}

static double time_with(int partner, const struct ft_lane *lane)
{
	int64_t start = bench_now(CLOCK_MONOTONIC);
	char token = 0;

	FT_EQ(write(partner, &token, 1), 1);
	work(lane);
	FT_EQ(read(partner, &token, 1), 1);
	return (double)(bench_now(CLOCK_MONOTONIC) - start);
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	long turns = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	static double ratios[MOST_TURNS];
	int process[2], thread[2];
	struct ft_site site;
	struct ft_lane lane;
	pthread_t id;
	pid_t child;

	FT_CHECK(turns > 0);
	turns = turns < MOST_TURNS ? turns : MOST_TURNS;
	FT_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, process) ||
	      socketpair(AF_UNIX, SOCK_STREAM, 0, thread));
	child = ft_fork();
	site = ft_site_on_rxm(FI_THREAD_SAFE);
	if (!child)
		return !serve(&(struct partner){ &site, process[1] });
	FT_OK(pthread_create(&id, NULL, serve,
			     &(struct partner){ &site, thread[1] }));
	lane = open_lane(&site);
	for (long i = 0; i < turns; i++)
		ratios[i] = time_with(thread[0], &lane) /
			    time_with(process[0], &lane);
	qsort(ratios, (size_t)turns, sizeof(*ratios), ascending);
	printf("two_threads.over_two_processes %.3f times\n",
	       ratios[turns / 2]);
	fflush(stdout);
	_exit(0);
}
