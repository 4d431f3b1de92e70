/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/answer.h"

#include "tool/text.h"
#include "tool/tool.h"
#include "tool/why/words.h"

#define LINES_OF_EVIDENCE 8

static void add_line(struct lines *lines, struct text *text)
{
	*APPEND(lines->all, lines->count) = text_close(text);
}

static void say_some(FILE *out, const struct nodes *nodes)
{
	if (nodes->count == 1)
		say_full_name(out, nodes->all[0]);
	else
		say_names(out, nodes);
}

static void say_mismatch(FILE *out, const struct near_miss *miss)
{
	const struct node *receiver = miss->receiver;
	struct envelope wanted = tag_decode(receiver->format,
					    miss->receive.operation),
			sent = tag_decode(receiver->format,
					  miss->message.operation);

	fputs(miss->difference == IN_SOURCE	  ? "Source" :
	      miss->difference == IN_COMMUNICATOR ? "Communicator" :
	      wanted.collective			  ? "Collective" :
						    "Tag",
	      out);
	fputs(" mismatch: ", out);
	say_name(out, receiver);
	if (miss->difference == IN_SOURCE) {
		fputs(" waits for a message from ", out);
		say_name(out, miss->receive.peer);
	} else if (miss->difference == IN_COMMUNICATOR) {
		fprintf(out, " waits on communicator %ld", wanted.communicator);
	} else {
		fprintf(out,
			receiver->format ? " waits for tag %lld" :
					   " waits for tag 0x%llx",
			(long long)wanted.tag);
	}
	fputs(", but ", out);
	say_name(out, miss->message.peer);
	if (miss->difference == IN_SOURCE)
		fputs(" has sent it.", out);
	else if (miss->difference == IN_COMMUNICATOR)
		fprintf(out, " has sent on communicator %ld.",
			sent.communicator);
	else
		fprintf(out,
			receiver->format ? " has sent tag %lld." :
					   " has sent tag 0x%llx.",
			(long long)sent.tag);
}

static void say_deadlock(FILE *out, const struct nodes *cycle)
{
	fputs("Deadlock: ", out);
	if (cycle->count > LINES_OF_EVIDENCE) {
		say_names(out, cycle);
		fputs(" wait for each other in a circle.", out);
		return;
	}
	for (size_t i = 0; i <= cycle->count; i++) {
		fputs(!i     ? "" :
		      i == 1 ? " waits for " :
			       ", which waits for ",
		      out);
		say_name(out, cycle->all[i == cycle->count ? 0 : i]);
	}
	fputc('.', out);
}

static void say_culprits(FILE *out, const struct finding *finding)
{
	static const char *const labels[CAUSES] = { [STRAGGLER] = "Straggler",
						    [DIED] = "Dead peer",
						    [HAS_EXITED] = "Early exit",
						    [IS_UNREACHABLE] =
							    "Unreachable" };
	const struct nodes *culprits = &finding->culprits;
	uint64_t age = UNKNOWN;

	for (size_t i = 0; i < culprits->count; i++)
		age = settle_earlier(age, culprits->all[i]->age_ms);
	fprintf(out, "%s: ", labels[finding->cause]);
	say_some(out, culprits);
	if (culprits->count > 1)
		say_hosts(out, culprits);
	fputc(' ', out);
	say_condition(out,
		      finding->cause == IS_UNREACHABLE ?
			      UNREACHABLE :
			      culprits->all[0]->condition,
		      culprits->count, age);
	if (finding->waiters.count) {
		fputs(", and ", out);
		say_names(out, &finding->waiters);
		fprintf(out, " wait%s for %s",
			finding->waiters.count > 1 ? "" : "s",
			culprits->count > 1 ? "them" : "it");
	}
	fputc('.', out);
}

static void show_wait(struct lines *lines, const struct node *node,
		      const struct edge *wait)
{
	struct text text;
	FILE *out = text_open(&text);

	say_full_name(out, node);
	fputs(" waits ", out);
	say_whole_wait(out, node, wait);
	add_line(lines, &text);
}

static void show_miss(struct lines *lines, const struct near_miss *miss,
		      const char *prefix)
{
	struct text text;
	FILE *out = text_open(&text);

	fputs(prefix, out);
	say_name(out, miss->receiver);
	fputs(" has no receive for ", out);
	say_message(out, miss->receiver, &miss->message);
	add_line(lines, &text);
}

static const struct edge *wait_for(const struct node *node,
				   const struct node *peer)
{
	for (size_t i = 0; i < node->wait_count; i++) {
		if (node->waits[i].peer == peer)
			return &node->waits[i];
	}
	return main_wait(node);
}

static void show_evidence(struct lines *lines, const struct finding *finding)
{
	const struct nodes *cycle = &finding->culprits;

	if (finding->cause == MISMATCH) {
		show_wait(lines, finding->miss.receiver,
			  &finding->miss.receive);
		show_miss(lines, &finding->miss, "");
		return;
	}
	for (size_t i = 0;
	     finding->cause == DEADLOCK &&
	     i < settle_min(cycle->count, (size_t)LINES_OF_EVIDENCE);
	     i++)
		show_wait(lines, cycle->all[i],
			  wait_for(cycle->all[i],
				   cycle->all[(i + 1) % cycle->count]));
	for (size_t i = 0;
	     finding->cause != DEADLOCK && i < finding->waiters.count &&
	     lines->count < LINES_OF_EVIDENCE / 2;
	     i++) {
		const struct edge *wait = main_wait(finding->waiters.all[i]);

		if (!wait->peer || wait->peer->culprit)
			show_wait(lines, finding->waiters.all[i], wait);
	}
	if (finding->miss.receiver)
		show_miss(lines, &finding->miss, "perhaps a mismatch: ");
}

