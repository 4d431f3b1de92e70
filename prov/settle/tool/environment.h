/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings that turn the layer on, merged with the user's own. */
#ifndef SETTLE_TOOL_ENVIRONMENT_H
#define SETTLE_TOOL_ENVIRONMENT_H

#include "base/util.h"

/* The directory with our plugins, or NULL. */
char *find_plugin_directory(void);

/* Both take the current value into account. `command` may be NULL. */
char *merged_hooks(void);
char *merged_provider_path(const char *plugins, const char *command);

#define NO_PLUGIN_FIX                                                      \
	"install ofi_settle again, or keep bin and lib together when you " \
	"move them"

#endif
