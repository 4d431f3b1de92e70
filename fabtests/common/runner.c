/* SPDX-License-Identifier: BSD-2-Clause */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fabtest.h"

/* A case that blocks inside libfabric gets this many timeouts in all. */
#define TIMEOUTS_PER_CASE 4

/* Shared with the worker process, which may die at any point. */
struct plan {
	size_t count;
	size_t next;
	size_t passed;
	const struct ft_case *cases[];
};

static bool suits_type(const struct ft_case *test)
{
	return !test->types || test->types & 1U << ft_opts.type;
}

static bool needs_own_process(const struct ft_case *test)
{
	return test->fresh || test->peer;
}

static void run_case(const struct ft_case *test)
{
	if (!suits_type(test))
		ft_skip("not for %s endpoints", ft_type_name(ft_opts.type));
	alarm(TIMEOUTS_PER_CASE * ft_opts.timeout_s);
	if (test->peer)
		ft_run_with_peers(test);
	else
		test->run();
	ft_close_nodes();
}

static _Noreturn void work(struct plan *plan)
{
	const struct ft_case *test;

	do {
		test = plan->cases[plan->next];
		run_case(test);
		printf("PASS %s\n", test->name);
		plan->passed++;
	} while (++plan->next < plan->count && !needs_own_process(test) &&
		 !needs_own_process(plan->cases[plan->next]));
	exit(0);
}

/* Returns false if the worker ended in a failure. */
static bool run_worker(struct plan *plan)
{
	pid_t worker = ft_fork();
	const char *name = "(exit)";
	bool skipped;
	int status;

	if (!worker)
		work(plan);
	FT_EQ(waitpid(worker, &status, 0), worker);
	if (!status)
		return true;
	if (plan->next < plan->count)
		name = plan->cases[plan->next++]->name;
	if (WIFSIGNALED(status))
		printf("%s\n", WTERMSIG(status) == SIGALRM ?
				       "hung" :
				       strsignal(WTERMSIG(status)));
	skipped = WIFEXITED(status) && WEXITSTATUS(status) == FT_EXIT_SKIP;
	printf("%s %s\n", skipped ? "SKIP" : "FAIL", name);
	return skipped;
}

static const struct ft_case *find_case(const struct ft_case *cases,
				       size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(cases[i].name, name))
			return &cases[i];
	fprintf(stderr, "no case is called \"%s\": try --list\n", name);
	exit(2);
}

static struct plan *make_plan(const struct ft_case *cases, size_t count)
{
	size_t size = sizeof(struct plan) +
		      (count + ft_opts.name_count) * sizeof(void *);
	struct plan *plan = mmap(NULL, size, PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	FT_CHECK(plan != MAP_FAILED);
	for (int i = 0; i < ft_opts.name_count; i++)
		plan->cases[plan->count++] =
			find_case(cases, count, ft_opts.names[i]);
	for (size_t i = 0; !ft_opts.name_count && i < count; i++)
		if (suits_type(&cases[i]))
			plan->cases[plan->count++] = &cases[i];
	return plan;
}

int ft_run_cases(const struct ft_case *cases, size_t count)
{
	struct plan *plan = make_plan(cases, count);
	bool good = true;

	if (!plan->count)
		ft_skip("no case for %s endpoints", ft_type_name(ft_opts.type));
	while (plan->next < plan->count)
		good &= run_worker(plan);
	if (!good)
		return EXIT_FAILURE;
	return plan->passed ? 0 : FT_EXIT_SKIP;
}

int ft_main(int argc, char **argv, const struct ft_case *cases, size_t count)
{
	ft_parse_options(argc, argv);
	if (!ft_opts.list)
		return ft_run_cases(cases, count);
	for (size_t i = 0; i < count; i++)
		puts(cases[i].name);
	return 0;
}
