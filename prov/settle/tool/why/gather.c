/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/gather.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/tool.h"
#include "tool/why/look.h"
#include "tool/why/relay.h"

#define SSH "ssh -o BatchMode=yes -T"
#define AT_ONCE 128
#define LONGEST_LINE 4096
#define TIME_TO_END 2000

struct child {
	/* Zero if the slot is free. */
	pid_t pid;
	/* NULL for a launcher. */
	const char *host;
	int output;
	int errors;
	uint64_t deadline;
	struct relay relay;
	char line[LONGEST_LINE];
	size_t size;
};

#define fail(gathering, ...)                                          \
	(*APPEND((gathering)->failures, (gathering)->failure_count) = \
		 must_format(__VA_ARGS__))

/* ssh passes its command to a shell. Some launchers do, and others do not. */
static char *own_path(bool for_shell)
{
	char *self = realpath("/proc/self/exe", NULL), *word;

	if (!self || strchr(self, '\''))
		word = must_format("fi_settle");
	else
		word = must_format(for_shell ? "'%s'" : "%s", self);
	free(self);
	return word;
}

static int spawn(struct child *child, const char *via, int output)
{
	char *script =
		must_format("exec env %s \"$@\" why --relay", via ? via : SSH);
	char *self = own_path(child->host);
	char *argv[] = { "sh",
			 "-c",
			 script,
			 "sh",
			 child->host ? (char *)child->host : self,
			 child->host ? self : NULL,
			 NULL };
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
					 O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, child->errors,
					 STDERR_FILENO);
	error = posix_spawn(&child->pid, "/bin/sh", &actions, NULL, argv,
			    environ);
	posix_spawn_file_actions_destroy(&actions);
	free(self);
	free(script);
	return error;
}

static void start(struct gathering *gathering, struct child *child,
		  const char *host)
{
	int ends[2] = { -1, -1 }, error;

	*child = (struct child){ .host = host,
				 .errors = memfd_create("errors", MFD_CLOEXEC),
				 .deadline = settle_after(settle_now(),
							  gathering->timeout) };
	error = child->errors < 0 || pipe2(ends, O_CLOEXEC) ?
			errno :
			spawn(child, gathering->via, ends[1]);
	child->output = ends[0];
	if (ends[1] >= 0)
		close(ends[1]);
	if (!error)
		return;
	fail(gathering, "cannot ask %s: %s", host ? host : "the launcher",
	     strerror(error));
	if (ends[0] >= 0)
		close(ends[0]);
	if (child->errors >= 0)
		close(child->errors);
	child->pid = 0;
}

/* False at the end of its output. */
static bool take_output(struct child *child, struct processes *processes)
{
	char block[65536];
	ssize_t size = read(child->output, block, sizeof(block));

	for (ssize_t i = 0; i < size; i++) {
		if (block[i] != '\n' && child->size < LONGEST_LINE - 1) {
			child->line[child->size++] = block[i];
			continue;
		}
		child->line[child->size] = '\0';
		child->size = 0;
		relay_take(&child->relay, processes, child->line);
	}
	return size > 0;
}

/* A launcher needs a moment to end what it has started. */
static int reap(pid_t pid, bool late)
{
	uint64_t limit = settle_now() + TIME_TO_END;
	int status = 0;

	if (late)
		kill(pid, SIGTERM);
	while (!waitpid(pid, &status, WNOHANG)) {
		if (settle_now() >= limit)
			kill(pid, SIGKILL);
		pause_for(1);
	}
	return status;
}

/* The end of what it said on standard error, on one line. */
static const char *last_words(int errors, char text[240])
{
	off_t size = lseek(errors, 0, SEEK_END);
	ssize_t count = pread(errors, text, 239, size > 239 ? size - 239 : 0);

	while (count > 0 && strchr("\r\n", text[count - 1]))
		count--;
	text[count > 0 ? count : 0] = '\0';
	for (char *at = text; (at = strpbrk(at, "\r\n"));)
		*at = ' ';
	return *text ? text : "it gave no reason";
}

static void finish(struct gathering *gathering, struct child *child, bool late)
{
	const char *name = child->host ? child->host : "the launcher";
	int status = reap(child->pid, late);
	size_t whole = 0;
	char words[240];

	for (size_t i = 0; i < child->relay.count; i++) {
		const struct stream *stream = child->relay.streams[i];

		if (stream->ended && !stream->fault)
			whole++;
		else
			fail(gathering, "%s: %s", stream->host,
			     stream->fault ? stream->fault :
					     "its answer broke off");
	}
	if (late && !(child->host && whole))
		fail(gathering, "%s did not %s within %g s", name,
		     child->host ? "answer" : "finish",
		     (double)gathering->timeout / 1000);
	else if (!child->relay.count || (status && !child->host))
		fail(gathering, "%s failed: %s", name,
		     last_words(child->errors, words));
	relay_free(&child->relay);
	close(child->output);
	close(child->errors);
	child->pid = 0;
}

/* False if none is left. */
static bool serve(struct gathering *gathering, struct child *children,
		  struct processes *processes)
{
	struct pollfd watched[AT_ONCE];
	bool any = false;

	for (int i = 0; i < AT_ONCE; i++) {
		watched[i] = (struct pollfd){
			children[i].pid ? children[i].output : -1, POLLIN, 0
		};
		any |= children[i].pid != 0;
	}
	if (any)
		poll(watched, AT_ONCE, 100);
	for (int i = 0; i < AT_ONCE; i++) {
		uint64_t before = settle_now();

		if (watched[i].revents && !take_output(&children[i], processes))
			finish(gathering, &children[i], false);
		else if (children[i].pid && before >= children[i].deadline)
			finish(gathering, &children[i], true);
	}
	return any;
}

void gather(struct gathering *gathering, struct processes *processes)
{
	struct child *children = must_resize(NULL, AT_ONCE, sizeof(*children));
	size_t asked = 0;

	look_twice(processes);
	for (int i = 0; i < AT_ONCE; i++)
		children[i].pid = 0;
	if (gathering->via && !gathering->hosts.count)
		start(gathering, children, NULL);
	do {
		for (int i = 0; i < AT_ONCE && asked < gathering->hosts.count;
		     i++) {
			if (!children[i].pid)
				start(gathering, &children[i],
				      gathering->hosts.all[asked++]);
		}
	} while (serve(gathering, children, processes) ||
		 asked < gathering->hosts.count);
	free(children);
}
