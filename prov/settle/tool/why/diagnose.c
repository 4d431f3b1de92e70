/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A process may be waiting for any one of its operations, so it is stuck only
 * if none of them leads to a process that may yet act.
 */
#include "tool/why/diagnose.h"

#include "tool/tool.h"
#include "tool/why/cycles.h"
#include "tool/why/look.h"

#define MOST_FINDINGS 8

struct inquiry {
	struct diagnosis *diagnosis;
	const struct job *job;
	uint64_t patience;
	size_t census[CONDITIONS];
	/* The last mark that was given out. */
	size_t marks;
};

static bool waits_for_any(const struct node *node, bool only)
{
	size_t count = 0;

	for (size_t i = 0; i < node->wait_count; i++)
		count += !node->waits[i].peer;
	return count && (!only || count == node->wait_count);
}

/* For a peer that is dead or stopped, there is no need to be patient. */
static bool is_held_up(const struct node *node, bool certain)
{
	return node->condition == BLOCKED ||
	       (certain && node->condition == RECENT && node->wait_count);
}

static bool has_old_wait(const struct inquiry *inquiry, const struct node *node,
			 const struct node *peer)
{
	for (size_t i = 0; i < node->wait_count; i++) {
		if (node->waits[i].peer == peer &&
		    node->waits[i].operation->age_ms >= inquiry->patience)
			return true;
	}
	return false;
}

/* Adds those that they hold up, and so forth. */
static void spread(struct nodes *nodes, size_t mark, bool certain)
{
	for (size_t i = 0; i < nodes->count; i++) {
		const struct node *node = nodes->all[i];

		for (size_t j = 0; j < node->waiter_count; j++) {
			if (is_held_up(node->waiters[j], certain))
				nodes_add_once(nodes, node->waiters[j], mark);
		}
	}
}

static bool may_anyone_act(const struct inquiry *inquiry, bool certain)
{
	const size_t *census = inquiry->census;

	return census[MOVING] ||
	       (!certain && (census[RECENT] || census[UNSEEN]));
}

static void find_waiters(struct inquiry *inquiry, struct finding *finding,
			 bool certain)
{
	size_t mark = ++inquiry->marks, culprits = finding->culprits.count;
	struct nodes reached = { 0 };

	for (size_t i = 0; i < culprits; i++)
		nodes_add_once(&reached, finding->culprits.all[i], mark);
	for (size_t i = 0;
	     inquiry->job->is_mpi && !may_anyone_act(inquiry, certain) &&
	     i < inquiry->job->count;
	     i++) {
		struct node *node = inquiry->job->nodes[i];

		if (!node->finding && is_held_up(node, certain) &&
		    waits_for_any(node, true))
			nodes_add_once(&reached, node, mark);
	}
	spread(&reached, mark, certain);
	/* A client goes on with other servers meanwhile. */
	for (size_t i = 0; certain && i < culprits; i++) {
		const struct node *culprit = finding->culprits.all[i];

		for (size_t j = 0; j < culprit->waiter_count; j++) {
			struct node *node = culprit->waiters[j];

			if (node->condition == MOVING &&
			    has_old_wait(inquiry, node, culprit))
				nodes_add_once(&reached, node, mark);
		}
	}
	for (size_t i = culprits; i < reached.count; i++)
		nodes_add(&finding->waiters, reached.all[i]);
	free(reached.all);
}

static void drop(struct finding *finding)
{
	free(finding->culprits.all);
	free(finding->waiters.all);
}

static void record(struct diagnosis *diagnosis, struct finding *finding)
{
	size_t number =
		settle_min(diagnosis->count + 1, (size_t)MOST_FINDINGS + 1);

	for (size_t i = 0; i < finding->culprits.count; i++) {
		struct node *node = finding->culprits.all[i];

		node->finding = node->culprit ? node->finding : number;
		node->culprit = true;
	}
	for (size_t i = 0; i < finding->waiters.count; i++) {
		if (!finding->waiters.all[i]->finding)
			finding->waiters.all[i]->finding = number;
	}
	if (diagnosis->count < MOST_FINDINGS) {
		*APPEND(diagnosis->findings, diagnosis->count) = *finding;
	} else {
		diagnosis->more++;
		drop(finding);
	}
}

