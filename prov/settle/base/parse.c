/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/parse.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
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

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* By hand, since strtod follows the application's locale. */
bool settle_parse_duration(const char *text, uint64_t *value)
{
	uint64_t whole = 0, fraction = 0, scale = 1, unit;
	bool digits = false;

	if (is_one_of(text, "never off no none false inf infinite")) {
		*value = SETTLE_NEVER;
		return true;
	}
	for (text += strspn(text, SPACES); is_digit(*text); text++) {
		whole = whole * 10 + (uint64_t)(*text - '0');
		if (whole > LARGEST_NUMBER)
			return false;
		digits = true;
	}
	if (*text == '.') {
		for (text++; is_digit(*text); text++) {
			if (scale < LARGEST_NUMBER) {
				fraction =
					fraction * 10 + (uint64_t)(*text - '0');
				scale *= 10;
			}
			digits = true;
		}
	}
	unit = milliseconds_per(text);
	if (!digits || !unit)
		return false;
	/* Rounding up keeps a tiny interval from turning into "off". */
	*value = whole * unit + (fraction * unit + scale - 1) / scale;
	return true;
}
