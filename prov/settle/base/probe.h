/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Asking whether a host is there, apart from any connection: a request to
 * connect to port 0, which its kernel refuses without troubling a process.
 */
#ifndef SETTLE_BASE_PROBE_H
#define SETTLE_BASE_PROBE_H

#include "base/name.h"

#include <rdma/fi_domain.h>

enum settle_answer {
	/* It has only now been asked, or cannot be. */
	SETTLE_UNASKED,
	SETTLE_UNANSWERED,
	SETTLE_ANSWERED,
};

struct settle_probe;

/* The way to a host through verbs. `info` describes a connected endpoint. */
struct settle_route {
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	const struct fi_info *info;
	struct settle_name from;
	union settle_sockaddr to;
};

/*
 * These say what became of the last probe and, unless it was answered, see that
 * one is under way. *probe is NULL while there is none.
 */
enum settle_answer settle_probe_adapter(struct settle_probe **probe,
					const struct settle_route *route);
/* To the host at the other end of that socket. */
enum settle_answer settle_probe_kernel(struct settle_probe **probe, int fd);

void settle_probe_close(struct settle_probe **probe);

/* Whether that error means that no answer came. */
bool settle_is_unreachable(int err);
/* What operations end with, when that error has ended their connection. */
int settle_loss_error(int err);

#endif