static struct node *awaited(const struct near_miss *miss)
{
	return miss->receive.peer ? miss->receive.peer : miss->message.peer;
}

/*
 * One that computes may yet send the right message. One that sleeps is as
 * likely in MPI_Finalize. Another source's message may only be early.
 */
static bool is_final(const struct near_miss *miss)
{
	const struct node *node = awaited(miss);

	if (node->condition == IDLE || miss->difference == IN_SOURCE)
		return node->condition == IDLE;
	return node->condition == EXITED ||
	       (node->condition == AWAY && node->process &&
		node->process->state == SLEEPING);
}

/* For the same reason, the awaited rank must have gone on to a collective. */
static bool explains_cycle(const struct near_miss *miss)
{
	const struct node *node = awaited(miss);
	bool has_gone_on = false;

	for (size_t i = 0; i < node->wait_count; i++)
		has_gone_on |=
			tag_decode(node->format, node->waits[i].operation)
				.collective;
	return miss->difference != IN_SOURCE || has_gone_on;
}

static bool is_from_culprit(const struct near_miss *miss)
{
	return miss->difference != IN_SOURCE && miss->message.peer->culprit;
}

static bool is_any(const struct near_miss *miss settle_unused)
{
	return true;
}

/* What looks stuck may be moving where the layer cannot see it. */
static bool is_hidden(const struct node *node)
{
	return node->process && node->process->shares_memory;
}

static void record_mismatch(struct inquiry *inquiry,
			    const struct near_miss *miss)
{
	struct finding finding = { .cause = MISMATCH, .miss = *miss };

	nodes_add(&finding.culprits, miss->receiver);
	if (miss->message.peer != miss->receiver)
		nodes_add(&finding.culprits, miss->message.peer);
	find_waiters(inquiry, &finding, false);
	record(inquiry->diagnosis, &finding);
}

/* Whether anything that it waits for is on its way, or may soon be. */
static bool may_go_on(const struct node *node)
{
	for (size_t i = 0; i < node->wait_count; i++) {
		const struct node *peer = node->waits[i].peer;

		if (peer && (peer->condition <= MOVING ||
			     is_in_transit(node, &node->waits[i])))
			return true;
	}
	for (size_t i = 0; i < node->waiter_count; i++) {
		const struct node *sender = node->waiters[i];

		for (size_t j = 0; j < sender->wait_count; j++) {
			if (sender->waits[j].peer == node &&
			    is_in_transit(sender, &sender->waits[j]))
				return true;
		}
	}
	return false;
}

static void find_final_mismatches(struct inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->job->count; i++) {
		struct node *node = inquiry->job->nodes[i];
		struct near_miss miss = { 0 };

		if (node->condition == BLOCKED)
			miss = find_near_miss(node, is_final);
		if (!miss.receiver || is_hidden(node) ||
		    is_hidden(awaited(&miss)))
			continue;
		if (!may_go_on(node) &&
		    (miss.receive.peer || !may_anyone_act(inquiry, false)))
			record_mismatch(inquiry, &miss);
	}
}

static bool is_awaited(const struct node *node, bool certain)
{
	for (size_t i = 0; i < node->waiter_count; i++) {
		const struct node *waiter = node->waiters[i];

		if (!waiter->culprit &&
		    (is_held_up(waiter, certain) ||
		     (certain && waiter->condition == MOVING)))
			return true;
	}
	return false;
}

/* A crash is news by itself where it has ended the job's progress. */
static bool needs_no_waiter(const struct inquiry *inquiry,
			    enum condition condition)
{
	bool has_seen_loss = false;

	for (size_t i = 0; i < inquiry->job->count; i++) {
		const struct process *process = inquiry->job->nodes[i]->process;

		has_seen_loss |= process && process->occasion == ON_LOSS;
	}
	return condition >= UNREACHABLE &&
	       (has_seen_loss ||
		(inquiry->job->is_mpi && !inquiry->census[MOVING]));
}

