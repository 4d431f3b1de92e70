/* SPDX-License-Identifier: BSD-2-Clause */
/* The command line, and running a program's named cases. */
#ifndef FT_RUNNER_H
#define FT_RUNNER_H

#include <stdbool.h>
#include <stddef.h>

#include <rdma/fabric.h>

struct ft_opts {
	const char *provider;
	enum fi_ep_type type;
	const char *source;
	const char *oob_port;
	const char *server;
	int iterations; /* 0: the test's own default */
	int timeout_s;
	bool list;
	char **names;
	int name_count;
};

extern struct ft_opts ft_opts;

#define FT_MSG (1U << FI_EP_MSG)
#define FT_RDM (1U << FI_EP_RDM)
#define FT_DGRAM (1U << FI_EP_DGRAM)
#define FT_RELIABLE (FT_MSG | FT_RDM)
#define FT_ANY (FT_RELIABLE | FT_DGRAM)

struct ft_peer;

struct ft_case {
	const char *name;
	void (*run)(void);
	unsigned int types; /* endpoint types that it applies to; 0: all */
	/* Runs in another process: see ft_peer_start(). */
	void (*peer)(struct ft_peer *parent);
	int peers;  /* how often ft_peer_start() is called; 0: once */
	bool fresh; /* a process to itself, so that it can call setenv() */
};

void ft_parse_options(int argc, char **argv);
const char *ft_type_name(enum fi_ep_type type);
/* Whether -p names this provider among its layers: "verbs", "tcp". */
bool ft_provider_has(const char *name);
/* Whether -p and -e name the RDM endpoint that tcp has of its own. */
bool ft_is_plain_tcp(void);
int ft_iterations(int fallback);

/*
 * Runs the cases named on the command line, or all that suit -e. Returns 1 if
 * one failed, 77 if all were skipped, else 0. Cases share a process, because
 * starting libfabric is slow, until one fails, skips or has a peer.
 */
int ft_run_cases(const struct ft_case *cases, size_t count);
int ft_main(int argc, char **argv, const struct ft_case *cases, size_t count);

#endif
