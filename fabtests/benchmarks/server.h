/* SPDX-License-Identifier: BSD-2-Clause */
/* The responder in a process of its own, on this host or another. */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include "exchange.h"

/* Listens at -s and -E, prints the port, and forks for each client. */
_Noreturn void bench_serve(void);
/* Links to a new responder at -d and -E, with this process's FI_HOOK. */
void bench_call_server(struct bench_link *link);

#endif
