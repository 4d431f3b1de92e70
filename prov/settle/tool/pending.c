/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle pending, and fi_settle metrics. */
#include <stdio.h>
#include <unistd.h>

#include "base/parse.h"
#include "tool/print.h"
#include "tool/tool.h"
#include "snapshot/json.h"

#define WATCH_OPTION "--watch"

struct request {
	int *pids;
	size_t count;
	bool everything;
	bool json;
	/* Milliseconds; 0 prints once. */
	uint64_t interval;
};

static bool parse_argument(struct request *request, const char *argument)
{
	if (!strcmp(argument, "--all")) {
		request->everything = true;
	} else if (!strcmp(argument, "--json")) {
		request->json = true;
	} else if (!strcmp(argument, WATCH_OPTION)) {
		request->interval = 2000;
	} else if (!strncmp(argument, WATCH_OPTION "=", sizeof(WATCH_OPTION))) {
		if (!settle_parse_duration(argument + sizeof(WATCH_OPTION),
					   &request->interval) ||
		    !request->interval || request->interval == SETTLE_NEVER)
			return !usage_error(
				"%s needs a time such as 2 or 500ms", argument);
	} else {
		return parse_pid(argument,
				 APPEND(request->pids, request->count));
	}
	return true;
}

/* False if any could not be read. */
static bool show(const struct request *request)
{
	struct processes processes = { 0 };
	bool whole = true;

	if (!request->count)
		processes_add_all(&processes);
	for (size_t i = 0; i < request->count; i++)
		whole &= processes_add(&processes, request->pids[i]);
	if (request->interval && !request->json && whole)
		fputs(isatty(STDOUT_FILENO) ? "\033[H\033[2J" : "\n", stdout);
	if (!request->count && request->json)
		json_write_list(stdout, processes.all, processes.count);
	else if (!request->count)
		print_process_list(&processes);
	for (size_t i = 0; request->count && i < processes.count; i++) {
		if (request->json) {
			json_write_process(stdout, &processes.all[i]);
			continue;
		}
		fputs(i ? "\n" : "", stdout);
		print_process(&processes.all[i], request->everything);
	}
	processes_free(&processes);
	return !fflush(stdout) && whole;
}

static int watch(const struct request *request)
{
	while (show(request)) {
		if (!request->interval)
			return TOOL_OK;
		pause_for(request->interval);
	}
	return TOOL_PROBLEM;
}

int command_pending(int argc, char **argv)
{
	struct request request = { 0 };
	bool usable = true;
	int status;

	for (int i = 1; i < argc && usable; i++)
		usable = parse_argument(&request, argv[i]);
	status = usable ? watch(&request) : TOOL_USAGE;
	free(request.pids);
	return status;
}

int command_metrics(int argc, char **argv)
{
	struct processes processes = { 0 };
	int status = TOOL_OK, pid;

	for (int i = 1; i < argc && status != TOOL_USAGE; i++) {
		if (!parse_pid(argv[i], &pid))
			status = TOOL_USAGE;
		else if (!processes_add(&processes, pid))
			status = TOOL_PROBLEM;
	}
	if (argc == 1)
		processes_add_all(&processes);
	if (status != TOOL_USAGE)
		print_metrics(&processes);
	processes_free(&processes);
	return status;
}
