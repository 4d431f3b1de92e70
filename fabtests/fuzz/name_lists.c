/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The lists that select the layer. The input's first line is a list, tried as
 * FI_PROVIDER, FI_HOOK and FI_PROVIDER_PATH. A second is the hints' prov_name.
 */
#include <strings.h>

#include "base/compat.h"
#include "entry/getinfo.h"
#include "fuzz.h"
#include "tool/environment.h"

#define PLUGINS "/plugins"

static const struct stack {
	const char *inner;
	const char *core;
	const char *names[3];
} stacks[] = {
	{ "verbs", "verbs", { "verbs;ofi_settle", "ofi_settle" } },
	{ "verbs;ofi_rxm",
	  "verbs",
	  { "verbs;ofi_rxm;ofi_settle", "ofi_rxm;ofi_settle", "ofi_settle" } },
	{ "tcp;ofi_rxm",
	  "tcp",
	  { "tcp;ofi_rxm;ofi_settle", "ofi_rxm;ofi_settle", "ofi_settle" } },
	{ "tcp", "tcp", { "tcp;ofi_settle", "ofi_settle" } },
	/* The short names have RDM entries too. */
	{ "verbs;ofi_rxm", "verbs", { "verbs;ofi_settle", "ofi_settle" } },
	{ "tcp;ofi_rxm", "tcp", { "tcp;ofi_settle", "ofi_settle" } },
};

static char *provider_list;
static int queries[settle_count_of(stacks)];

int __wrap_fi_param_get(const void *provider, const char *name, void *value)
{
	FUZZ_CHECK(!provider && !strcmp(name, "provider"));
	*(char **)value = provider_list;
	return 0;
}

int __wrap_settle_compat_getinfo(uint32_t version settle_unused,
				 const char *node settle_unused,
				 const char *service settle_unused,
				 uint64_t flags, const struct fi_info *hints,
				 struct fi_info **info settle_unused)
{
	FUZZ_CHECK(flags & SETTLE_GETINFO_INTERNAL);
	for (size_t i = 0; i < settle_count_of(stacks); i++)
		queries[i] +=
			!strcmp(hints->fabric_attr->prov_name, stacks[i].inner);
	return -FI_ENODATA;
}

static int count_entries(const char *list, const char *separator,
			 const char *wanted,
			 int (*compare)(const char *, const char *))
{
	char *copy = strdup(list), *rest = copy;
	const char *entry;
	int count = 0;

	while ((entry = strsep(&rest, separator)))
		count += !compare(entry, wanted);
	free(copy);
	return count;
}

static bool lists(const char *list, const char *separator,
		  const struct stack *stack)
{
	for (size_t i = 0; i < 3 && stack->names[i]; i++) {
		if (count_entries(list, separator, stack->names[i], strcasecmp))
			return true;
	}
	return false;
}

static bool should_answer(const struct stack *stack, const char *hint)
{
	bool hint_allows =
		!*hint || *hint == '^' || !strcasecmp(hint, stack->core);

	return lists(hint, "", stack) ||
	       (hint_allows && *provider_list != '^' &&
		lists(provider_list, ",", stack));
}

static int count_answers(const char *inner, const char *hint)
{
	int count = 0;

	for (size_t i = 0; i < settle_count_of(stacks); i++)
		count += !strcmp(stacks[i].inner, inner) &&
			 should_answer(&stacks[i], hint);
	return count;
}

/* The layer looks beneath exactly the stacks that were asked for. */
static void check_selection(char *list, char *hint)
{
	struct fi_fabric_attr fabric = { .prov_name = hint };
	struct fi_info hints = { .fabric_attr = &fabric }, *info;

	provider_list = list;
	memset(queries, 0, sizeof(queries));
	FUZZ_CHECK(settle_getinfo(fi_version(), NULL, NULL, 0, &hints, &info) ==
		   -FI_ENODATA);
	for (size_t i = 0; i < settle_count_of(stacks); i++)
		FUZZ_CHECK(queries[i] == count_answers(stacks[i].inner, hint));
}

static int count_our_hooks(const char *list)
{
	return count_entries(list, ";", "settle", strcmp) +
	       count_entries(list, ";", "ofi_hook_settle", strcmp);
}

/* The user's hooks stay, and ours is added once, in front. */
static void check_hooks(const char *list)
{
	char *merged;

	setenv("FI_HOOK", list, 1);
	merged = merged_hooks();
	if (count_our_hooks(list))
		FUZZ_CHECK(!strcmp(merged, list));
	else if (!*list)
		FUZZ_CHECK(!strcmp(merged, "settle"));
	else
		FUZZ_CHECK(!strncmp(merged, "settle;", 7) &&
			   !strcmp(merged + 7, list));
	free(merged);
}

static int count_our_directory(const char *list)
{
	return count_entries(list + (*list == '@'), ":", PLUGINS, strcmp);
}

/* The user's directories stay in front, and a nested run adds nothing. */
static void check_path(const char *list)
{
	char *merged, *again;

	setenv("FI_PROVIDER_PATH", list, 1);
	merged = merged_provider_path(PLUGINS, NULL);
	FUZZ_CHECK(!strncmp(merged, list, strlen(list)));
	FUZZ_CHECK(count_our_directory(merged) ==
		   count_our_directory(list) + !count_our_directory(list));
	setenv("FI_PROVIDER_PATH", merged, 1);
	again = merged_provider_path(PLUGINS, NULL);
	FUZZ_CHECK(!strcmp(again, merged));
	free(again);
	free(merged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };
	char *list = fuzz_text(&input, '\n');
	char *hint = fuzz_text(&input, '\n');

	check_selection(list, hint);
	check_hooks(list);
	check_path(list);
	free(hint);
	free(list);
	return 0;
}
