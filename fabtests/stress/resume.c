/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Two processes keep up checked traffic of every kind while their connection
 * breaks.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <sched.h>

#include "fabtest.h"
#include "traffic.h"

/* Each side's pool of packets may yet grow by a slab or two. */
#define HEAP_SLACK (2 << 20)

enum phase {
	TRAFFIC,
	DRAIN,
	MEASURE,
	END
};

struct side {
	struct ft_tally tally;
	/* The peer's orders, and its last phase that is done. */
	_Atomic unsigned int shutdowns_wanted;
	_Atomic enum phase phase;
	struct ft_usage usage;
};

static struct board {
	_Atomic enum phase phase;
	struct side sides[2];
} * board;

static struct ft_traffic *traffic;
static struct ft_peer *peer;
static struct ft_ep *ep;

static void open_traffic(int index)
{
	size_t largest = ft_provider_has("verbs") ? 64 << 10 : 256 << 10;

	ft_random_seed(2 * ft_first_seed(1) + (uint64_t)index);
	traffic = ft_traffic_open(ep, largest, &board->sides[index].tally,
				  &board->sides[!index].tally);
}

/* It leaves a phase only when the other side has stopped posting too. */
static void take_turn(int index)
{
	struct side *own = &board->sides[index], *other = &board->sides[!index];
	enum phase phase = board->phase;

	for (; own->shutdowns_wanted; own->shutdowns_wanted--)
		ft_shut_sockets();
	ft_traffic_step(traffic, phase == TRAFFIC);
	if (phase == MEASURE && own->phase == DRAIN && other->phase >= DRAIN) {
		if (!ft_traffic_is_drained(traffic))
			return;
		own->usage = ft_measure_usage();
	}
	own->phase = phase;
}

static void other_side(struct ft_peer *parent)
{
	struct ft_config config = ft_traffic_config();
	config.source = getenv("LOSS_PEER_ADDRESS");
	ep = ft_welcome(ft_node_open(&config), parent);
	open_traffic(1);
	ft_peer_barrier(parent);
	while (board->phase != END) {
		take_turn(1);
		sched_yield();
	}
	ft_traffic_close(traffic);
}

#define RUN_UNTIL(condition) FT_REPEAT(take_turn(0), condition)

static uint64_t completions(int index)
{
	return board->sides[index].tally.completed;
}

static void run_for_completions(uint64_t count)
{
	uint64_t own = completions(0) + count, theirs = completions(1) + count;

	RUN_UNTIL(completions(0) >= own && completions(1) >= theirs);
}

static void run_for(int ms)
{
	struct ft_wait wait = { 0 };

	while (ft_wait_more(&wait, ms))
		take_turn(0);
}

static void enter(enum phase phase)
{
	board->phase = phase;
	RUN_UNTIL(board->sides[0].phase == phase &&
		  board->sides[1].phase == phase);
}

static void start(void)
{
	struct ft_config config = ft_traffic_config();

	memset(board, 0, sizeof(*board));
	peer = ft_peer_start();
	ep = ft_lone_ep(&config);
	ft_join(ep, peer);
	open_traffic(0);
	ft_peer_barrier(peer);
	run_for_completions(20);
}

static struct ft_usage drain_and_measure(void)
{
	const struct side *sides = board->sides;
	uint64_t resumes;

	enter(DRAIN);
	enter(MEASURE);
	/* One more, after which nothing is kept for resending. */
	resumes = ft_get_status(ep).resumes;
	ft_break(ep);
	RUN_UNTIL(ft_get_status(ep).resumes > resumes);
	enter(DRAIN);
	enter(MEASURE);
	return (struct ft_usage){
		.heap = sides[0].usage.heap + sides[1].usage.heap,
		.descriptors =
			sides[0].usage.descriptors + sides[1].usage.descriptors,
	};
}

static void finish(void)
{
	RUN_UNTIL(ft_get_status(ep).resumes);
	run_for_completions(20);
	drain_and_measure();
	board->phase = END;
	ft_traffic_close(traffic);
}

/* At either end or both, by the layer's own hand or behind its back. */
static void break_somehow(void)
{
	unsigned int ends = 1 + ft_random_below(3);
	bool by_socket = ft_provider_has("tcp") && ft_one_in(2);

	for (int i = 0; i < 2; i++) {
		if (ends & 1U << i && by_socket)
			board->sides[i].shutdowns_wanted++;
		else if (ends & 1U << i)
			FT_CHECK(ft_break_process(i ? peer->pid : getpid()));
	}
}

/* One time in three, another break falls into the resume. */
static void break_until(uint64_t resumes)
{
	while (ft_get_status(ep).resumes < resumes) {
		do {
			break_somehow();
			for (unsigned int i = ft_random_below(12); i; i--)
				take_turn(0);
		} while (ft_one_in(3));
		run_for_completions(1 + ft_random_below(40));
	}
}

/* -I gives the breaks. Memory is compared from the first fifth of them on. */
static void breaks(void)
{
	uint64_t count = (uint64_t)ft_iterations(100);
	int64_t began = ft_now_ms();
	struct ft_usage first, last;

	printf("libfabric %u.%u\n", FI_MAJOR(fi_version()),
	       FI_MINOR(fi_version()));
	start();
	break_until(count / 5);
	first = drain_and_measure();
	enter(TRAFFIC);
	break_until(count);
	run_for_completions(20);
	last = drain_and_measure();
	printf("result: breaks=%" PRIu64 " completions=%" PRIu64
	       " seconds=%" PRId64
	       " heap_kib=%ld growth_kib=%ld descriptors=%ld\n",
	       ft_get_status(ep).breaks, completions(0) + completions(1),
	       (ft_now_ms() - began) / 1000, last.heap / 1024,
	       (last.heap - first.heap) / 1024,
	       last.descriptors - first.descriptors);
	FT_CHECK(last.heap - first.heap <= HEAP_SLACK);
	FT_CHECK(last.descriptors <= first.descriptors);
	enter(TRAFFIC);
	finish();
}

/* -I gives the seconds, here and below. */
static void stopped_peer(void)
{
	start();
	ft_peer_stop(peer);
	ft_break(ep);
	run_for(ft_iterations(3) * 1000);
	ft_peer_continue(peer);
	finish();
}

/* The peer breaks it, and tries to resume with a process that does nothing. */
static void idle_self(void)
{
	start();
	FT_CHECK(ft_break_process(peer->pid));
	ft_sleep_ms(ft_iterations(3) * 1000);
	finish();
}

/* It is longer than a silent host is given. */
static void outage(void)
{
	ft_need_two_hosts();
	ft_set_link("mend");
	start();
	ft_set_link("cut");
	run_for(ft_iterations(6) * 1000);
	FT_EQ(ft_get_status(ep).breaks, 1);
	ft_set_link("mend");
	finish();
}

static const struct ft_case cases[] = {
	{ "breaks", breaks, FT_RDM, .peer = other_side },
	{ "stopped_peer", stopped_peer, FT_RDM, .peer = other_side },
	{ "idle_self", idle_self, FT_RDM, .peer = other_side },
	{ "outage", outage, FT_RDM, .peer = other_side },
};

int main(int argc, char **argv)
{
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	FT_CHECK(board != MAP_FAILED);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
