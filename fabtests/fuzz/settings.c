/* SPDX-License-Identifier: BSD-2-Clause */
/* A setting's value, against a second and slower reading of the same rules. */
#include <ctype.h>

#include "base/parse.h"
#include "fuzz.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define UNTOUCHED 0x5e771eULL
#define LARGEST 1000000000
/* A fraction this long, in hours, still fits in 128 bits. */
#define LONGEST_TEXT 32

struct word {
	const char *text;
	uint64_t value;
};

static const struct word switches[] = {
	{ "1", 1 },	  { "on", 1 },	     { "yes", 1 },
	{ "y", 1 },	  { "true", 1 },     { "enable", 1 },
	{ "enabled", 1 }, { "0", 0 },	     { "off", 0 },
	{ "no", 0 },	  { "n", 0 },	     { "false", 0 },
	{ "disable", 0 }, { "disabled", 0 }, { 0 },
};

static const struct word nevers[] = {
	{ "never", 0 }, { "off", 0 }, { "no", 0 },	 { "none", 0 },
	{ "false", 0 }, { "inf", 0 }, { "infinite", 0 }, { 0 },
};

static const struct word units[] = {
	{ "", 1000 },
	{ "s", 1000 },
	{ "sec", 1000 },
	{ "secs", 1000 },
	{ "second", 1000 },
	{ "seconds", 1000 },
	{ "ms", 1 },
	{ "msec", 1 },
	{ "m", 60000 },
	{ "min", 60000 },
	{ "mins", 60000 },
	{ "minute", 60000 },
	{ "minutes", 60000 },
	{ "h", 3600000 },
	{ "hour", 3600000 },
	{ "hours", 3600000 },
	{ 0 },
};

static const struct word *find(const struct word *words, const char *text)
{
	while (words->text && strcmp(words->text, text) != 0)
		words++;
	return words->text ? words : NULL;
}

/* In lower case, without the outer spaces. */
static char *normalise(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(SPACES, text[length - 1]))
		text[--length] = '\0';
	for (size_t i = 0; i < length; i++)
		text[i] = (char)tolower((unsigned char)text[i]);
	return text + strspn(text, SPACES);
}

/* Rounds up. */
static uint64_t fraction_of(uint64_t unit, const char *digits, size_t count)
{
	unsigned __int128 numerator = 0, scale = 1;

	for (size_t i = 0; i < count; i++) {
		numerator = numerator * 10 + (digits[i] - '0');
		scale *= 10;
	}
	return (uint64_t)((numerator * unit + scale - 1) / scale);
}

static uint64_t expected_duration(const char *text)
{
	size_t before = strspn(text, DIGITS);
	const char *fraction = text + before + (text[before] == '.');
	size_t after = strspn(fraction, DIGITS);
	const char *rest = fraction + after;
	const struct word *unit = find(units, rest + strspn(rest, SPACES));
	uint64_t whole = before ? strtoull(text, NULL, 10) : 0;

	if (find(nevers, text))
		return SETTLE_NEVER;
	if (!unit || (!before && !after) || whole > LARGEST)
		return UNTOUCHED;
	return whole * unit->value + fraction_of(unit->value, fraction, after);
}

static void check_switch(const char *text, const struct word *expected)
{
	for (int before = 0; before < 2; before++) {
		bool value = before;

		FUZZ_CHECK(settle_parse_switch(text, &value) == !!expected);
		FUZZ_CHECK(value == (expected ? !!expected->value : before));
	}
}

static void check_duration(const char *text, uint64_t expected)
{
	uint64_t value = UNTOUCHED;
	bool accepted = settle_parse_duration(text, &value);

	FUZZ_CHECK(value == expected);
	FUZZ_CHECK(value == UNTOUCHED || accepted);
	value = 0;
	FUZZ_CHECK(settle_parse_duration(text, &value) == accepted);
	FUZZ_CHECK(value == (accepted ? expected : 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(&(struct fuzz_input){ data, size }, '\0');
	char *copy = fuzz_text(&(struct fuzz_input){ data, size }, '\0');
	const char *plain = normalise(copy);

	check_switch(text, find(switches, plain));
	if (size <= LONGEST_TEXT)
		check_duration(text, expected_duration(plain));
	free(copy);
	free(text);
	return 0;
}
