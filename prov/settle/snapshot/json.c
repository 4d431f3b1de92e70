/* SPDX-License-Identifier: BSD-2-Clause */
#include "snapshot/json.h"

#include <inttypes.h>

#include "snapshot/quote.h"

/* A NULL text is null. */
static void write_string(FILE *out, const char *key, const char *text)
{
	fprintf(out, ", \"%s\": %s", key, text ? "\"" : "null");
	if (!text)
		return;
	print_quoted(out, text, FOR_JSON);
	fputc('"', out);
}

static void write_name(FILE *out, const char *key,
		       const struct settle_name *name, bool known)
{
	char text[SETTLE_NAME_TEXT];

	write_string(out, key,
		     known && name->family ? settle_name_text(name, text) :
					     NULL);
}

static void write_number(FILE *out, const char *key, uint64_t number,
			 bool known)
{
	if (known)
		fprintf(out, ", \"%s\": %" PRIu64, key, number);
	else
		write_string(out, key, NULL);
}

static void write_time(FILE *out, const char *key, uint64_t ms)
{
	write_number(out, key, ms, ms != UNKNOWN);
}

static void write_switch(FILE *out, const char *key, bool value)
{
	fprintf(out, ", \"%s\": %s", key, value ? "true" : "false");
}

static void write_operation(FILE *out, const struct operation *operation)
{
	bool tagged = operation_is_tagged(operation),
	     directed = !operation->undirected;
	char hex[24];

	fprintf(out, "{\"kind\": \"%s\"", settle_kind_name(operation->kind));
	write_name(out, "peer", &operation->peer, directed);
	write_number(out, "fi_addr", operation->addr,
		     directed && operation->addr != UINT32_MAX);
	write_number(out, "size", operation->size, true);
	write_number(out, "tag", operation->tag, tagged);
	write_number(out, "ignore", operation->ignore,
		     operation->kind == SETTLE_TRECV);
	/* Many parsers round numbers beyond 53 bits. */
	snprintf(hex, sizeof(hex), "0x%" PRIx64, operation->tag);
	write_string(out, "tag_hex", tagged ? hex : NULL);
	write_time(out, "age_ms", operation->age_ms);
	write_string(out, "state", state_names[operation->state]);
	if (!directed && operation->peer.family)
		write_name(out, "named_peer", &operation->peer, true);
	if (operation->standing)
		write_switch(out, "standing", true);
	fputc('}', out);
}

static void write_operations(FILE *out, const char *key,
			     const struct operations *list)
{
	fprintf(out, ", \"%s\": [", key);
	for (size_t i = 0; i < list->count; i++) {
		fputs(i ? ", " : "", out);
		write_operation(out, &list->all[i]);
	}
	fputc(']', out);
}

static void write_peer(FILE *out, const struct peer *peer)
{
	const struct settle_process *process = &peer->process;

	fprintf(out, "{\"connection\": \"%s\"", peer_state_names[peer->state]);
	write_name(out, "address", &peer->name, true);
	write_time(out, "age_ms", peer->age_ms);
	write_number(out, "sent", peer->sent, true);
	write_number(out, "received", peer->received, true);
	write_string(out, "host", process->pid ? process->host : NULL);
	write_number(out, "pid", process->pid, process->pid);
	write_number(out, "rank", (uint64_t)process->rank,
		     process->pid && process->rank >= 0);
	fputc('}', out);
}

static void write_counts(FILE *out, const struct settle_counts *counts,
			 uint64_t pending, const struct incidents *incidents)
{
	write_number(out, "posted", counts->posted, true);
	write_number(out, "completed", counts->completed, true);
	write_number(out, "failed", counts->failed, true);
	write_number(out, "canceled", counts->canceled, true);
	write_number(out, "pending", pending, true);
	write_number(out, "peers_lost", incidents->peers_lost, true);
	write_number(out, "breaks", incidents->breaks, true);
	write_number(out, "resumes", incidents->resumes, true);
}

static void write_endpoint(FILE *out, const struct endpoint *endpoint)
{
	fprintf(out, "{\"endpoint\": %u", endpoint->serial);
	write_string(out, "type", settle_type_name(endpoint->type));
	write_string(out, "provider", endpoint->provider);
	write_name(out, "address", &endpoint->name, true);
	write_switch(out, "ignores_source", endpoint->ignores_source);
	write_counts(out, &endpoint->counts, endpoint->pending.count,
		     &endpoint->incidents);
	write_operations(out, "operations", &endpoint->pending);
	write_operations(out, "attempts", &endpoint->attempts);
	write_operations(out, "unexpected", &endpoint->unexpected);
	write_number(out, "unexpected_total", endpoint->unexpected_total, true);
	fputs(", \"peers\": [", out);
	for (size_t i = 0; i < endpoint->peer_count; i++) {
		fputs(i ? ", " : "", out);
		write_peer(out, &endpoint->peers[i]);
	}
	fputs("]}", out);
}

static void write_summary(FILE *out, const struct process *process)
{
	const struct snapshot *snapshot = &process->snapshot;

	fprintf(out, "\"pid\": %d", process->pid);
	write_string(out, "command", process->name);
	write_number(out, "rank", (uint64_t)process->rank, process->rank >= 0);
	write_string(out, "state", run_state_names[process->state]);
	write_counts(out, &snapshot->counts, snapshot->pending,
		     &snapshot->incidents);
	write_number(out, "oldest_age_ms", snapshot->oldest_age_ms, true);
	write_switch(out, "torn", snapshot->torn);
	write_string(out, "host", process->host);
	write_string(out, "job", *process->job ? process->job : NULL);
	write_string(out, "mpi", library_names[process->library]);
	write_switch(out, "shares_memory", process->shares_memory);
	write_time(out, "quiet_ms", snapshot->activity.quiet_ms);
	write_time(out, "unpolled_ms", snapshot->activity.unpolled_ms);
	write_string(out, "occasion", occasion_names[process->occasion]);
}

void json_write_process(FILE *out, const struct process *process)
{
	fprintf(out, "{\"version\": %d, ", JSON_FORMAT_VERSION);
	write_summary(out, process);
	fputs(", \"endpoints\": [", out);
	for (size_t i = 0; i < process->snapshot.count; i++) {
		fputs(i ? ", " : "", out);
		write_endpoint(out, &process->snapshot.endpoints[i]);
	}
	fputs("]}\n", out);
}

void json_write_list(FILE *out, const struct process *processes, size_t count)
{
	fprintf(out, "{\"version\": %d, \"processes\": [", JSON_FORMAT_VERSION);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ", {" : "{", out);
		write_summary(out, &processes[i]);
		fputc('}', out);
	}
	fputs("]}\n", out);
}