static void blame(struct inquiry *inquiry, struct finding *finding,
		  bool certain, bool needs_waiter)
{
	if (finding->culprits.count)
		find_waiters(inquiry, finding, certain);
	if (!finding->culprits.count ||
	    (needs_waiter && !finding->waiters.count)) {
		drop(finding);
		return;
	}
	record(inquiry->diagnosis, finding);
	for (size_t i = 0;
	     inquiry->diagnosis->more == 0 && i < finding->waiters.count; i++) {
		struct near_miss *miss =
			&inquiry->diagnosis
				 ->findings[inquiry->diagnosis->count - 1]
				 .miss;

		if (!miss->receiver && finding->cause != DEADLOCK)
			*miss = find_near_miss(finding->waiters.all[i],
					       finding->cause == HAS_EXITED ?
						       is_any :
						       is_from_culprit);
	}
}

/* Those that are awaited by name, or failing that all, for a wildcard's sake.
 */
static void find_culprits(struct inquiry *inquiry, enum condition condition,
			  enum cause cause)
{
	bool certain = condition == HALTED || condition >= UNREACHABLE;
	bool regardless = needs_no_waiter(inquiry, condition);
	struct finding finding = { .cause = cause };

	for (int by_name = !regardless; by_name >= 0 && !finding.culprits.count;
	     by_name--) {
		for (size_t i = 0; i < inquiry->job->count; i++) {
			struct node *node = inquiry->job->nodes[i];

			if (node->condition == condition && !node->culprit &&
			    (!by_name || is_awaited(node, certain)))
				nodes_add(&finding.culprits, node);
		}
	}
	/* Where most of a job computes, nobody is late. */
	if (!certain && cause == STRAGGLER &&
	    2 * inquiry->census[condition] > inquiry->job->count)
		finding.culprits.count = 0;
	blame(inquiry, &finding, certain, !regardless);
}

/* A peer that is stopped, or away, cannot resume either, and is to blame. */
static void find_broken_links(struct inquiry *inquiry)
{
	struct finding finding = { .cause = IS_UNREACHABLE };
	size_t mark = ++inquiry->marks;

	for (size_t i = 0; i < inquiry->job->count; i++) {
		const struct node *node = inquiry->job->nodes[i];

		for (size_t j = 0;
		     node->mark != mark && node->condition <= BLOCKED &&
		     j < node->link_count;
		     j++) {
			const struct link *link = &node->links[j];

			if (link->status->state == SETTLE_PEER_RESUMING &&
			    link->status->age_ms >= LOOK_INTERVAL &&
			    (link->peer->condition == BLOCKED ||
			     link->peer->condition == UNSEEN ||
			     link->peer->condition == UNSTALLED) &&
			    has_old_wait(inquiry, node, link->peer))
				nodes_add_once(&finding.culprits, link->peer,
					       mark);
		}
	}
	blame(inquiry, &finding, true, true);
}

static bool has_hope(struct inquiry *inquiry, const struct node *node)
{
	const size_t *census = inquiry->census;

	if (node->finding || (waits_for_any(node, false) &&
			      (!inquiry->job->is_mpi ||
			       census[BLOCKED] + census[IDLE] + census[EXITED] <
				       inquiry->job->count)))
		return true;
	for (size_t i = 0; i < node->wait_count; i++) {
		const struct node *peer = node->waits[i].peer;

		if (peer && peer->condition != BLOCKED &&
		    peer->condition != IDLE)
			return true;
	}
	for (size_t i = 0; i < node->wait_count; i++) {
		if (node->waits[i].peer && is_in_transit(node, &node->waits[i]))
			return true;
	}
	return is_hidden(node);
}

/* Gives a new mark to those that have none. */
static void mark_hopeless(struct inquiry *inquiry)
{
	size_t hopeful = ++inquiry->marks, hopeless = ++inquiry->marks;
	const struct job *job = inquiry->job;
	struct nodes reached = { 0 };

	for (size_t i = 0; i < job->count; i++) {
		if (job->nodes[i]->condition == BLOCKED &&
		    has_hope(inquiry, job->nodes[i]))
			nodes_add_once(&reached, job->nodes[i], hopeful);
	}
	spread(&reached, hopeful, false);
	free(reached.all);
	for (size_t i = 0; i < job->count; i++) {
		if (job->nodes[i]->condition == BLOCKED &&
		    job->nodes[i]->mark != hopeful)
			job->nodes[i]->mark = hopeless;
	}
}

