/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/text.h"

#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"

void print_escaped(FILE *out, const char *text)
{
	char escaped[SETTLE_ESCAPED(1)];

	for (; *text; text++)
		fputs(settle_escape(escaped, text, 1), out);
}

const char *age_text(uint64_t ms, char text[AGE_TEXT])
{
	if (ms < 120000)
		snprintf(text, AGE_TEXT, "%.1fs", (double)ms / 1000);
	else if (ms < 7200000)
		snprintf(text, AGE_TEXT, "%umin", (unsigned int)(ms / 60000));
	else
		snprintf(text, AGE_TEXT, "%uh", (unsigned int)(ms / 3600000));
	return text;
}

bool has_control_codes(const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if ((*at < ' ' && *at != '\t' && *at != '\n') || *at == 0x7f ||
		    (*at == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0))
			return true;
	}
	return false;
}

void set_colour(enum colour colour)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
	    !(terminal && !strcmp(terminal, "dumb")))
		printf("\033[%dm", colour);
}