static void say_no_finding(FILE *out, const struct diagnosis *diagnosis)
{
	const struct nodes *ends = &diagnosis->loose_ends;
	bool alike = true;

	if (diagnosis->verdict == PROGRESSING) {
		fputs("The job is making progress.", out);
	} else if (diagnosis->verdict == NOBODY_WAITS) {
		fputs("Nothing waits for a peer.", out);
	} else if (ends->count) {
		fputs("Cannot tell: the waits lead to ", out);
		say_some(out, ends);
		for (size_t i = 1; i < ends->count; i++)
			alike &= ends->all[i]->condition ==
				 ends->all[0]->condition;
		if (alike) {
			fputs(", which ", out);
			say_condition(out, ends->all[0]->condition, ends->count,
				      ends->all[0]->age_ms);
		}
		fputc('.', out);
	} else {
		fputs("Cannot tell: no progress was seen, and no cause is "
		      "certain yet.",
		      out);
	}
}

static void add_blind_spot(struct lines *lines, const struct job *job,
			   bool (*has_it)(const struct node *node),
			   const char *words)
{
	struct nodes nodes = { 0 };
	struct text text;

	for (size_t i = 0; i < job->count; i++) {
		if (has_it(job->nodes[i]))
			nodes_add(&nodes, job->nodes[i]);
	}
	if (nodes.count) {
		say_names(text_open(&text), &nodes);
		fprintf(text.out, ": %s", words);
		add_line(lines, &text);
	}
	free(nodes.all);
}

static bool shares_memory(const struct node *node)
{
	return node->process && node->process->shares_memory;
}

static bool is_idle_rank(const struct node *node)
{
	return node->condition == IDLE && node->format;
}

static bool is_unseen(const struct node *node)
{
	return node->condition == UNSEEN;
}

static bool has_unlisted(const struct node *node)
{
	const struct snapshot *snapshot =
		node->process ? &node->process->snapshot : NULL;

	for (size_t i = 0; snapshot && i < snapshot->count; i++) {
		if (snapshot->endpoints[i].unexpected_total >
		    snapshot->endpoints[i].unexpected.count)
			return true;
	}
	return snapshot && !snapshot->count && snapshot->pending;
}

static void find_blind_spots(struct answer *answer)
{
	const struct diagnosis *diagnosis = &answer->diagnosis;
	struct lines *lines = &answer->blind_spots;

	if (diagnosis->verdict > CANNOT_TELL)
		return;
	add_blind_spot(
		lines, diagnosis->job, shares_memory,
		"traffic within a host goes through shared memory, which the "
		"layer cannot see; fi_settle run --mpi changes that");
	add_blind_spot(lines, diagnosis->job, has_unlisted,
		       "the snapshot lists only some operations or messages");
	if (diagnosis->verdict == STUCK)
		return;
	add_blind_spot(lines, diagnosis->job, is_idle_rank,
		       "may wait in MPI_Finalize, for one-sided calls or in "
		       "shared memory");
	add_blind_spot(lines, diagnosis->job, is_unseen,
		       "on another host (see --via and --hosts), another "
		       "user's, or without the layer");
}

static char *title_of(const struct job *job)
{
	struct nodes all = { job->nodes, job->count };
	const struct process *process = NULL;
	struct text text;
	FILE *out = text_open(&text);

	for (size_t i = 0; i < job->count && !process; i++)
		process = job->nodes[i]->process;
	print_escaped(out, process ? process->name : "");
	fputs(": ", out);
	say_names(out, &all);
	say_hosts(out, &all);
	return text_close(&text);
}

void answer_compose(struct answer *answer)
{
	const struct diagnosis *diagnosis = &answer->diagnosis;
	struct text text;
	size_t count = 0;

	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct finding *finding = &diagnosis->findings[i];

		text_open(&text);
		if (finding->cause == MISMATCH)
			say_mismatch(text.out, &finding->miss);
		else if (finding->cause == DEADLOCK)
			say_deadlock(text.out, &finding->culprits);
		else
			say_culprits(text.out, finding);
		add_line(&answer->sentences, &text);
		show_evidence(APPEND(answer->evidence, count), finding);
	}
	if (!diagnosis->count || diagnosis->more) {
		text_open(&text);
		if (diagnosis->more)
			fprintf(text.out, "Further causes: %zu.",
				diagnosis->more);
		else
			say_no_finding(text.out, diagnosis);
		add_line(&answer->sentences, &text);
		APPEND(answer->evidence, count);
	}
	answer->title = title_of(diagnosis->job);
	answer->groups = groups_form(diagnosis);
	find_blind_spots(answer);
}

void lines_free(struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->all[i]);
	free(lines->all);
}

void answer_free(struct answer *answer)
{
	for (size_t i = 0; i < answer->sentences.count; i++)
		lines_free(&answer->evidence[i]);
	free(answer->evidence);
	lines_free(&answer->sentences);
	lines_free(&answer->blind_spots);
	groups_free(&answer->groups);
	free(answer->title);
	diagnosis_free(&answer->diagnosis);
}
