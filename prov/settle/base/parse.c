/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/parse.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define LARGEST_NUMBER 1000000000ULL

/* Is text, spaces aside, one of the space-separated words? */
static bool is_one_of(const char *text, const char *words)
{
	size_t length;

	text += strspn(text, SPACES);
	length = strcspn(text, SPACES);
	if (text[length + strspn(text + length, SPACES)])
		return false;
	while (*words) {
		size_t word = strcspn(words, " ");

		if (word == length && !strncasecmp(text, words, length))
			return true;
		words += word + strspn(words + word, " ");
	}
	return false;
}

bool settle_parse_switch(const char *text, bool *value)
{
	bool on = is_one_of(text, "1 on yes y true enable enabled");

	if (!on && !is_one_of(text, "0 off no n false disable disabled"))
		return false;
	*value = on;
	return true;
}

static uint64_t milliseconds_per(const char *unit)
{
	if (!unit[strspn(unit, SPACES)] ||
	    is_one_of(unit, "s sec secs second seconds"))
		return 1000;
	if (is_one_of(unit, "ms msec"))
		return 1;
	if (is_one_of(unit, "m min mins minute minutes"))
		return 60000;
	return is_one_of(unit, "h hour hours") ? 3600000 : 0;
}

/* By long multiplication, so that every digit counts. */
static uint64_t fraction_of(uint64_t unit, const char *digits, size_t count)
{
	uint64_t carry = 0;
	bool inexact = false;

	while (count--) {
		carry += (uint64_t)(digits[count] - '0') * unit;
		inexact |= carry % 10 != 0;
		carry /= 10;
	}
	/* Rounding up keeps a tiny interval from turning into "off". */
	return carry + inexact;
}

/* By hand, since strtod follows the application's locale. */
bool settle_parse_duration(const char *text, uint64_t *value)
{
	uint64_t whole = 0, unit;
	const char *fraction;
	size_t before, after;

	if (is_one_of(text, "never off no none false inf infinite")) {
		*value = SETTLE_NEVER;
		return true;
	}
	text += strspn(text, SPACES);
	before = strspn(text, DIGITS);
	fraction = text + before + (text[before] == '.');
	after = strspn(fraction, DIGITS);
	unit = milliseconds_per(fraction + after);
	if ((!before && !after) || !unit)
		return false;
	for (size_t i = 0; i < before; i++) {
		whole = whole * 10 + (uint64_t)(text[i] - '0');
		if (whole > LARGEST_NUMBER)
			return false;
	}
	*value = whole * unit + fraction_of(unit, fraction, after);
	return true;
}

long settle_parse_number(const char *text)
{
	char *end;
	long number =
		*text >= '0' && *text <= '9' ? strtol(text, &end, 10) : -1;

	return number < 0 || number > INT32_MAX || *end ? -1 : number;
}
