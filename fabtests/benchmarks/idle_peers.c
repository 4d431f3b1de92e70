/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: idle_peers LABEL COUNT
 *
 * Prints what an endpoint on tcp;ofi_rxm spends on so many connected peers that
 * have each sent one message: resident memory, and the time of an empty poll.
 */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "lane.h"
#include "peer.h"
#include "turn.h"
#include "usage.h"

#define PEERS_OF_A_CHILD 500
#define MOST_CHILDREN 100
#define POLLING_NS 2000000000
#define BATCH 10

/* The peers always have the layer, whose endpoints are small enough. */
static _Noreturn void connect_peers(int names, long count)
{
	struct sockaddr_in name;
	struct ft_site site;
	fi_addr_t addr;

	FT_OK(setenv("FI_HOOK", "settle", 1));
	FT_EQ(read(names, &name, sizeof(name)), sizeof(name));
	site = ft_site_on_rxm(FI_THREAD_SAFE);
	FT_EQ(fi_av_insert(site.av, &name, 1, &addr, 0, NULL), 1);
	while (count--) {
		struct ft_lane lane = ft_lane_open(&site, NULL);

		while (fi_tinject(lane.ep, NULL, 0, addr, 0) == -FI_EAGAIN)
			usleep(50);
	}
	for (;;)
		pause();
}

static void receive(const struct ft_lane *lane, long count)
{
	struct fi_cq_tagged_entry entry;

	while (count--) {
		FT_OK(fi_trecv(lane->ep, NULL, 0, NULL, FI_ADDR_UNSPEC, 0, 0,
			       NULL));
		FT_REPEAT((void)0, fi_cq_read(lane->cq, &entry, 1) == 1);
	}
}

/* The best batch: the others have timers, or other processes, in them. */
static double time_empty_poll(const struct ft_lane *lane)
{
	int64_t end = bench_now(CLOCK_MONOTONIC) + POLLING_NS, best = INT64_MAX,
		start;

	while ((start = bench_now(CLOCK_MONOTONIC)) < end) {
		int64_t spent;

		for (int i = 0; i < BATCH; i++)
			FT_EQ(fi_cq_read(lane->cq,
					 &(struct fi_cq_tagged_entry){ 0 }, 1),
			      -FI_EAGAIN);
		spent = bench_now(CLOCK_MONOTONIC) - start;
		best = spent < best ? spent : best;
	}
	return (double)best / BATCH;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	pid_t children[MOST_CHILDREN];
	struct sockaddr_in name;
	size_t size = sizeof(name), before;
	int names[2], started = 0;
	struct rlimit files;
	struct ft_site site;
	struct ft_lane lane;

	FT_CHECK(count > 0 && count <= (long)MOST_CHILDREN * PEERS_OF_A_CHILD);
	FT_OK(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	FT_OK(setrlimit(RLIMIT_NOFILE, &files));
	FT_OK(setenv("FI_UNIVERSE_SIZE", argv[2], 1));
	FT_OK(pipe(names));
	for (long left = count; left > 0; left -= PEERS_OF_A_CHILD) {
		children[started] = ft_fork();
		if (!children[started++])
			connect_peers(names[0], left < PEERS_OF_A_CHILD ?
							left :
							PEERS_OF_A_CHILD);
	}
	before = ft_resident_memory();
	site = ft_site_on_rxm(FI_THREAD_SAFE);
	lane = ft_lane_open(&site, NULL);
	FT_OK(fi_getname(&lane.ep->fid, &name, &size));
	for (int i = 0; i < started; i++)
		FT_EQ(write(names[1], &name, size), size);
	receive(&lane, count);
	printf("%s.peers_%ld.memory %zu KiB\n", argv[1], count,
	       (ft_resident_memory() - before) >> 10);
	printf("%s.peers_%ld.empty_poll %.0f ns\n", argv[1], count,
	       time_empty_poll(&lane));
	while (started--) {
		kill(children[started], SIGKILL);
		ft_reap(children[started]);
	}
	fflush(stdout);
	_exit(0);
}
