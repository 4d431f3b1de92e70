/* SPDX-License-Identifier: BSD-2-Clause */
/* The FI_OFI_SETTLE_* settings. */
#ifndef SETTLE_BASE_SETTINGS_H
#define SETTLE_BASE_SETTINGS_H

#include "base/util.h"

struct settle_settings {
	bool summary;
	bool cancel_on_close;
	bool keep_receives;
	bool private_keys;
	bool resume;
	bool exit_on_crash;
	/* In milliseconds, or SETTLE_NEVER. */
	uint64_t cancel_grace;
	uint64_t deadline;
	uint64_t keepalive;
	uint64_t outage;
	uint64_t stall_report;
	uint64_t connect_timeout;
	uint64_t reconnect_timeout;
	/* NULL for none. */
	char *snapshot_dir;
};

/* Tells libfabric of the settings, so that fi_info -e lists them. */
void settle_settings_define(void);

/* Reads them on first use, and reports bad values then. */
const struct settle_settings *settle_settings(void);

#endif
