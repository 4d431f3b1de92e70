/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/text.h"

#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"

/* The length of the well-formed UTF-8 sequence here, or 0. */
static size_t sequence_length(const unsigned char *at)
{
	size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	uint32_t code = at[0] & (0x7fU >> length);
	static const uint32_t least[] = { 0, 0, 0xa0, 0x800, 0x10000 };

	if (at[0] < 0xc2 || at[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	/* The lower bound also keeps out the C1 control characters. */
	if (code < least[length] || code > 0x10ffff ||
	    (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

static void print_unprintable(unsigned char byte, enum audience audience)
{
	if (audience == FOR_JSON)
		printf("\\u%04x", byte < 0x80 ? byte : 0xfffd);
	else
		fputs(byte == '\n' ? "\\n" : "?", stdout);
}

static void print_for_program(const char *text, enum audience audience)
{
	const unsigned char *at = (const unsigned char *)text;

	while (*at) {
		size_t length = sequence_length(at);

		if (length) {
			fwrite(at, 1, length, stdout);
			at += length;
			continue;
		}
		if (*at < ' ' || *at > '~')
			print_unprintable(*at, audience);
		else if (*at == '\\' || *at == '"')
			printf("\\%c", *at);
		else
			putchar(*at);
		at++;
	}
}

void print_escaped(const char *text, enum audience audience)
{
	char escaped[SETTLE_ESCAPED(1)];

	if (audience != FOR_TERMINAL) {
		print_for_program(text, audience);
		return;
	}
	for (; *text; text++)
		fputs(settle_escape(escaped, text, 1), stdout);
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
