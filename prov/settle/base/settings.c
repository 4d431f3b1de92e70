/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/settings.h"

#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "base/parse.h"

struct setting {
	const char *name;
	/* One of the two. */
	bool *as_switch;
	uint64_t *as_duration;
	const char *fallback;
	const char *help;
};

static struct settle_settings values;

static const struct setting settings[] = {
	{ "SUMMARY", &values.summary, NULL, "no",
	  "Print each endpoint's operation counts to stderr when it closes" },
	{ "CANCEL_ON_CLOSE", &values.cancel_on_close, NULL, "yes",
	  "Report unfinished operations as FI_ECANCELED when their endpoint "
	  "closes. Turn off for programs that free their contexts at close and "
	  "go on reading the completion queue" },
	{ "CANCEL_GRACE", NULL, &values.cancel_grace, "2",
	  "Seconds that a cancelled send or RMA has to finish before it is "
	  "ended, or never" },
	{ "DEADLINE", NULL, &values.deadline, "off",
	  "Seconds after which a send or RMA fails with FI_ETIMEDOUT" },
	{ "KEEPALIVE", NULL, &values.keepalive, "10",
	  "Seconds of quiet, with operations pending, before a peer's host is "
	  "probed; 0 for never" },
	{ "RESUME", &values.resume, NULL, "yes",
	  "Carry on over a new connection when one breaks between two RDM "
	  "endpoints with the layer" },
	{ "OUTAGE", NULL, &values.outage, "60",
	  "Seconds, from a peer's last sign of life, for which a broken "
	  "connection is retried; 0 for ever" },
	{ "CONNECT_TIMEOUT", NULL, &values.connect_timeout, "30",
	  "Seconds that a new peer may refuse connections before posts to it "
	  "fail; 0 for ever" },
	{ "RECONNECT_TIMEOUT", NULL, &values.reconnect_timeout, "5",
	  "The same for a peer that has been connected before" },
	{ "STALL_REPORT", NULL, &values.stall_report, "off",
	  "Seconds after which a pending send or RMA is reported once on "
	  "stderr, with its peer" },
	{ "KEEP_RECEIVES", &values.keep_receives, NULL, "no",
	  "Leave directed receives posted when their peer is lost" },
	{ "EXIT_ON_CRASH", &values.exit_on_crash, NULL, "no",
	  "End this process, with a message and status 69, when a peer with "
	  "the layer crashes or its host goes silent" },
	{ "PRIVATE_KEYS", &values.private_keys, NULL, "yes",
	  "Register a large send from the application's own region a second "
	  "time, so that the peer's access can be revoked" },
};

void settle_settings_define(void)
{
	fi_param_define(
		&settle_provider, "SNAPSHOT_DIR", FI_PARAM_STRING,
		"A directory that gets this process's snapshot, for fi_settle "
		"why, when it stalls or loses a peer (default: none)");
	/* As strings, since libfabric's own parsers accept fewer spellings. */
	for (size_t i = 0; i < settle_count_of(settings); i++)
		fi_param_define(&settle_provider, settings[i].name,
				FI_PARAM_STRING, "%s (default: %s)",
				settings[i].help, settings[i].fallback);
}

static bool parse(const struct setting *setting, const char *text)
{
	if (setting->as_switch)
		return settle_parse_switch(text, setting->as_switch);
	if (!settle_parse_duration(text, setting->as_duration))
		return false;
	/* Only a grace period can be of no length; elsewhere 0 means off. */
	if (!*setting->as_duration &&
	    setting->as_duration != &values.cancel_grace)
		*setting->as_duration = SETTLE_NEVER;
	return true;
}

static void read_setting(const struct setting *setting)
{
	char *text = NULL;

	parse(setting, setting->fallback);
	fi_param_get_str(&settle_provider, setting->name, &text);
	if (!text || !text[strspn(text, " \t\r\n")] || parse(setting, text))
		return;
	settle_say("FI_OFI_SETTLE_%s=\"%.64s\" is not %s; using %s",
		   setting->name, text,
		   setting->as_switch ? "yes or no (or 1, 0, on, off)" :
					"a time such as 2, 0.5, 250ms or never",
		   setting->fallback);
}

static void read_settings(void)
{
	char *path = NULL;

	fi_param_get_str(&settle_provider, "SNAPSHOT_DIR", &path);
	if (path && *path)
		values.snapshot_dir = strdup(path);
	for (size_t i = 0; i < settle_count_of(settings); i++)
		read_setting(&settings[i]);
}

const struct settle_settings *settle_settings(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	return &values;
}
