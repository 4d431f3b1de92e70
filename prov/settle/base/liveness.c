/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/liveness.h"

#include "base/settings.h"
#include "base/socket.h"

#define LOOKS_PER_PERIOD 4
#define LOOKS_TO_SILENCE 9
#define LOOKS_OF_DOUBT 2
/* One may be lost by chance. */
#define FEWEST_UNANSWERED 2
/* The kernel's keepalive counts in seconds. */
#define SHORTEST_INTERVAL 250

uint64_t settle_liveness_interval(void)
{
	uint64_t period = settle_settings()->keepalive;

	if (period == SETTLE_NEVER)
		return SETTLE_NEVER;
	period /= LOOKS_PER_PERIOD;
	return period < SHORTEST_INTERVAL ? SHORTEST_INTERVAL : period;
}

static bool have_passed(uint64_t looks, uint64_t since, uint64_t now)
{
	return (now - since) / looks >= settle_liveness_interval();
}

static void hear(struct settle_liveness *liveness, uint64_t when)
{
	if (when > liveness->heard)
		liveness->heard = when;
	liveness->doubted = 0;
}

bool settle_liveness_is_quiet(struct settle_liveness *liveness, uint64_t signs,
			      uint64_t now)
{
	if (liveness->heard && signs == liveness->signs)
		return true;
	liveness->signs = signs;
	liveness->sampled = false;
	hear(liveness, now);
	settle_probe_close(&liveness->probe);
	return false;
}

bool settle_liveness_wants_probe(const struct settle_liveness *liveness,
				 uint64_t now)
{
	return have_passed(LOOKS_PER_PERIOD, liveness->heard, now);
}

bool settle_liveness_judge(struct settle_liveness *liveness,
			   enum settle_answer answer, uint64_t now)
{
	liveness->answers_probes |= answer == SETTLE_ANSWERED;
	if (answer == SETTLE_ANSWERED)
		hear(liveness, now);
	else if (answer == SETTLE_UNANSWERED && !liveness->doubted)
		liveness->doubted = now;
	return liveness->doubted &&
	       have_passed(LOOKS_OF_DOUBT, liveness->doubted, now) &&
	       have_passed(LOOKS_TO_SILENCE, liveness->heard, now);
}

/*
 * With data to send the kernel does no keepalive, and backs off until it asks
 * only every two minutes. A listener whose queue is full ignores a request to
 * connect. So we ask too. Our probe's silence counts only if it
 * has been answered before.
 */
static enum settle_answer ask_beside(struct settle_liveness *liveness, int fd,
				     uint64_t now)
{
	enum settle_answer answer;

	if (liveness->answers_probes && !liveness->probe &&
	    !settle_liveness_wants_probe(liveness, now))
		return SETTLE_UNASKED;
	answer = settle_probe_kernel(&liveness->probe, fd);
	liveness->answers_probes |= answer == SETTLE_ANSWERED;
	return liveness->answers_probes ? answer : SETTLE_UNASKED;
}

bool settle_liveness_judge_socket(struct settle_liveness *liveness, int fd,
				  uint64_t now)
{
	enum settle_answer answer = SETTLE_UNASKED;
	struct settle_socket_state state;

	if (!settle_socket_read_state(fd, &state))
		return false;
	if (!liveness->keepalive || liveness->hurried)
		settle_socket_keep_alive(fd, settle_settings()->keepalive);
	liveness->keepalive = true;
	liveness->hurried = false;

	if (!liveness->sampled || state.segments != liveness->segments) {
		if (state.segments)
			hear(liveness, now - settle_min(state.quiet, now));
		liveness->sampled = true;
		liveness->segments = state.segments;
		liveness->retransmissions = state.retransmissions;
	}
	if (state.backs_off || state.connecting)
		answer = ask_beside(liveness, fd, now);
	else
		settle_probe_close(&liveness->probe);
	if (answer != SETTLE_ANSWERED &&
	    (state.connecting || state.probes >= FEWEST_UNANSWERED ||
	     state.retransmissions - liveness->retransmissions >=
		     FEWEST_UNANSWERED))
		answer = SETTLE_UNANSWERED;
	return settle_liveness_judge(liveness, answer, now);
}

bool settle_liveness_vouches(const struct settle_liveness *liveness,
			     uint64_t now)
{
	return liveness->answers_probes &&
	       !have_passed(LOOKS_TO_SILENCE, liveness->heard, now);
}

/* Time in which we never asked is no more than half of it. */
bool settle_liveness_outlasts(struct settle_liveness *liveness, uint64_t outage,
			      uint64_t now)
{
	settle_liveness_judge(liveness, SETTLE_UNANSWERED, now);
	return now >= settle_after(liveness->heard, outage) &&
	       now - liveness->doubted >= outage / 2;
}

void settle_liveness_change_socket(struct settle_liveness *liveness)
{
	liveness->sampled = liveness->keepalive = liveness->hurried = false;
}

void settle_liveness_hurry(struct settle_liveness *liveness, int fd)
{
	settle_socket_keep_alive(fd, 1);
	liveness->keepalive = liveness->hurried = true;
}

void settle_liveness_rest(struct settle_liveness *liveness, int fd)
{
	if (liveness->keepalive)
		settle_socket_keep_alive(fd, SETTLE_NEVER);
	settle_probe_close(&liveness->probe);
	*liveness =
		(struct settle_liveness){ .answers_probes =
						  liveness->answers_probes };
}

void settle_liveness_destroy(struct settle_liveness *liveness)
{
	settle_probe_close(&liveness->probe);
}
