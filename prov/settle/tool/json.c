/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Pending operations as JSON: one object on one line. Keys are only ever added.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tool/print.h"
#include "tool/text.h"

#define FORMAT_VERSION 1

/* A NULL text is null. */
static void print_string(const char *key, const char *text)
{
	printf(", \"%s\": %s", key, text ? "\"" : "null");
	if (!text)
		return;
	print_escaped(text, FOR_JSON);
	putchar('"');
}

static void print_name(const char *key, const struct settle_name *name)
{
	char text[SETTLE_NAME_TEXT];

	print_string(key, name->family ? settle_name_text(name, text) : NULL);
}

static void print_number(const char *key, uint64_t number, bool known)
{
	if (known)
		printf(", \"%s\": %" PRIu64, key, number);
	else
		print_string(key, NULL);
}

static void print_operation(const struct operation *operation)
{
	bool tagged = operation_is_tagged(operation);
	char hex[24];

	printf("{\"kind\": \"%s\"", settle_kind_name(operation->kind));
	print_name("peer", &operation->peer);
	print_number("fi_addr", operation->addr, operation->addr != UINT32_MAX);
	print_number("size", operation->size, true);
	print_number("tag", operation->tag, tagged);
	print_number("ignore", operation->ignore,
		     operation->kind == SETTLE_TRECV);
	/* Many parsers round numbers beyond 53 bits. */
	snprintf(hex, sizeof(hex), "0x%" PRIx64, operation->tag);
	print_string("tag_hex", tagged ? hex : NULL);
	print_number("age_ms", operation->age_ms, true);
	print_string("state", operation_state(operation));
	putchar('}');
}

static void print_counts(const struct settle_counts *counts, uint64_t pending,
			 const struct incidents *incidents)
{
	print_number("posted", counts->posted, true);
	print_number("completed", counts->completed, true);
	print_number("failed", counts->failed, true);
	print_number("canceled", counts->canceled, true);
	print_number("pending", pending, true);
	print_number("peers_lost", incidents->peers_lost, true);
	print_number("breaks", incidents->breaks, true);
	print_number("resumes", incidents->resumes, true);
}

static void print_endpoint(const struct endpoint *endpoint)
{
	printf("{\"endpoint\": %u", endpoint->serial);
	print_string("type", settle_type_name(endpoint->type));
	print_string("provider", endpoint->provider);
	print_name("address", &endpoint->name);
	print_counts(&endpoint->counts, endpoint->count, &endpoint->incidents);
	fputs(", \"operations\": [", stdout);
	for (size_t i = 0; i < endpoint->count; i++) {
		fputs(i ? ", " : "", stdout);
		print_operation(&endpoint->operations[i]);
	}
	fputs("]}", stdout);
}

static void print_summary(const struct process *process)
{
	const struct snapshot *snapshot = &process->snapshot;

	printf("\"pid\": %d", process->pid);
	print_string("command", process->name);
	print_number("rank", (uint64_t)process->rank, process->rank >= 0);
	print_string("state", process->state);
	print_counts(&snapshot->counts, snapshot->pending,
		     &snapshot->incidents);
	print_number("oldest_age_ms", snapshot->oldest_age_ms, true);
	printf(", \"torn\": %s", snapshot->torn ? "true" : "false");
}

void print_process_json(const struct process *process)
{
	printf("{\"version\": %d, ", FORMAT_VERSION);
	print_summary(process);
	fputs(", \"endpoints\": [", stdout);
	for (size_t i = 0; i < process->snapshot.count; i++) {
		fputs(i ? ", " : "", stdout);
		print_endpoint(&process->snapshot.endpoints[i]);
	}
	puts("]}");
}

void print_process_list_json(const struct processes *processes)
{
	printf("{\"version\": %d, \"processes\": [", FORMAT_VERSION);
	for (size_t i = 0; i < processes->count; i++) {
		fputs(i ? ", {" : "{", stdout);
		print_summary(&processes->all[i]);
		putchar('}');
	}
	puts("]}");
}
