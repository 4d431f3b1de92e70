/* SPDX-License-Identifier: BSD-2-Clause */
/* Other processes, and the out-of-band channel to them. */
#ifndef FT_PEER_H
#define FT_PEER_H

#include <stddef.h>
#include <sys/types.h>

struct ft_case;

struct ft_peer {
	int fd;
	pid_t pid; /* 0 unless it is a child that has not been reaped */
};

/* fork(), with a child that cannot outlive its parent. */
pid_t ft_fork(void);
/* Waits for a child to end, and returns its wait status. */
int ft_reap(pid_t child);
/* With the exit handlers, libfabric's among them, and nothing closed. */
_Noreturn void ft_exit_open(void);
void ft_run_with_peers(const struct ft_case *test);
/* Skips the case under -E. */
void ft_need_forked_peer(void);

/*
 * Sets off the case's peer function in another process. These are forked
 * before libfabric is touched, and lie dormant until now. To restart a peer,
 * kill it and start another. The case fails if a peer that was not killed does.
 */
struct ft_peer *ft_peer_start(void);
void ft_peer_kill(struct ft_peer *peer);
void ft_peer_stop(struct ft_peer *peer);
void ft_peer_continue(struct ft_peer *peer);
/* Hangs up, and waits for the peer to exit with success. */
void ft_peer_finish(struct ft_peer *peer);

void ft_peer_send(struct ft_peer *peer, const void *data, size_t size);
/* These two call ft_progress() while they wait. */
void ft_peer_recv(struct ft_peer *peer, void *data, size_t size);
void ft_peer_barrier(struct ft_peer *peer);
/* Makes no progress until the other side hangs up or enters a barrier. */
void ft_peer_idle(struct ft_peer *peer);

/* Under a script that sets TWO_HOSTS: "cut" or "mend" the link. Elsewhere, skip
 * first. */
void ft_set_link(const char *command);
void ft_need_two_hosts(void);

#endif
