/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/words.h"

#include <inttypes.h>

#include "tool/text.h"
#include "tool/tool.h"

#define RANGES_SAID 12
#define NAMES_SAID 3

const char *const condition_names[CONDITIONS] = {
	"quiet",  "moving",	 "waiting", "idle",	   "away", "stopped",
	"unseen", "no_snapshot", "exited",  "unreachable", "died"
};
const char *const cause_names[CAUSES] = {
	"mismatch", "deadlock", "straggler", "died", "exited", "unreachable"
};
const char *const verdict_names[VERDICTS] = { "stuck", "cannot_tell",
					      "progress", "idle" };

static void say_place(FILE *out, const struct node *node)
{
	fprintf(out, "pid %u", node->identity.pid);
	fputs(*node->identity.host ? " on " : "", out);
	print_escaped(out, node->identity.host);
}

void say_name(FILE *out, const struct node *node)
{
	char text[SETTLE_NAME_TEXT];

	if (node->identity.rank >= 0)
		fprintf(out, "rank %d", node->identity.rank);
	else if (node->identity.pid)
		say_place(out, node);
	else
		fprintf(out, "the peer at %s",
			settle_name_text(&node->address, text));
}

void say_full_name(FILE *out, const struct node *node)
{
	say_name(out, node);
	if (node->identity.rank >= 0) {
		fputs(" (", out);
		say_place(out, node);
		fputc(')', out);
	} else if (node->process) {
		fputs(" (", out);
		print_escaped(out, node->process->name);
		fputc(')', out);
	}
}

static int by_number(const void *a, const void *b)
{
	return (*(const int32_t *)a > *(const int32_t *)b) -
	       (*(const int32_t *)a < *(const int32_t *)b);
}

/* Returns how many there was no room for. */
static size_t say_ranges(FILE *out, int32_t *ranks, size_t count)
{
	size_t at = 0;

	qsort(ranks, count, sizeof(*ranks), by_number);
	fputs(count > 1 ? "ranks " : "rank ", out);
	for (int said = 0; at < count && said < RANGES_SAID; said++, at++) {
		int32_t first = ranks[at];

		while (at + 1 < count && ranks[at + 1] - ranks[at] <= 1)
			at++;
		fprintf(out, "%s%d", said ? ", " : "", first);
		if (ranks[at] != first)
			fprintf(out, "-%d", ranks[at]);
	}
	return count - at;
}

void say_names(FILE *out, const struct nodes *nodes)
{
	size_t count = 0, left = 0, others = 0;
	int32_t *ranks = NULL;

	for (size_t i = 0; i < nodes->count; i++) {
		if (nodes->all[i]->identity.rank >= 0)
			*APPEND(ranks, count) = nodes->all[i]->identity.rank;
	}
	if (ranks)
		left = say_ranges(out, ranks, count);
	for (size_t i = 0; i < nodes->count; i++) {
		if (nodes->all[i]->identity.rank >= 0)
			continue;
		if (others++ < NAMES_SAID) {
			fputs(count || others > 1 ? ", " : "", out);
			say_name(out, nodes->all[i]);
		} else {
			left++;
		}
	}
	if (left)
		fprintf(out, " and %zu more", left);
	free(ranks);
}

