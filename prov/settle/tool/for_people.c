/* SPDX-License-Identifier: BSD-2-Clause */
/* Pending operations as text, by endpoint and peer. */
#include <inttypes.h>
#include <stdio.h>

#include "tool/print.h"
#include "tool/text.h"
#include "tool/tool.h"

#define OPERATIONS_SHOWN 8
#define PEERS_SHOWN 16
#define ENDPOINTS_SHOWN 32

/* A run of one peer's operations in the sorted copy. */
struct run {
	const struct operation *oldest;
	size_t count;
};

const char *operation_text(const struct operation *operation,
			   char text[OPERATION_TEXT])
{
	char age[AGE_TEXT] = "-", tag[32] = "", ignore[32] = "";

	if (!operation->standing && operation->age_ms != UNKNOWN)
		age_text(operation->age_ms, age);
	if (operation_is_tagged(operation))
		snprintf(tag, sizeof(tag), "  tag 0x%" PRIx64, operation->tag);
	if (operation->ignore)
		snprintf(ignore, sizeof(ignore), " ignore 0x%" PRIx64,
			 operation->ignore);
	snprintf(text, OPERATION_TEXT, "%-10s %10" PRIu64 " B %7s  %-16s%s%s",
		 settle_kind_name(operation->kind), operation->size, age,
		 state_names[operation->state], tag, ignore);
	return text;
}

static void summarise(const struct operation *operations, size_t count)
{
	size_t kinds[SETTLE_KINDS] = { 0 };
	const char *separator = ":";

	for (size_t i = 0; i < count; i++)
		kinds[operations[i].kind]++;
	printf("    ... and %zu more", count);
	for (unsigned int kind = 0; kind < SETTLE_KINDS; kind++) {
		if (kinds[kind]) {
			printf("%s %zu %s", separator, kinds[kind],
			       settle_kind_name(kind));
			separator = ",";
		}
	}
	putchar('\n');
}

static void print_run(const struct run *run, const char *what, bool everything)
{
	size_t shown = everything ?
			       run->count :
			       settle_min(run->count, (size_t)OPERATIONS_SHOWN);
	char name[SETTLE_NAME_TEXT], text[OPERATION_TEXT];

	if (run->oldest->standing) {
		printf("  standing buffers: %zu\n", run->count);
		shown = everything ? shown : 1;
	} else {
		printf("  peer %s: %zu %s\n", operation_peer(run->oldest, name),
		       run->count, what);
	}
	for (size_t i = 0; i < shown; i++)
		printf("    %s\n", operation_text(&run->oldest[i], text));
	if (shown < run->count)
		summarise(run->oldest + shown, run->count - shown);
}

static int compare_peers(const struct operation *left,
			 const struct operation *right)
{
	if (left->standing || right->standing)
		return left->standing - right->standing;
	if (left->undirected || right->undirected)
		return left->undirected - right->undirected;
	if (left->addr != right->addr)
		return left->addr < right->addr ? -1 : 1;
	return left->state == UNEXPECTED ?
		       settle_name_compare(&left->peer, &right->peer) :
		       0;
}

static int by_peer(const void *a, const void *b)
{
	const struct operation *left = a, *right = b;
	int order = compare_peers(left, right);

	return order ? order : left->position < right->position ? -1 : 1;
}

static int by_oldest(const void *a, const void *b)
{
	const struct run *left = a, *right = b;

	return left->oldest->position < right->oldest->position ? -1 : 1;
}

static void print_operations(const struct operations *list, const char *what,
			     bool everything)
{
	struct operation *sorted =
		must_resize(NULL, list->count, sizeof(*sorted));
	struct run *runs = must_resize(NULL, list->count, sizeof(*runs));
	size_t count = 0, shown, left = list->count;

	for (size_t i = 0; i < list->count; i++) {
		sorted[i] = list->all[i];
		sorted[i].position = (uint32_t)i;
	}
	qsort(sorted, list->count, sizeof(*sorted), by_peer);
	for (size_t i = 0; i < list->count; i++) {
		if (!count || compare_peers(&sorted[i], &sorted[i - 1]))
			runs[count++] = (struct run){ &sorted[i], 0 };
		runs[count - 1].count++;
	}
	qsort(runs, count, sizeof(*runs), by_oldest);
	shown = everything ? count : settle_min(count, (size_t)PEERS_SHOWN);
	for (size_t i = 0; i < shown; i++) {
		print_run(&runs[i], what, everything);
		left -= runs[i].count;
	}
	if (shown < count)
		printf("  ... and %zu more peers, with %zu %s (--all shows "
		       "them)\n",
		       count - shown, left, what);
	free(runs);
	free(sorted);
}

static void print_connection(const struct peer *peer)
{
	const struct settle_process *process = &peer->process;
	char name[SETTLE_NAME_TEXT], age[AGE_TEXT];

	printf("  connection to %s: %s for %s",
	       settle_name_text(&peer->name, name),
	       peer_state_names[peer->state], age_text(peer->age_ms, age));
	if (process->pid && process->rank >= 0)
		printf(", rank %d", process->rank);
	if (process->pid) {
		printf(", pid %u on ", process->pid);
		print_escaped(stdout, process->host);
	}
	putchar('\n');
}

/* Those in trouble first, and all of those. */
static void print_connections(const struct endpoint *endpoint, bool everything)
{
	size_t connected = 0;

	for (size_t i = 0; i < endpoint->peer_count; i++) {
		if (endpoint->peers[i].state != SETTLE_PEER_CONNECTED)
			print_connection(&endpoint->peers[i]);
	}
	for (size_t i = 0; i < endpoint->peer_count; i++) {
		if (endpoint->peers[i].state == SETTLE_PEER_CONNECTED &&
		    (connected++ < PEERS_SHOWN || everything))
			print_connection(&endpoint->peers[i]);
	}
	if (connected > PEERS_SHOWN && !everything)
		printf("  ... and %zu more connected (--all shows them)\n",
		       connected - PEERS_SHOWN);
}