static void find_deadlocks(struct inquiry *inquiry)
{
	struct cycles cycles;

	mark_hopeless(inquiry);
	cycles = find_cycles(inquiry->job, &inquiry->marks);
	for (size_t i = 0; i < cycles.count; i++) {
		struct finding finding = { .cause = DEADLOCK,
					   .culprits = cycles.all[i] };
		struct near_miss miss = { 0 };

		for (size_t j = 0;
		     j < finding.culprits.count &&
		     (!miss.receiver || miss.difference == IN_SOURCE);
		     j++) {
			struct near_miss found = find_near_miss(
				finding.culprits.all[j], explains_cycle);

			miss = found.receiver ? found : miss;
		}
		if (miss.receiver) {
			record_mismatch(inquiry, &miss);
			drop(&finding);
			continue;
		}
		for (size_t j = 0;
		     j < finding.culprits.count && !finding.miss.receiver; j++)
			finding.miss =
				find_near_miss(finding.culprits.all[j], is_any);
		blame(inquiry, &finding, false, false);
	}
	free(cycles.all);
}

/* All wait for any, or for each other, and one has a message that almost fits.
 */
static void find_wildcard_mismatch(struct inquiry *inquiry)
{
	const struct job *job = inquiry->job;

	if (inquiry->diagnosis->count ||
	    inquiry->census[BLOCKED] + inquiry->census[IDLE] < job->count)
		return;
	for (size_t i = 0; i < job->count; i++) {
		if (is_hidden(job->nodes[i]))
			return;
	}
	for (size_t i = 0; i < job->count; i++) {
		struct near_miss miss = { 0 };

		if (waits_for_any(job->nodes[i], true))
			miss = find_near_miss(job->nodes[i], is_any);
		if (miss.receiver && !job->nodes[i]->finding &&
		    !may_go_on(miss.receiver))
			record_mismatch(inquiry, &miss);
	}
}

static enum verdict_of_job conclude(struct inquiry *inquiry)
{
	struct diagnosis *diagnosis = inquiry->diagnosis;
	bool anyone_waits = false;

	if (diagnosis->count)
		return STUCK;
	if (inquiry->census[MOVING])
		return PROGRESSING;
	for (size_t i = 0; i < inquiry->job->count; i++) {
		struct node *node = inquiry->job->nodes[i];
		const struct process *process = node->process;

		anyone_waits |= node->wait_count ||
				(process && !process->snapshot.count &&
				 process->snapshot.pending);
		anyone_waits |= is_hidden(node) || (inquiry->job->is_mpi &&
						    node->condition == IDLE);
		if (node->condition != BLOCKED && is_awaited(node, false))
			nodes_add(&diagnosis->loose_ends, node);
	}
	return anyone_waits ? CANNOT_TELL : NOBODY_WAITS;
}

void diagnose(struct diagnosis *diagnosis, const struct job *job,
	      uint64_t patience)
{
	struct inquiry inquiry = { diagnosis, job, patience, { 0 }, 0 };

	*diagnosis = (struct diagnosis){ .job = job };
	for (size_t i = 0; i < job->count; i++)
		inquiry.census[job->nodes[i]->condition]++;
	find_culprits(&inquiry, DEAD, DIED);
	find_culprits(&inquiry, UNREACHABLE, IS_UNREACHABLE);
	find_broken_links(&inquiry);
	find_culprits(&inquiry, HALTED, STRAGGLER);
	find_final_mismatches(&inquiry);
	find_culprits(&inquiry, AWAY, STRAGGLER);
	find_culprits(&inquiry, UNSTALLED, STRAGGLER);
	find_culprits(&inquiry, EXITED, HAS_EXITED);
	find_deadlocks(&inquiry);
	find_wildcard_mismatch(&inquiry);
	diagnosis->verdict = conclude(&inquiry);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->count; i++)
		drop(&diagnosis->findings[i]);
	free(diagnosis->findings);
	free(diagnosis->loose_ends.all);
}