static int by_text(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void say_hosts(FILE *out, const struct nodes *nodes)
{
	size_t count = 0, different = 0;
	const char **hosts = NULL;

	for (size_t i = 0; i < nodes->count; i++) {
		if (*nodes->all[i]->identity.host &&
		    nodes->all[i]->identity.rank >= 0)
			*APPEND(hosts, count) = nodes->all[i]->identity.host;
	}
	if (!hosts)
		return;
	qsort(hosts, count, sizeof(*hosts), by_text);
	for (size_t i = 0; i < count; i++) {
		if ((i && !strcmp(hosts[i], hosts[i - 1])) ||
		    different++ >= NAMES_SAID)
			continue;
		fputs(i ? ", " : " on ", out);
		print_escaped(out, hosts[i]);
	}
	if (different > NAMES_SAID)
		fprintf(out, " and %zu more hosts", different - NAMES_SAID);
	free(hosts);
}

static void say_envelope(FILE *out, const struct node *node,
			 const struct operation *operation)
{
	struct envelope envelope = tag_decode(node->format, operation);

	if (!operation_is_tagged(operation))
		fputs("a message", out);
	else if (envelope.communicator < 0)
		fprintf(out, "tag 0x%" PRIx64, operation->tag);
	else if (envelope.any_tag)
		fputs("any tag", out);
	else
		fprintf(out, "%stag %" PRId64,
			envelope.collective ? "collective " : "", envelope.tag);
	if (envelope.communicator >= 0)
		fprintf(out, " on communicator %ld", envelope.communicator);
}

static const char *verb_of(const struct operation *operation,
			   const struct envelope *envelope)
{
	if (operation->state == RETRYING)
		return "for room to send";
	if (operation->state == PROBING)
		return "in a probe for";
	if (envelope->acknowledgement)
		return "in a synchronous send of";
	return settle_kind_receives(operation->kind) ? "to receive" : "to send";
}

void say_wait(FILE *out, const struct node *node,
	      const struct operation *operation, bool detail)
{
	struct envelope envelope = tag_decode(node->format, operation);

	if (envelope.collective) {
		fputs("in a collective", out);
		if (detail)
			fprintf(out, " on communicator %ld",
				envelope.communicator);
	} else if (settle_kind_is_rma(operation->kind) ||
		   settle_kind_is_atomic(operation->kind)) {
		fprintf(out, "in a remote %s",
			settle_kind_name(operation->kind));
	} else {
		fprintf(out, "%s ", verb_of(operation, &envelope));
		if (detail)
			say_envelope(out, node, operation);
		else
			fputs("a message", out);
	}
}

/* MPICH's tags have the rank in the communicator, which may be another. */
static void say_peer(FILE *out, const struct node *node,
		     const struct edge *edge)
{
	long source = tag_decode(node->format, edge->operation).source;
	bool is_sender = settle_kind_receives(edge->operation->kind) ||
			 edge->operation->state == UNEXPECTED;

	if (edge->peer)
		say_name(out, edge->peer);
	else
		fputs(node->format ? "any rank" : "any peer", out);
	if (is_sender && source >= 0 &&
	    (!edge->peer || source != edge->peer->identity.rank))
		fprintf(out, " (source %ld)", source);
}

void say_whole_wait(FILE *out, const struct node *node, const struct edge *wait)
{
	const struct operation *operation = wait->operation;
	struct envelope envelope = tag_decode(node->format, operation);
	bool receives = settle_kind_receives(operation->kind) &&
			!envelope.acknowledgement;
	char age[AGE_TEXT] = "age unknown";

	say_wait(out, node, operation, true);
	if (envelope.collective)
		fprintf(out, ", to %s tag %" PRId64,
			receives ? "receive" : "send", envelope.tag);
	fputs(receives ? " from " : " to ", out);
	say_peer(out, node, wait);
	fputs(" (", out);
	if (!envelope.acknowledgement && operation->state != PROBING)
		fprintf(out, "%" PRIu64 " B, ", operation->size);
	if (operation->age_ms != UNKNOWN)
		age_text(operation->age_ms, age);
	fprintf(out, "%s)", age);
}

void say_message(FILE *out, const struct node *node, const struct edge *message)
{
	say_envelope(out, node, message->operation);
	fputs(" from ", out);
	say_peer(out, node, message);
	fprintf(out, " (%" PRIu64 " B)", message->operation->size);
}

void say_condition(FILE *out, enum condition condition, size_t count,
		   uint64_t age_ms)
{
	static const struct {
		const char *one;
		const char *several;
		bool has_age;
	} phrases[CONDITIONS] = {
		[RECENT] = { "has been quiet", "have been quiet", true },
		[MOVING] = { "is making progress", "are making progress",
			     false },
		[BLOCKED] = { "has waited", "have waited", true },
		[IDLE] = { "has polled with nothing pending",
			   "have polled with nothing pending", true },
		[AWAY] = { "has not called libfabric",
			   "have not called libfabric", true },
		[HALTED] = { "is stopped", "are stopped", false },
		[UNSEEN] = { "was not seen", "were not seen", false },
		[UNSTALLED] = { "left no snapshot of a stall",
				"left no snapshot of a stall", false },
		[EXITED] = { "has exited or closed its endpoint",
			     "have exited or closed their endpoints", false },
		[UNREACHABLE] = { "cannot be reached", "cannot be reached",
				  false },
		[DEAD] = { "crashed or was killed", "crashed or were killed",
			   false },
	};
	char age[AGE_TEXT];

	fputs(count > 1 ? phrases[condition].several : phrases[condition].one,
	      out);
	if (phrases[condition].has_age)
		fprintf(out, " for %s",
			age_ms == UNKNOWN ? "an unknown time" :
					    age_text(age_ms, age));
}

const struct edge *main_wait(const struct node *node)
{
	const struct edge *best = NULL;
	int best_score = -1;

	for (size_t i = 0; i < node->wait_count; i++) {
		const struct node *peer = node->waits[i].peer;
		int score =
			!peer ? 0 : 1 + (peer->finding != 0) + peer->culprit;

		if (score > best_score) {
			best = &node->waits[i];
			best_score = score;
		}
	}
	return best;
}
