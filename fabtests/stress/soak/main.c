/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One run of the soak. contrib/soak sets its environment and makes the table.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "schedule.h"

#define FAULTS_DESCRIBED 5

struct board *board;
struct soak_options options = {
	.kills = 20, .seconds = 600, .seed = 1, .largest = 256 << 10
};

static const char *const count_names[COUNTS] = {
	"kills",	"exits",	 "reopens", "stops",
	"breaks",	"cancels",	 "posted",  "failed",
	"lost",		"lost_at_close", "doubled", "corrupt",
	"wrong_errors", "hangs",	 "crashes", "leaks",
};

void fault(enum count kind, unsigned int count, const char *format, ...)
{
	char text[256];
	va_list args;

	if (atomic_fetch_add(&board->counts[kind], count) >= FAULTS_DESCRIBED)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	printf("after %" PRIu64 " kills: %s\n", board->counts[COUNT_KILLS],
	       text);
}

static bool parse_setting(const char *text, const char *name, long *value)
{
	size_t length = strlen(name);
	char *end;

	if (strncmp(text, name, length) != 0 || text[length] != '=')
		return false;
	*value = strtol(text + length + 1, &end, 10);
	if (*end || *value < 1 || *value > INT32_MAX)
		FT_FAIL("%s: not a positive whole number below 2^31", text);
	return true;
}

static void parse_settings(void)
{
	const char *hooks = getenv("FI_HOOK");

	for (int i = 0; i < ft_opts.name_count; i++) {
		const char *text = ft_opts.names[i];

		if (!parse_setting(text, "kills", &options.kills) &&
		    !parse_setting(text, "seconds", &options.seconds) &&
		    !parse_setting(text, "seed", &options.seed) &&
		    !parse_setting(text, "largest", &options.largest))
			FT_FAIL("%s is not kills=, seconds=, seed= or largest=",
				text);
	}
	if (options.largest < 64 || options.largest > 8 << 20 ||
	    options.largest & (options.largest - 1))
		FT_FAIL("largest= takes a power of two from 64 to 8388608");
	options.stock = !ft_provider_has("ofi_settle") &&
			!(hooks && strstr(hooks, "settle"));
}

/* Members inherit them, but must not inherit a device: old verbs opens one. */
static void load_providers(void)
{
	struct fi_param *params;
	int count;

	if (ft_provider_has("verbs") && fi_version() < FI_VERSION(1, 22))
		return;
	FT_OK(fi_getparams(&params, &count));
	fi_freeparams(params);
}

static void judge_growth(const struct ft_usage *growth)
{
	if (growth->heap > HEAP_SLACK || growth->descriptors)
		fault(COUNT_LEAKS, 1, "a survivor has grown");
}

static int report(const struct growth *growth, int64_t elapsed_ms)
{
	uint64_t faults = 0;

	printf("result: seconds=%" PRId64, elapsed_ms / 1000);
	for (int i = 0; i < COUNTS; i++) {
		printf(" %s=%" PRIu64, count_names[i], board->counts[i]);
		faults += i >= COUNT_LOST ? board->counts[i] : 0;
	}
	if (growth->known)
		printf(" heap_kib=%ld descriptors=%ld pinned_kib=%ld",
		       growth->usage.heap / 1024, growth->usage.descriptors,
		       growth->usage.pinned_kb);
	putchar('\n');
	return faults || !board->counts[COUNT_POSTED] ||
	       board->counts[COUNT_KILLS] < (uint64_t)options.kills;
}

int main(int argc, char **argv)
{
	int64_t start = ft_now_ms();
	struct growth growth;

	ft_parse_options(argc, argv);
	parse_settings();
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	FT_CHECK(board != MAP_FAILED);
	ft_random_seed(options.seed);
	printf("libfabric %u.%u\n", FI_MAJOR(fi_version()),
	       FI_MINOR(fi_version()));
	load_providers();
	growth = schedule_run();
	judge_growth(&growth.usage);
	return report(&growth, ft_now_ms() - start);
}
