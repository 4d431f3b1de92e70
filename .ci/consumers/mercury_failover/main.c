// SPDX-License-Identifier: BSD-2-Clause
/*
 * Mercury used as DAOS uses it, with a server that fails under load: it is
 * killed and restarted; it stalls and resumes; it stalls, is killed and is
 * restarted; and it is killed while nobody cancels. The exit status is 0 if
 * every forward got exactly one callback, every payload was intact, a second
 * server served throughout, service resumed each time and everyone finalized.
 */
#include "failover.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	NAP_MICROSECONDS = 10000,
	DEFAULT_PATIENCE = 30
};

static struct job *job;

static _Noreturn void usage(void)
{
	fprintf(stderr,
		"usage: mercury_failover ADDRESS small|large|bulk|cancel "
		"[SECONDS]\n"
		"  ADDRESS  local, with no port, such as "
		"ofi+verbs://192.0.2.1\n"
		"  SECONDS  how long to wait for what must happen (%d)\n",
		DEFAULT_PATIENCE);
	exit(2);
}

static void parse_arguments(int argc, char **argv)
{
	char *end = "";

	if (argc < 3 || argc > 4)
		usage();
	job->client_address = argv[1];
	for (int i = 0; i < SERVER_COUNT; i++)
		snprintf(job->server_address[i], sizeof(job->server_address[i]),
			 "%s", argv[1]);
	job->bulk = !strcmp(argv[2], "bulk");
	if (job->bulk)
		job->size = BULK_SIZE;
	else if (!strcmp(argv[2], "large") || !strcmp(argv[2], "cancel"))
		job->size = LARGE_SIZE;
	else if (!strcmp(argv[2], "small"))
		job->size = SMALL_SIZE;
	else
		usage();
	job->patience = argc == 4 ? strtod(argv[3], &end) : DEFAULT_PATIENCE;
	if (*end || !(job->patience > 0))
		usage();
}

/* A child that cannot outlive this process. */
static pid_t fork_child(void)
{
	pid_t pid = fork();

	if (pid < 0)
		fail("cannot fork");
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

static void check_exit(int status)
{
	if (WIFSIGNALED(status))
		fail("a process died: %s", strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		exit(EXIT_FAILURE);
}

/* Twice the patience, so that a client reports a missing callback first. */
static void check_time(double start, const char *awaited)
{
	if (now() - start > 2 * job->patience)
		fail("gave up waiting for %s", awaited);
	usleep(NAP_MICROSECONDS);
}

static void keep_waiting(double start, const char *awaited)
{
	int status;

	if (waitpid(-1, &status, WNOHANG) > 0)
		check_exit(status);
	check_time(start, awaited);
}

static void await_exit(pid_t pid, const char *awaited)
{
	double start = now();
	int status = 0;

	while (!waitpid(pid, &status, WNOHANG))
		check_time(start, awaited);
	check_exit(status);
}

static void await_increase(const atomic_int *count, int increase,
			   const char *awaited)
{
	int target = *count + increase;
	double start = now();

	while (*count < target)
		keep_waiting(start, awaited);
}

/* More answers than can have been on their way already. */
static void await_service(int server)
{
	for (int i = 0; i < CLIENT_COUNT; i++)
		await_increase(&job->clients[i][server].answers, 2 * WINDOW,
			       "answers");
}

/* Every later server takes the first one's port, as a DAOS engine does. */
static pid_t start_server(int index)
{
	double start = now();
	pid_t pid;

	job->server_ready = false;
	pid = fork_child();
	if (!pid) {
		run_server(job, index);
		exit(EXIT_SUCCESS);
	}
	while (!job->server_ready)
		keep_waiting(start, "the server to start");
	snprintf(job->server_address[index], sizeof(job->server_address[index]),
		 "%s%s", job->client_address,
		 strrchr(job->published_address[index], ':'));
	return pid;
}

static pid_t start_client(int index)
{
	pid_t pid = fork_child();

	if (!pid) {
		run_client(job, index);
		exit(EXIT_SUCCESS);
	}
	return pid;
}

static pid_t kill_and_restart(pid_t server)
{
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	await_service(BYSTANDER);
	return start_server(VICTIM);
}

/* More timeouts than the window holds: a cancel has freed a handle. */
static void stall(pid_t server)
{
	int target[CLIENT_COUNT];
	double start = now();

	for (int i = 0; i < CLIENT_COUNT; i++)
		target[i] = job->clients[i][VICTIM].timeouts + WINDOW + 1;
	kill(server, SIGSTOP);
	for (int i = 0; i < CLIENT_COUNT; i++)
		while (job->clients[i][VICTIM].timeouts < target[i])
			keep_waiting(start, "requests to time out");
	await_service(BYSTANDER);
}

/* Only the transport can end these requests. */
static pid_t kill_without_cancels(pid_t server)
{
	int target[CLIENT_COUNT];
	double start = now();

	job->patient = true;
	kill(server, SIGSTOP);
	await_service(BYSTANDER);
	for (int i = 0; i < CLIENT_COUNT; i++) {
		const struct client_counts *counts = &job->clients[i][VICTIM];

		while (counts->in_flight < WINDOW)
			keep_waiting(start, "a full window");
		target[i] = counts->errors + WINDOW;
	}
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	start = now();
	for (int i = 0; i < CLIENT_COUNT; i++)
		while (job->clients[i][VICTIM].errors < target[i])
			keep_waiting(start,
				     "a killed server's requests to fail");
	printf("its requests failed within %.2f s\n", now() - start);
	job->patient = false;
	await_service(BYSTANDER);
	return start_server(VICTIM);
}

static pid_t disturb(pid_t server)
{
	puts("the server is killed and restarted");
	server = kill_and_restart(server);
	await_service(VICTIM);

	puts("the server stalls, then resumes");
	stall(server);
	kill(server, SIGCONT);
	await_service(VICTIM);

	puts("the server stalls, then is killed and restarted");
	stall(server);
	server = kill_and_restart(server);
	await_service(VICTIM);

	puts("the server is killed, and nobody cancels");
	server = kill_without_cancels(server);
	await_service(VICTIM);
	return server;
}

static pid_t serve_clients(pid_t server)
{
	pid_t clients[CLIENT_COUNT];

	for (int i = 0; i < CLIENT_COUNT; i++)
		clients[i] = start_client(i);
	await_service(VICTIM);
	server = disturb(server);
	job->stop_clients = true;
	for (int i = 0; i < CLIENT_COUNT; i++)
		await_exit(clients[i], "a client to finalize");
	return server;
}

int main(int argc, char **argv)
{
	pid_t server, bystander;

	setvbuf(stdout, NULL, _IONBF, 0);
	job = mmap(NULL, sizeof(*job), PROT_READ | PROT_WRITE,
		   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (job == MAP_FAILED)
		fail("out of memory");
	parse_arguments(argc, argv);

	bystander = start_server(BYSTANDER);
	server = start_server(VICTIM);
	if (!strcmp(argv[2], "cancel"))
		cancel_one_of_many(job, server);
	else
		server = serve_clients(server);
	job->stop_server = true;
	await_exit(server, "the server to finalize");
	await_exit(bystander, "the other server to finalize");
	if (job->corrupt_requests)
		fail("%d payloads were corrupt", job->corrupt_requests);
	return EXIT_SUCCESS;
}