/* The endpoint's count leaves out the losses that failed nothing. */
static uint64_t count_lost(const struct endpoint *endpoint)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < endpoint->peer_count; i++)
		lost += endpoint->peers[i].state >= SETTLE_PEER_DISCONNECTED;
	return lost > endpoint->incidents.peers_lost ?
		       lost :
		       endpoint->incidents.peers_lost;
}

static void print_endpoint(const struct endpoint *endpoint, bool everything)
{
	const struct settle_counts *counts = &endpoint->counts;
	char name[SETTLE_NAME_TEXT];

	putchar('\n');
	set_colour(BOLD);
	printf("endpoint %u", endpoint->serial);
	set_colour(PLAIN);
	printf(": %s on ", settle_type_name(endpoint->type));
	print_escaped(stdout, endpoint->provider);
	if (endpoint->name.family)
		printf(" at %s", settle_name_text(&endpoint->name, name));
	printf("\n  posted %" PRIu64 ", completed %" PRIu64 ", failed %" PRIu64
	       ", canceled %" PRIu64 ", pending %zu, peers lost %" PRIu64 "\n",
	       counts->posted, counts->completed, counts->failed,
	       counts->canceled, endpoint->pending.count, count_lost(endpoint));
	if (endpoint->incidents.breaks)
		printf("  breaks %" PRIu64 ", resumed %" PRIu64 "\n",
		       endpoint->incidents.breaks, endpoint->incidents.resumes);
	print_connections(endpoint, everything);
	print_operations(&endpoint->attempts, "tried again and again",
			 everything);
	print_operations(&endpoint->unexpected, "unexpected", everything);
	if (endpoint->unexpected_total > endpoint->unexpected.count)
		printf("  ... and %" PRIu64 " more unexpected\n",
		       endpoint->unexpected_total - endpoint->unexpected.count);
	print_operations(&endpoint->pending, "pending", everything);
}

static size_t count_attempts(const struct snapshot *snapshot,
			     enum operation_state state)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->count; i++) {
		const struct operations *attempts =
			&snapshot->endpoints[i].attempts;

		for (size_t j = 0; j < attempts->count; j++)
			count += attempts->all[j].state == state;
	}
	return count;
}

static void print_attempts(const struct snapshot *snapshot)
{
	if (count_attempts(snapshot, RETRYING))
		fputs(", retrying on -FI_EAGAIN", stdout);
	if (count_attempts(snapshot, PROBING))
		fputs(", probing", stdout);
	putchar('\n');
}

static bool is_waiting(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		const struct operations *pending =
			&snapshot->endpoints[i].pending;

		if (pending->count && !pending->all->standing)
			return true;
	}
	return false;
}

void print_process(const struct process *process, bool everything)
{
	const struct snapshot *snapshot = &process->snapshot;
	bool many = !everything && snapshot->count > ENDPOINTS_SHOWN;
	size_t shown = 0;

	printf("process %d (", process->pid);
	print_escaped(stdout, process->name);
	putchar(')');
	if (process->rank >= 0)
		printf(", rank %ld", process->rank);
	printf(", %s: %" PRIu64 " pending", run_state_names[process->state],
	       snapshot->pending);
	print_attempts(snapshot);
	for (size_t i = 0; i < snapshot->count; i++) {
		if (many && (shown == ENDPOINTS_SHOWN ||
			     !(snapshot->endpoints[i].pending.count ||
			       snapshot->endpoints[i].attempts.count)))
			continue;
		print_endpoint(&snapshot->endpoints[i], everything);
		shown++;
	}
	if (shown < snapshot->count)
		printf("\n... and %zu more endpoints (--all shows them)\n",
		       snapshot->count - shown);
	if (snapshot->torn) {
		set_colour(YELLOW);
		puts("\nThis may be incomplete: an entry was torn. The process "
		     "is making progress,\nwas stopped in the middle of a "
		     "change, or its state is damaged.");
		set_colour(PLAIN);
	}
}

void print_process_list(const struct processes *processes)
{
	if (!processes->count && processes->unprotected_ranks) {
		printf("No protected process is running. %zu MPI ranks have "
		       "the hook, but do not use verbs or tcp: add --mpi.\n",
		       processes->unprotected_ranks);
		return;
	}
	if (!processes->count) {
		puts("No protected process is running. Start one with: "
		     "fi_settle run -- COMMAND");
		return;
	}
	set_colour(BOLD);
	printf("%8s %6s %-9s %9s %9s %7s  %s\n", "PID", "RANK", "STATE",
	       "ENDPOINTS", "PENDING", "OLDEST", "COMMAND");
	set_colour(PLAIN);
	for (size_t i = 0; i < processes->count; i++) {
		const struct process *process = &processes->all[i];
		const struct snapshot *snapshot = &process->snapshot;
		char rank[24] = "-", age[AGE_TEXT] = "-";

		if (process->rank >= 0)
			snprintf(rank, sizeof(rank), "%ld", process->rank);
		if (is_waiting(snapshot))
			age_text(snapshot->oldest_age_ms, age);
		printf("%8d %6s %-9s %9zu %9" PRIu64 " %7s  ", process->pid,
		       rank, run_state_names[process->state], snapshot->count,
		       snapshot->pending, age);
		print_escaped(stdout, process->name);
		print_attempts(snapshot);
	}
}
