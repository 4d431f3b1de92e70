/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs many sequences, and shortens one that fails, crashes or hangs. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fabtest.h"
#include "model.h"

/* What the child was doing when it ended. */
struct progress {
	uint64_t number;
	bool finished;
	struct sequence sequence;
};

static int wait_for(pid_t child)
{
	int status;

	FT_EQ(waitpid(child, &status, 0), child);
	return status;
}

static void run_in_time(const struct sequence *sequence)
{
	alarm((unsigned int)ft_opts.timeout_s);
	model_run(sequence);
}

static int try_alone(const struct sequence *sequence, bool quietly)
{
	pid_t child = ft_fork();

	if (child)
		return wait_for(child);
	if (quietly) {
		FT_CHECK(freopen("/dev/null", "w", stdout));
		FT_CHECK(freopen("/dev/null", "w", stderr));
	}
	run_in_time(sequence);
	_exit(0);
}

static bool adopt(struct sequence *best, const struct sequence *trial,
		  int status)
{
	if (try_alone(trial, true) != status)
		return false;
	*best = *trial;
	return true;
}

static bool drop_steps(struct sequence *best, size_t span, int status)
{
	bool shorter = false;

	for (size_t end = best->count; end >= span; end -= span) {
		struct sequence trial = *best;

		memmove(&trial.steps[end - span], &trial.steps[end],
			(trial.count - end) * sizeof(*trial.steps));
		trial.count -= span;
		shorter |= adopt(best, &trial, status);
	}
	return shorter;
}

static void drop_options(struct sequence *best, int status)
{
	for (int i = 0; i < OPTION_COUNT; i++) {
		struct sequence trial = *best;

		trial.options &= ~(1U << i);
		if (trial.options != best->options)
			adopt(best, &trial, status);
	}
}

static void shorten(struct sequence *best, int status)
{
	for (size_t span = best->count / 2; span > 1; span /= 2)
		drop_steps(best, span, status);
	do
		drop_options(best, status);
	while (drop_steps(best, 1, status));
}

static _Noreturn void report(const struct search *search,
			     struct progress *progress, int status)
{
	struct sequence *sequence = &progress->sequence;
	bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;

	if (progress->finished)
		FT_FAIL("every sequence passed, but the process failed at "
			"exit");
	if (WIFSIGNALED(status))
		printf("%s\n", hung ? "hung" : strsignal(WTERMSIG(status)));
	printf("%s %" PRIu64 " failed\n", search->numbers_are,
	       progress->number);
	if (!hung) {
		shorten(sequence, status);
		if (!try_alone(sequence, false))
			printf("but only after the sequences before it\n");
	}
	printf("FT_REPLAY=");
	sequence_print(sequence);
	FT_FAIL("to see it again, set that and run: unit/property replay");
}

uint64_t search_run(const struct search *search)
{
	struct progress *progress =
		mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t count;
	pid_t child;
	int status;

	FT_CHECK(progress != MAP_FAILED);
	progress->number = search->first;
	/* Each sequence has a time limit of its own. */
	alarm(0);
	child = ft_fork();
	if (!child) {
		for (; search->next(&progress->sequence, progress->number);
		     progress->number++)
			run_in_time(&progress->sequence);
		progress->finished = true;
		/* In a coverage build, the layer allocates at exit. */
		host_shortage.count = 0;
		exit(0);
	}
	status = wait_for(child);
	if (status)
		report(search, progress, status);
	count = progress->number - search->first;
	FT_OK(munmap(progress, sizeof(*progress)));
	return count;
}
