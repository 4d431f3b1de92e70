/* SPDX-License-Identifier: BSD-2-Clause */
/* Breaking the connections of processes that live on. */
#ifndef FT_BREAKS_H
#define FT_BREAKS_H

#include "endpoint.h"

/* As fi_settle break does, at the next call: its connection to ep->dest. */
void ft_break(const struct ft_ep *ep);
/* All of a process's. False if it has opened nothing, or is gone. */
bool ft_break_process(pid_t pid);
/* Behind the layer's back: this process's TCP connections. */
void ft_shut_sockets(void);

/* Waits until the endpoint has resumed from each break, and from at least so
 * many. */
void ft_await_resumes(const struct ft_ep *ep, uint64_t least);

#endif
