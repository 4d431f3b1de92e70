/* SPDX-License-Identifier: BSD-2-Clause */
/* Messages, to libfabric's log or straight to the user. All are escaped. */
#ifndef SETTLE_BASE_LOG_H
#define SETTLE_BASE_LOG_H

#include "base/util.h"

#include <errno.h>
#include <rdma/fabric.h>
#include <rdma/providers/fi_log.h>
#include <rdma/providers/fi_prov.h>

#define SETTLE_NAME "ofi_settle"

/* Logs and settings carry this provider's name, however we were selected. */
extern struct fi_provider settle_provider;

#define SETTLE_WARN(subsystem, ...)                                     \
	settle_log(FI_LOG_WARN, FI_LOG_##subsystem, __func__, __LINE__, \
		   __VA_ARGS__)
#define SETTLE_INFO(subsystem, ...)                                     \
	settle_log(FI_LOG_INFO, FI_LOG_##subsystem, __func__, __LINE__, \
		   __VA_ARGS__)

void settle_log(enum fi_log_level level, enum fi_log_subsys subsystem,
		const char *function, int line, const char *format, ...)
	__attribute__((format(printf, 5, 6)));

/* One line on stderr, for what a user must see at any log level. */
void settle_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A peer's fault: the first few are said, and the rest are only logged. */
void settle_complain(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* Logs that a feature would bypass the tracking. Returns -FI_ENOSYS. */
int settle_refuse(const char *feature);

#endif
