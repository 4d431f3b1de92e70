/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/escape.h"

#include <stdio.h>

char *settle_escape(char *to, const char *text, size_t size)
{
	char *at = to;

	for (size_t i = 0; i < size; i++) {
		unsigned char byte = (unsigned char)text[i];

		if (byte < ' ' || byte > '~') {
			at += snprintf(at, SETTLE_ESCAPED(1), "\\x%02x", byte);
			continue;
		}
		if (byte == '\\')
			*at++ = '\\';
		*at++ = (char)byte;
	}
	*at = '\0';
	return to;
}
