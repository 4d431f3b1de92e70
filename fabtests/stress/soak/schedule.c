/* SPDX-License-Identifier: BSD-2-Clause */
#include "schedule.h"

#include <inttypes.h>
#include <stdio.h>

#include "crew.h"

#define AUDITS 20
#define FEWEST_KILLS_PER_AUDIT 5
#define MOST_KILLS_PER_AUDIT 25
#define PROGRESS_MS 5000
#define STOP_MS 60
#define TIDYING_MS 10000
/* A new member that has heard from nobody by then is worth an audit. */
#define SILENCE_MS 3000

static int64_t started;
static uint32_t received_before[MEMBERS][MEMBERS];
static int newcomer;

/*
 * A survivor's use at the first audit after a fifth of the run, and the last.
 */
static struct history {
	unsigned int deaths;
	struct ft_usage first, last;
	unsigned int audits;
} histories[SURVIVORS];

static void linger(size_t ms)
{
	int64_t end = ft_now_ms() + (int64_t)ms;

	while (ft_now_ms() < end)
		crew_tend();
}

static bool await(bool (*condition)(void), int limit_ms)
{
	int64_t end = ft_now_ms() + limit_ms;

	while (!condition()) {
		if (ft_now_ms() > end)
			return false;
		crew_tend();
	}
	return true;
}

static void mark_lanes(void)
{
	for (int from = 0; from < MEMBERS; from++)
		for (int to = 0; to < MEMBERS; to++)
			received_before[from][to] =
				board->lanes[from][to].received;
}

static bool lane_moved(int from, int to)
{
	return board->lanes[from][to].received != received_before[from][to];
}

static bool all_lanes_moved(void)
{
	for (int from = 0; from < MEMBERS; from++)
		for (int to = 0; to < MEMBERS; to++)
			if (from != to && !lane_moved(from, to))
				return false;
	return true;
}

static bool all_are_open(void)
{
	for (int i = 0; i < MEMBERS; i++)
		if (!board->seats[i].open)
			return false;
	return true;
}

static bool newcomer_has_heard(void)
{
	int heard = 0;

	for (int from = 0; from < SURVIVORS; from++)
		heard += lane_moved(from, newcomer);
	return heard >= SURVIVORS - 1;
}

static bool step_is_done(void)
{
	for (int i = 0; i < MEMBERS; i++)
		if (crew_is_alive(i) &&
		    board->seats[i].step_done != board->step)
			return false;
	return true;
}

static void enter(enum phase phase)
{
	board->phase = phase;
	board->step++;
}

static unsigned int undelivered(void)
{
	const struct lane *out = &board->lanes[0][1], *in = &board->lanes[1][0];

	if (board->seats[0].deaths || board->seats[1].deaths)
		return 0;
	return out->accepted - out->received + in->accepted - in->received;
}

static bool all_is_delivered(void)
{
	return !undelivered();
}

/* A member that waits in vain is replaced, so that the run can go on. */
static bool complete_step(enum phase phase)
{
	bool stuck[MEMBERS];

	enter(phase);
	if (await(step_is_done, ft_timeout_ms()))
		return true;
	for (int i = 0; i < MEMBERS; i++) {
		const struct seat *seat = &board->seats[i];

		stuck[i] = crew_is_alive(i) && seat->step_done != board->step;
		if (stuck[i] && seat->owed)
			fault(COUNT_LOST, seat->owed,
			      "member %d waits in vain for %u operations", i,
			      seat->owed);
		else if (stuck[i])
			fault(COUNT_HANGS, 1, "member %d does not answer", i);
	}
	board->ending = true;
	for (int i = 0; i < MEMBERS; i++)
		if (stuck[i])
			crew_dismiss(i);
	return false;
}

static void start_missing(void)
{
	enter(PHASE_TRAFFIC);
	crew_start_missing();
	if (!await(all_are_open, STOP_MS)) {
		enter(PHASE_HUSH);
		await(all_are_open, ft_timeout_ms());
		enter(PHASE_TRAFFIC);
	}
	mark_lanes();
}

static bool reconnect_all(void)
{
	start_missing();
	if (await(all_lanes_moved, ft_timeout_ms()))
		return true;
	for (int from = 0; from < MEMBERS; from++)
		for (int to = 0; to < MEMBERS; to++)
			if (from != to && !lane_moved(from, to) &&
			    !options.stock)
				printf("nothing gets from member %d to %d\n",
				       from, to);
	fault(COUNT_HANGS, 1, "live members cannot reach each other");
	board->ending = true;
	crew_disband();
	return false;
}

static void note_usage(void)
{
	bool warm = board->counts[COUNT_KILLS] * 5 >= (uint64_t)options.kills;

	for (int i = 0; warm && i < SURVIVORS; i++) {
		const struct seat *seat = &board->seats[i];
		struct history *history = &histories[i];

		if (!history->audits || history->deaths != seat->deaths)
			*history = (struct history){ .deaths = seat->deaths,
						     .first = seat->usage };
		history->last = seat->usage;
		history->audits++;
	}
}

