/* SPDX-License-Identifier: BSD-2-Clause */
#include "snapshot/quote.h"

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

static void print_unprintable(FILE *out, unsigned char byte,
			      enum audience audience)
{
	if (audience == FOR_JSON)
		fprintf(out, "\\u%04x", byte < 0x80 ? byte : 0xfffd);
	else
		fputs(byte == '\n' ? "\\n" : "?", out);
}

void print_quoted(FILE *out, const char *text, enum audience audience)
{
	const unsigned char *at = (const unsigned char *)text;

	while (*at) {
		size_t length = sequence_length(at);

		if (length) {
			fwrite(at, 1, length, out);
			at += length;
			continue;
		}
		if (*at < ' ' || *at > '~')
			print_unprintable(out, *at, audience);
		else if (*at == '\\' || *at == '"')
			fprintf(out, "\\%c", *at);
		else
			fputc(*at, out);
		at++;
	}
}
