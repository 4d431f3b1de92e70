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
struct peer {
	const struct operation *oldest;
	size_t count;
};

static const char *age_text(uint64_t ms, char text[16])
{
	if (ms < 120000)
		snprintf(text, 16, "%.1fs", (double)ms / 1000);
	else if (ms < 7200000)
		snprintf(text, 16, "%umin", (unsigned int)(ms / 60000));
	else
		snprintf(text, 16, "%uh", (unsigned int)(ms / 3600000));
	return text;
}

static void print_operation(const struct operation *operation)
{
	char age[16];

	printf("    %-10s %10" PRIu64 " B %7s  %-16s",
	       settle_kind_name(operation->kind), operation->size,
	       age_text(operation->age_ms, age), operation_state(operation));
	if (operation_is_tagged(operation))
		printf("  tag 0x%" PRIx64, operation->tag);
	if (operation->ignore)
		printf(" ignore 0x%" PRIx64, operation->ignore);
	putchar('\n');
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

static void print_peer(const struct peer *peer, bool everything)
{
	size_t shown =
		everything ? peer->count :
			     settle_min(peer->count, (size_t)OPERATIONS_SHOWN);
	char name[SETTLE_NAME_TEXT];

	printf("  peer %s", operation_peer(peer->oldest, name));
	printf(": %zu pending\n", peer->count);
	for (size_t i = 0; i < shown; i++)
		print_operation(&peer->oldest[i]);
	if (shown < peer->count)
		summarise(peer->oldest + shown, peer->count - shown);
}

static int by_peer(const void *a, const void *b)
{
	const struct operation *left = a, *right = b;

	if (left->addr != right->addr)
		return left->addr < right->addr ? -1 : 1;
	return left->position < right->position ? -1 : 1;
}

static int by_oldest(const void *a, const void *b)
{
	const struct peer *left = a, *right = b;

	return left->oldest->position < right->oldest->position ? -1 : 1;
}

static void print_peers(const struct endpoint *endpoint, bool everything)
{
	struct operation *sorted =
		must_resize(NULL, endpoint->count, sizeof(*sorted));
	struct peer *peers = must_resize(NULL, endpoint->count, sizeof(*peers));
	size_t count = 0, shown, left = endpoint->count;

	for (size_t i = 0; i < endpoint->count; i++) {
		sorted[i] = endpoint->operations[i];
		sorted[i].position = i;
	}
	qsort(sorted, endpoint->count, sizeof(*sorted), by_peer);
	for (size_t i = 0; i < endpoint->count; i++) {
		if (!count || sorted[i].addr != sorted[i - 1].addr)
			peers[count++] = (struct peer){ &sorted[i], 0 };
		peers[count - 1].count++;
	}
	qsort(peers, count, sizeof(*peers), by_oldest);
	shown = everything ? count : settle_min(count, (size_t)PEERS_SHOWN);
	for (size_t i = 0; i < shown; i++) {
		print_peer(&peers[i], everything);
		left -= peers[i].count;
	}
	if (shown < count)
		printf("  ... and %zu more peers, with %zu pending (--all "
		       "shows them)\n",
		       count - shown, left);
	free(peers);
	free(sorted);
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
	print_escaped(endpoint->provider, FOR_TERMINAL);
	if (endpoint->name.family)
		printf(" at %s", settle_name_text(&endpoint->name, name));
	printf("\n  posted %" PRIu64 ", completed %" PRIu64 ", failed %" PRIu64
	       ", canceled %" PRIu64 ", pending %zu, peers lost %" PRIu64 "\n",
	       counts->posted, counts->completed, counts->failed,
	       counts->canceled, endpoint->count,
	       endpoint->incidents.peers_lost);
	if (endpoint->incidents.breaks)
		printf("  breaks %" PRIu64 ", resumed %" PRIu64 "\n",
		       endpoint->incidents.breaks, endpoint->incidents.resumes);
	print_peers(endpoint, everything);
}

void print_process(const struct process *process, bool everything)
{
	const struct snapshot *snapshot = &process->snapshot;
	bool many = !everything && snapshot->count > ENDPOINTS_SHOWN;
	size_t shown = 0;

	printf("process %d (", process->pid);
	print_escaped(process->name, FOR_TERMINAL);
	putchar(')');
	if (process->rank >= 0)
		printf(", rank %ld", process->rank);
	printf(", %s: %" PRIu64 " pending\n", process->state,
	       snapshot->pending);
	for (size_t i = 0; i < snapshot->count; i++) {
		if (many &&
		    (shown == ENDPOINTS_SHOWN || !snapshot->endpoints[i].count))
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
		char rank[24] = "-", age[16] = "-";

		if (process->rank >= 0)
			snprintf(rank, sizeof(rank), "%ld", process->rank);
		if (snapshot->pending)
			age_text(snapshot->oldest_age_ms, age);
		printf("%8d %6s %-9s %9zu %9" PRIu64 " %7s  ", process->pid,
		       rank, process->state, snapshot->count, snapshot->pending,
		       age);
		print_escaped(process->name, FOR_TERMINAL);
		putchar('\n');
	}
}
