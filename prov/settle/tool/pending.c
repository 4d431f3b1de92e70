/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle pending, and fi_settle metrics. */
#include <stdio.h>
#include <unistd.h>

#include "base/parse.h"
#include "tool/print.h"
#include "tool/tool.h"

#define WATCH_OPTION "--watch"

struct request {
	int pid;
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
	} else if (request->pid && *argument != '-') {
		return !usage_error("pending takes one process id");
	} else {
		return parse_pid(argument, &request->pid);
	}
	return true;
}

static bool show(const struct request *request)
{
	struct processes processes = { 0 };

	if (!request->pid)
		processes_add_all(&processes);
	else if (!processes_add(&processes, request->pid))
		return false;
	if (request->interval && !request->json)
		fputs(isatty(STDOUT_FILENO) ? "\033[H\033[2J" : "\n", stdout);

	if (request->pid && request->json)
		print_process_json(processes.all);
	else if (request->pid)
		print_process(processes.all, request->everything);
	else if (request->json)
		print_process_list_json(&processes);
	else
		print_process_list(&processes);
	processes_free(&processes);
	return !fflush(stdout);
}

int command_pending(int argc, char **argv)
{
	struct request request = { 0 };
	struct timespec pause;

	for (int i = 1; i < argc; i++) {
		if (!parse_argument(&request, argv[i]))
			return TOOL_USAGE;
	}
	pause.tv_sec = (time_t)(request.interval / 1000);
	pause.tv_nsec = (long)(request.interval % 1000) * 1000000;
	while (show(&request)) {
		if (!request.interval)
			return TOOL_OK;
		nanosleep(&pause, NULL);
	}
	return TOOL_PROBLEM;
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
