/* SPDX-License-Identifier: BSD-2-Clause */
#include "grammar.h"

#include "fuzz.h"

#define DIGITS "0123456789"
#define WORD "abcdefghijklmnopqrstuvwxyz_"

size_t check_terminal(const char *text)
{
	size_t lines = 0;

	for (; *text; text++) {
		FUZZ_CHECK(*text == '\n' || (*text >= ' ' && *text <= '~'));
		lines += *text == '\n';
	}
	return lines;
}

static bool take(const char **at, const char *word)
{
	const char *rest = *at;

	while (*word && *rest == *word) {
		rest++;
		word++;
	}
	if (!*word)
		*at = rest;
	return !*word;
}

/* strspn would be measured against the whole output each time. */
static size_t take_span(const char **at, const char *set)
{
	size_t length = 0;

	for (; **at && strchr(set, **at); ++*at)
		length++;
	return length;
}

/* Well-formed UTF-8 by Unicode's own table, less the control characters. */
static void take_character(const char **at)
{
	static const struct {
		uint8_t first, last, low, high, length;
	} forms[] = {
		{ 0x20, 0x7e, 0, 0, 1 },       { 0xc2, 0xc2, 0xa0, 0xbf, 2 },
		{ 0xc3, 0xdf, 0x80, 0xbf, 2 }, { 0xe0, 0xe0, 0xa0, 0xbf, 3 },
		{ 0xe1, 0xec, 0x80, 0xbf, 3 }, { 0xed, 0xed, 0x80, 0x9f, 3 },
		{ 0xee, 0xef, 0x80, 0xbf, 3 }, { 0xf0, 0xf0, 0x90, 0xbf, 4 },
		{ 0xf1, 0xf3, 0x80, 0xbf, 4 }, { 0xf4, 0xf4, 0x80, 0x8f, 4 },
	};
	const uint8_t *bytes = (const uint8_t *)*at;
	size_t form = 0;

	while (*bytes < forms[form].first || *bytes > forms[form].last)
		FUZZ_CHECK(++form < sizeof(forms) / sizeof(*forms));
	for (int i = 1; i < forms[form].length; i++)
		FUZZ_CHECK(i == 1 ? bytes[i] >= forms[form].low &&
					    bytes[i] <= forms[form].high :
				    bytes[i] >> 6 == 2);
	*at += forms[form].length;
}

static void take_string(const char **at, bool json)
{
	FUZZ_CHECK(take(at, "\""));
	while (!take(at, "\"")) {
		if (take(at, "\\\\") || take(at, "\\\"") || take(at, "\\n"))
			continue;
		if (json && take(at, "\\u"))
			FUZZ_CHECK(take_span(at, DIGITS "abcdef") >= 4);
		else if (**at == '\\')
			FUZZ_CHECK(!"an unknown escape");
		else
			take_character(at);
	}
}

static size_t take_value(const char **at, const char *key);

static size_t take_member(const char **at, const char *key)
{
	const char *name = *at + 1;
	bool wanted;

	take_string(at, true);
	wanted = take(&name, key) && name + 1 == *at;
	FUZZ_CHECK(take(at, ": "));
	return wanted + take_value(at, key);
}

static size_t take_series(const char **at, const char *key, const char *end,
			  size_t (*take_one)(const char **, const char *))
{
	size_t count = 0;

	if (take(at, end))
		return 0;
	do
		count += take_one(at, key);
	while (take(at, ", "));
	FUZZ_CHECK(take(at, end));
	return count;
}

static size_t take_value(const char **at, const char *key)
{
	if (take(at, "{"))
		return take_series(at, key, "}", take_member);
	if (take(at, "["))
		return take_series(at, key, "]", take_value);
	if (**at == '"')
		take_string(at, true);
	else
		FUZZ_CHECK(take(at, "null") || take(at, "true") ||
			   take(at, "false") || take(at, "0") ||
			   take_span(at, DIGITS));
	return 0;
}

size_t check_json(const char *text, const char *key)
{
	size_t count;

	FUZZ_CHECK(*text == '{');
	count = take_value(&text, key);
	FUZZ_CHECK(take(&text, "\n") && !*text);
	return count;
}

static size_t take_sample(const char **at)
{
	size_t labels = 0;

	FUZZ_CHECK(take(at, "ofi_settle_") && take_span(at, WORD) &&
		   take(at, "{"));
	do {
		FUZZ_CHECK(take_span(at, WORD) && take(at, "="));
		take_string(at, false);
		labels++;
	} while (take(at, ","));
	FUZZ_CHECK(take(at, "} ") && take_span(at, DIGITS "."));
	return labels;
}

size_t check_prometheus(const char *text)
{
	size_t labels = 0;

	while (*text) {
		if (take(&text, "# HELP ") || take(&text, "# TYPE "))
			text += strcspn(text, "\n");
		else
			labels += take_sample(&text);
		FUZZ_CHECK(take(&text, "\n"));
	}
	return labels;
}
