/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/look.h"

#include "tool/tool.h"

static const struct settle_name *first_name(const struct process *process)
{
	static const struct settle_name none;

	return process->snapshot.count ? &process->snapshot.endpoints->name :
					 &none;
}

/* The first release's snapshots have no host, and containers can share one. */
static int compare(const struct process *left, const struct process *right)
{
	int order = strcmp(left->host, right->host);

	if (!order)
		order = (left->pid > right->pid) - (left->pid < right->pid);
	return order ? order :
		       settle_name_compare(first_name(left), first_name(right));
}

static int by_process(const void *a, const void *b)
{
	const struct process *left = *(struct process *const *)a,
			     *right = *(struct process *const *)b;
	int order = compare(left, right);

	return order ? order : left < right ? -1 : 1;
}

static void take_over(struct process *later, struct process *earlier)
{
	struct activity *activity = &later->snapshot.activity;

	if (activity->quiet_ms == UNKNOWN &&
	    activity->news != earlier->snapshot.activity.news)
		activity->quiet_ms = 0;
	/* A tracer stops it for a moment at a time. */
	if (later->state == STOPPED && earlier->state != STOPPED &&
	    activity->unpolled_ms < LOOK_INTERVAL)
		later->state = RUNNING;
	snapshot_free(&earlier->snapshot);
}

void look_merge(struct processes *processes)
{
	struct process **sorted =
		must_resize(NULL, processes->count, sizeof(struct process *));
	struct process *kept = NULL;
	size_t count = 0;

	for (size_t i = 0; i < processes->count; i++)
		sorted[i] = &processes->all[i];
	qsort(sorted, processes->count, sizeof(struct process *), by_process);
	for (size_t i = 0; i < processes->count; i++) {
		if (i + 1 < processes->count &&
		    !compare(sorted[i], sorted[i + 1]))
			take_over(sorted[i + 1], sorted[i]);
		else
			*APPEND(kept, count) = *sorted[i];
	}
	free(sorted);
	free(processes->all);
	processes->all = kept;
	processes->count = count;
}

static struct process *find(const struct processes *processes,
			    const struct process *process)
{
	for (size_t i = 0; i < processes->count; i++) {
		if (!compare(&processes->all[i], process))
			return &processes->all[i];
	}
	return NULL;
}

void look_twice(struct processes *processes)
{
	struct processes first = { 0 };
	size_t start = processes->count;

	processes_add_all(&first);
	if (first.count)
		pause_for(LOOK_INTERVAL);
	processes_add_all(processes);
	for (size_t i = start; i < processes->count; i++) {
		struct process *process = &processes->all[i],
			       *earlier = find(&first, process);

		if (!earlier || earlier->snapshot.activity.news !=
					process->snapshot.activity.news)
			process->snapshot.activity = (struct activity){ 0 };
		if (earlier)
			take_over(process, earlier);
	}
	processes_free(&first);
}
