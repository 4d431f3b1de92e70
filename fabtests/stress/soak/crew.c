/* SPDX-License-Identifier: BSD-2-Clause */
#include "crew.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "member.h"

/* Below the ephemeral ports, which a connection could take from the dead. */
#define FIRST_PORT 20000
#define PORTS 10000
#define NAP_MS 3

static struct process {
	pid_t pid;
	int64_t stopped_until;
} processes[MEMBERS];
static pid_t spares[MEMBERS];

/*
 * The socket never listens. It keeps other programs off a dead member's port.
 */
static bool reserve(int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	int on = 1;

	FT_CHECK(fd >= 0);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		return false;
	}
	FT_OK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	return true;
}

void crew_reserve_ports(void)
{
	int found = 0;

	for (int i = 0; i < PORTS && found < MEMBERS; i++) {
		uint16_t port = FIRST_PORT + (getpid() + i) % PORTS;

		if (reserve(port))
			snprintf(board->seats[found++].port,
				 sizeof(board->seats->port), "%u", port);
	}
	FT_EQ(found, MEMBERS);
}

bool crew_is_alive(int index)
{
	return processes[index].pid;
}

/* Opening a device is slow, so each next life does that ahead of its turn. */
static pid_t fork_spare(int index)
{
	struct fi_info *info;
	sigset_t go;
	pid_t pid;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	FT_OK(sigprocmask(SIG_BLOCK, &go, NULL));
	pid = ft_fork();
	if (pid)
		return pid;
	FT_OK(ft_getinfo(NULL, &info));
	fi_freeinfo(info);
	while (sigwaitinfo(&go, NULL) < 0)
		continue;
	member_live(index);
}

void crew_start(int index)
{
	struct seat *seat = &board->seats[index];

	seat->must_close = seat->must_reopen = false;
	seat->cancels_wanted = 0;
	processes[index].pid =
		spares[index] ? spares[index] : fork_spare(index);
	FT_OK(kill(processes[index].pid, SIGUSR1));
	if (index >= SURVIVORS)
		spares[index] = fork_spare(index);
}

void crew_disband(void)
{
	for (int i = 0; i < MEMBERS; i++) {
		crew_dismiss(i);
		if (spares[i] && !kill(spares[i], SIGKILL))
			waitpid(spares[i], NULL, 0);
		spares[i] = 0;
	}
}

void crew_start_missing(void)
{
	for (int i = 0; i < MEMBERS; i++) {
		if (!crew_is_alive(i))
			crew_start(i);
	}
}

static void bury(int index)
{
	processes[index] = (struct process){ 0 };
	board->seats[index].open = false;
	board->seats[index].owed = 0;
	board->seats[index].deaths++;
}

static bool has_ended(int index)
{
	int status;

	if (waitpid(processes[index].pid, &status, WNOHANG) <= 0)
		return false;
	if (WIFSIGNALED(status))
		fault(COUNT_CRASHES, 1, "member %d crashed: %s", index,
		      strsignal(WTERMSIG(status)));
	else if (status)
		fault(COUNT_CRASHES, 1, "member %d exited with status %d",
		      index, WEXITSTATUS(status));
	bury(index);
	return true;
}

void crew_kill(int index)
{
	if (!crew_is_alive(index) || has_ended(index))
		return;
	FT_OK(kill(processes[index].pid, SIGKILL));
	FT_EQ(waitpid(processes[index].pid, NULL, 0), processes[index].pid);
	bury(index);
}

static void resume(struct process *process)
{
	if (process->stopped_until)
		FT_OK(kill(process->pid, SIGCONT));
	process->stopped_until = 0;
}

void crew_dismiss(int index)
{
	int64_t limit = ft_now_ms() + ft_timeout_ms();

	if (!crew_is_alive(index))
		return;
	resume(&processes[index]);
	board->seats[index].must_close = true;
	while (!has_ended(index)) {
		if (ft_now_ms() > limit) {
			fault(COUNT_HANGS, 1, "member %d does not exit", index);
			crew_kill(index);
			return;
		}
		ft_sleep_ms(NAP_MS);
	}
}

void crew_stop(int index, int ms)
{
	if (!crew_is_alive(index) || processes[index].stopped_until)
		return;
	FT_OK(kill(processes[index].pid, SIGSTOP));
	processes[index].stopped_until = ft_now_ms() + ms;
	board->counts[COUNT_STOPS]++;
}

void crew_break(int index)
{
	if (crew_is_alive(index) && board->seats[index].open && !options.stock)
		board->counts[COUNT_BREAKS] +=
			ft_break_process(processes[index].pid);
}

void crew_tend(void)
{
	ft_sleep_ms(NAP_MS);
	for (int i = 0; i < MEMBERS; i++) {
		if (!crew_is_alive(i))
			continue;
		if (ft_now_ms() >= processes[i].stopped_until)
			resume(&processes[i]);
		if (!has_ended(i))
			continue;
		if (!board->seats[i].named)
			FT_FAIL("cannot open an endpoint on %s",
				ft_opts.provider);
		crew_start(i);
	}
}
