/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/hosts.h"

#include <ctype.h>

#include "tool/tool.h"

#define MOST_HOSTS 100000
#define SEPARATORS ", \t\r\n"

/* Adds the name with each number of its first brackets. */
static bool expand_once(struct hosts *hosts, const char *name)
{
	const char *open = strchr(name, '['), *close = strchr(open, ']');
	char *end = (char *)open;

	while (close && end < close) {
		const char *digits = end + 1;
		unsigned long first = strtoul(digits, &end, 10), last = first;
		int width = (int)(end - digits);

		if (*end == '-' && isdigit((unsigned char)end[1]))
			last = strtoul(end + 1, &end, 10);
		if (!isdigit((unsigned char)*digits) ||
		    (*end != ',' && *end != ']') ||
		    last - first >= MOST_HOSTS ||
		    hosts->count + (last - first) >= MOST_HOSTS)
			return false;
		for (unsigned long i = 0; i <= last - first; i++)
			*APPEND(hosts->all, hosts->count) =
				must_format("%.*s%0*lu%s", (int)(open - name),
					    name, width, first + i, close + 1);
	}
	return close;
}

/* Takes the name over. ssh would take one with a dash for an option. */
static bool expand(struct hosts *hosts, char *name)
{
	struct hosts queue = { 0 };
	bool sound = *name != '-';

	*APPEND(queue.all, queue.count) = name;
	for (size_t i = 0; sound && i < queue.count; i++) {
		if (strchr(queue.all[i], '['))
			sound = expand_once(&queue, queue.all[i]);
		else if (hosts->count < MOST_HOSTS)
			*APPEND(hosts->all, hosts->count) =
				must_format("%s", queue.all[i]);
		else
			sound = false;
	}
	hosts_free(&queue);
	return sound;
}

bool hosts_add(struct hosts *hosts, const char *list)
{
	const char *at = list;
	bool sound = list[strspn(list, SEPARATORS)];

	while (sound && *(at += strspn(at, SEPARATORS))) {
		const char *start = at;

		for (bool within = false;
		     *at && (within || !strchr(SEPARATORS, *at)); at++)
			within = *at == '[' || (within && *at != ']');
		sound = expand(hosts,
			       must_format("%.*s", (int)(at - start), start));
	}
	if (!sound)
		usage_error("\"%s\" is not a list of up to %d hosts, such as "
			    "a,b or n[01-04,07]",
			    list, MOST_HOSTS);
	return sound;
}

void hosts_free(struct hosts *hosts)
{
	for (size_t i = 0; i < hosts->count; i++)
		free(hosts->all[i]);
	free(hosts->all);
}