/* It begins with the latest victim still dead: no restart may be needed. */
static void audit(void)
{
	if (complete_step(PHASE_DRAIN) && reconnect_all() &&
	    complete_step(PHASE_DRAIN)) {
		if (!await(all_is_delivered, ft_timeout_ms()))
			fault(COUNT_LOST, undelivered(),
			      "messages between the bystanders are missing");
		if (complete_step(PHASE_REST))
			note_usage();
	}
}

static void do_mischief(void)
{
	int stopped = (int)ft_random_below(MEMBERS);

	if (ft_one_in(2))
		crew_stop(stopped, 1 + (int)ft_random_below(STOP_MS));
	linger(ft_random_below(STOP_MS / 3));
	if (ft_one_in(3))
		crew_break((int)ft_random_below(MEMBERS));
	for (int i = 0; i < MEMBERS; i++)
		if (ft_one_in(3))
			board->seats[i].cancels_wanted +=
				1 + ft_random_below(3);
	linger(ft_random_below(STOP_MS / 2));
}

static bool newcomer_has_reopened(void)
{
	return !board->seats[newcomer].must_reopen;
}

static void end_a_life(int victim)
{
	if (ft_one_in(10)) {
		board->seats[victim].must_reopen = true;
		await(newcomer_has_reopened, ft_timeout_ms());
		board->counts[COUNT_REOPENS]++;
		return;
	}
	if (ft_one_in(10)) {
		crew_dismiss(victim);
		board->counts[COUNT_EXITS]++;
		return;
	}
	/* A stopped victim dies with more under way. */
	if (ft_one_in(3)) {
		crew_stop(victim, ft_timeout_ms());
		linger(ft_random_below(STOP_MS / 2));
	}
	crew_kill(victim);
	board->counts[COUNT_KILLS]++;
}

/* Mostly it lets the new member join in. Else it may die as it connects. */
static bool restart(void)
{
	bool patient = !ft_one_in(5);

	linger(ft_one_in(2) ? 0 : ft_random_below(STOP_MS));
	start_missing();
	return !patient || await(newcomer_has_heard, SILENCE_MS);
}

static void show_progress(void)
{
	static int64_t shown;
	int64_t elapsed = ft_now_ms() - started;

	if (elapsed < shown + PROGRESS_MS)
		return;
	shown = elapsed;
	fprintf(stderr,
		"  %4" PRId64 " s: %" PRIu64 " of %ld kills, %" PRIu64
		" operations; member 0 has %ld KiB of heap\n",
		elapsed / 1000, board->counts[COUNT_KILLS], options.kills,
		board->counts[COUNT_POSTED], board->seats[0].usage.heap / 1024);
}

static bool is_over(void)
{
	return board->counts[COUNT_KILLS] >= (uint64_t)options.kills ||
	       ft_now_ms() - started >= options.seconds * 1000;
}

static long larger(long a, long b)
{
	return a > b ? a : b;
}

static struct growth survivors_growth(void)
{
	struct growth growth = { 0 };
	struct ft_usage *most = &growth.usage;

	for (int i = 0; i < SURVIVORS; i++) {
		const struct ft_usage *first = &histories[i].first;
		const struct ft_usage *last = &histories[i].last;

		if (histories[i].audits < 2 || histories[i].deaths)
			continue;
		growth.known = true;
		most->heap = larger(most->heap, last->heap - first->heap);
		most->descriptors =
			larger(most->descriptors,
			       last->descriptors - first->descriptors);
		most->pinned_kb = larger(most->pinned_kb,
					 last->pinned_kb - first->pinned_kb);
	}
	return growth;
}

/* A session lets go of what it kept for resending once it has been quiet. */
static void rest_while_grown(void)
{
	for (int64_t end = ft_now_ms() + TIDYING_MS;
	     survivors_growth().usage.heap > HEAP_SLACK && ft_now_ms() < end &&
	     complete_step(PHASE_REST);
	     linger(100))
		note_usage();
}

struct growth schedule_run(void)
{
	long interval = larger(options.kills / AUDITS, FEWEST_KILLS_PER_AUDIT);
	bool healthy = true;

	if (interval > MOST_KILLS_PER_AUDIT)
		interval = MOST_KILLS_PER_AUDIT;
	started = ft_now_ms();
	crew_reserve_ports();
	reconnect_all();
	for (long round = 1; !is_over(); round++) {
		do_mischief();
		newcomer =
			SURVIVORS + (int)ft_random_below(MEMBERS - SURVIVORS);
		end_a_life(newcomer);
		if (!healthy || round % interval == 0 || is_over()) {
			audit();
			if (is_over())
				rest_while_grown();
			enter(PHASE_TRAFFIC);
		}
		healthy = restart();
		show_progress();
	}
	board->ending = true;
	crew_disband();
	return survivors_growth();
}
