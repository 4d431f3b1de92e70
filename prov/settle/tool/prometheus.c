/* SPDX-License-Identifier: BSD-2-Clause */
/* Counts in Prometheus text format: one series a process, so they only rise. */
#include <inttypes.h>
#include <stdio.h>

#include "snapshot/quote.h"
#include "tool/print.h"

static const struct metric {
	const char *name;
	const char *type;
	const char *help;
	size_t offset;
	bool in_milliseconds;
} metrics[] = {
	{ "posted_total", "counter", "Operations accepted.",
	  offsetof(struct snapshot, counts.posted), false },
	{ "completed_total", "counter", "Operations that succeeded.",
	  offsetof(struct snapshot, counts.completed), false },
	{ "failed_total", "counter",
	  "Operations that failed, other than by a cancel.",
	  offsetof(struct snapshot, counts.failed), false },
	{ "canceled_total", "counter",
	  "Operations that ended with FI_ECANCELED.",
	  offsetof(struct snapshot, counts.canceled), false },
	{ "peers_lost_total", "counter",
	  "Losses of a peer that failed an operation.",
	  offsetof(struct snapshot, incidents.peers_lost), false },
	{ "breaks_total", "counter",
	  "Connections that broke and could be resumed.",
	  offsetof(struct snapshot, incidents.breaks), false },
	{ "resumes_total", "counter", "Broken connections that were resumed.",
	  offsetof(struct snapshot, incidents.resumes), false },
	{ "pending", "gauge", "Operations that have not ended.",
	  offsetof(struct snapshot, pending), false },
	{ "oldest_age_seconds", "gauge",
	  "Age of the oldest pending operation, but for standing buffers.",
	  offsetof(struct snapshot, oldest_age_ms), true },
};

static void print_sample(const struct metric *metric,
			 const struct process *process)
{
	uint64_t value;

	memcpy(&value, (const char *)&process->snapshot + metric->offset,
	       sizeof(value));
	printf("ofi_settle_%s{pid=\"%d\",command=\"", metric->name,
	       process->pid);
	print_quoted(stdout, process->name, FOR_PROMETHEUS);
	if (process->rank >= 0)
		printf("\",rank=\"%ld", process->rank);
	if (metric->in_milliseconds)
		printf("\"} %.3f\n", (double)value / 1000);
	else
		printf("\"} %" PRIu64 "\n", value);
}

void print_metrics(const struct processes *processes)
{
	for (size_t i = 0; i < settle_count_of(metrics); i++) {
		printf("# HELP ofi_settle_%s %s\n", metrics[i].name,
		       metrics[i].help);
		printf("# TYPE ofi_settle_%s %s\n", metrics[i].name,
		       metrics[i].type);
		for (size_t j = 0; j < processes->count; j++)
			print_sample(&metrics[i], &processes->all[j]);
	}
}
