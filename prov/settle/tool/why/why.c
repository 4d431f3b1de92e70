/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle why. */
#include <getopt.h>

#include "base/parse.h"
#include "tool/text.h"
#include "tool/tool.h"
#include "tool/why/gather.h"
#include "tool/why/graph.h"
#include "tool/why/load.h"
#include "tool/why/look.h"
#include "tool/why/output.h"
#include "tool/why/relay.h"

struct request {
	void (*output)(const struct answers *answers);
	struct gathering gathering;
	uint64_t patience;
	int pid;
	bool relays;
};

static bool parse_time(const char *option, uint64_t *time)
{
	if (settle_parse_duration(optarg, time) && *time)
		return true;
	return !usage_error(
		"%s needs a time such as 10, 0.5 or 2min, not \"%s\"", option,
		optarg);
}

static bool choose_output(struct request *request,
			  void (*output)(const struct answers *answers))
{
	if (request->output != output_text && request->output != output)
		return !usage_error(
			"why takes one of --json, --dot and --html");
	request->output = output;
	return true;
}

static bool take_option(struct request *request, int option, const char *word)
{
	switch (option) {
	case 'j':
		return choose_output(request, output_json);
	case 'd':
		return choose_output(request, output_dot);
	case 'm':
		return choose_output(request, output_html);
	case 'v':
		request->gathering.via = optarg;
		return optarg[strspn(optarg, " \t")] ||
		       !usage_error("--via needs a command");
	case 'h':
		return hosts_add(&request->gathering.hosts, optarg);
	case 't':
		return parse_time("--timeout", &request->gathering.timeout);
	case 'a':
		return parse_time("--patience", &request->patience);
	case 'p':
		return parse_pid(optarg, &request->pid);
	case 'r':
		request->relays = true;
		return true;
	default:
		return !usage_error(option == ':' ? "%s needs a value" :
						    "why has no option %s",
				    word);
	}
}

static bool parse_options(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "dot", no_argument, NULL, 'd' },
		{ "html", no_argument, NULL, 'm' },
		{ "via", required_argument, NULL, 'v' },
		{ "hosts", required_argument, NULL, 'h' },
		{ "timeout", required_argument, NULL, 't' },
		{ "patience", required_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "relay", no_argument, NULL, 'r' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, ":", options, NULL)) != -1) {
		const char letter[] = { '-', (char)optopt, '\0' };
		bool is_short = option == '?' &&
				strncmp(argv[optind - 1], "--", 2) != 0;

		if (!take_option(request, option,
				 is_short ? letter : argv[optind - 1]))
			return false;
	}
	return true;
}

static bool has_pid(const struct job *job, int pid)
{
	for (size_t i = 0; pid && i < job->count; i++) {
		if (job->nodes[i]->identity.pid == (uint32_t)pid)
			return true;
	}
	return !pid;
}

static int worst_first(const void *a, const void *b)
{
	const struct diagnosis *left = &((const struct answer *)a)->diagnosis,
			       *right = &((const struct answer *)b)->diagnosis;

	if (left->verdict != right->verdict)
		return (int)left->verdict - (int)right->verdict;
	return left->job < right->job ? -1 : 1;
}

#define note(answers, ...)                                       \
	(*APPEND((answers)->notes.all, (answers)->notes.count) = \
		 must_format(__VA_ARGS__))

static void add_notes(struct answers *answers, const struct request *request,
		      const struct processes *processes)
{
	const struct gathering *gathering = &request->gathering;
	struct text text;

	if (!answers->count && request->pid)
		note(answers, "Cannot tell: no protected process has pid %d.",
		     request->pid);
	else if (!answers->count)
		note(answers, "Cannot tell: no protected process was found.");
	if (processes->unprotected_ranks && !request->pid)
		note(answers,
		     "Blind spot: %zu MPI ranks use shared memory or another "
		     "transport that the layer cannot see; start them with "
		     "fi_settle run --mpi.",
		     processes->unprotected_ranks);
	for (size_t i = 0; i < gathering->failure_count; i++) {
		print_escaped(text_open(&text), gathering->failures[i]);
		note(answers, "Missing: %s", text_close(&text));
		free(text.bytes);
	}
	/* Health is not proven by the part that has answered. */
	if (answers->notes.count && answers->verdict != STUCK)
		answers->verdict = CANNOT_TELL;
}

static enum verdict_of_job explain(const struct request *request,
				   const struct processes *processes)
{
	struct answers answers = { 0 };
	struct graph graph = { 0 };

	graph_build(&graph, processes, request->patience);
	for (size_t i = 0; i < graph.job_count; i++) {
		struct answer *answer;

		if (!has_pid(&graph.jobs[i], request->pid))
			continue;
		answer = APPEND(answers.all, answers.count);
		diagnose(&answer->diagnosis, &graph.jobs[i], request->patience);
		answer_compose(answer);
	}
	if (answers.all) {
		qsort(answers.all, answers.count, sizeof(*answers.all),
		      worst_first);
		answers.verdict = answers.all->diagnosis.verdict;
	} else {
		answers.verdict = CANNOT_TELL;
	}
	add_notes(&answers, request, processes);
	request->output(&answers);
	for (size_t i = 0; i < answers.count; i++)
		answer_free(&answers.all[i]);
	free(answers.all);
	lines_free(&answers.notes);
	graph_free(&graph);
	return answers.verdict;
}

static int run(struct request *request, char **paths)
{
	struct gathering *gathering = &request->gathering;
	struct processes processes = { 0 };
	enum verdict_of_job verdict = CANNOT_TELL;
	bool sound = true;

	if (!*paths || gathering->via || gathering->hosts.count)
		gather(gathering, &processes);
	for (; *paths; paths++)
		sound &= load_path(&processes, *paths);
	look_merge(&processes);
	if (sound || processes.count)
		verdict = explain(request, &processes);
	processes_free(&processes);
	lines_free(&(struct lines){ gathering->failures,
				    gathering->failure_count });
	if (verdict == STUCK)
		return TOOL_STUCK;
	if (!sound)
		return TOOL_PROBLEM;
	return verdict == CANNOT_TELL ? TOOL_CANNOT_TELL : TOOL_OK;
}

int command_why(int argc, char **argv)
{
	struct request request = { .output = output_text,
				   .gathering.timeout = 30000,
				   .patience = 10000 };
	int status = TOOL_USAGE;

	if (parse_options(&request, argc, argv))
		status = request.relays ? relay_send() :
					  run(&request, argv + optind);
	hosts_free(&request.gathering.hosts);
	return status;
}
