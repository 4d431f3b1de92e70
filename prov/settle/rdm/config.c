/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/config.h"

#include "base/log.h"
#include "base/parse.h"

static const char *setting(const char *name)
{
	const char *text = getenv(name);

	return text && text[strspn(text, " \t\r\n")] ? text : NULL;
}

/* As libfabric reads it, since fi_info and stock peers go by that value. */
size_t settle_config_size(const char *name, size_t fallback)
{
	const char *text = setting(name);
	size_t value;
	char *end;

	if (!text)
		return fallback;
	value = (size_t)strtol(text, &end, 0);
	if (end[strspn(end, " \t\r\n")])
		settle_say("%s=\"%.64s\" is not a plain number; libfabric "
			   "takes it for %zu",
			   name, text, value);
	return value;
}

bool settle_config_switch(const char *name, bool fallback)
{
	const char *text = setting(name);
	bool value = fallback;

	if (text && !settle_parse_switch(text, &value))
		settle_say("%s=\"%.64s\" is not yes or no (or 1, 0, on, off); "
			   "using %s",
			   name, text, value ? "yes" : "no");
	return value;
}
