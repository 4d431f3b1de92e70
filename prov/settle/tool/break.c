/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle break: has a process break its connections, to rehearse a fault. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "tool/process.h"
#include "tool/tool.h"
#include "base/parse.h"

#define POLL_MICROSECONDS 2000
#define POLLS 500
#define AT(member) \
	((off_t)offsetof(struct settle_status_header, rehearsal.member))

static bool parse_peer(const char *text, struct settle_break *request)
{
	request->rank = (int32_t)settle_parse_number(text);
	if (request->rank >= 0 ||
	    (settle_name_parse(&request->peer, text) && request->peer.port))
		return true;
	usage_error("\"%s\" is neither a rank nor an address such as "
		    "192.0.2.1:4000",
		    text);
	return false;
}

static bool has_connections_to_break(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		if (snapshot->endpoints[i].type == FI_EP_RDM)
			return true;
	}
	return false;
}

static bool read_word(int fd, off_t at, uint32_t *word)
{
	return pread(fd, word, sizeof(*word), at) == sizeof(*word);
}

/* The request is whole before the count makes the process look at it. */
static bool ask(int fd, const struct settle_break *request, uint32_t *asked,
		uint32_t *broken)
{
	off_t slot;

	if (flock(fd, LOCK_EX) || !read_word(fd, AT(asked), asked) ||
	    !read_word(fd, AT(broken), broken))
		return false;
	slot = (off_t)((*asked)++ % SETTLE_BREAKS_KEPT * sizeof(*request));
	return pwrite(fd, request, sizeof(*request), AT(requests) + slot) ==
		       sizeof(*request) &&
	       pwrite(fd, asked, sizeof(*asked), AT(asked)) == sizeof(*asked);
}

static void report(int fd, int pid, uint32_t asked, uint32_t before)
{
	uint32_t taken = asked - 1, broken = before;

	for (int i = 0; i < POLLS && taken != asked; i++) {
		usleep(POLL_MICROSECONDS);
		read_word(fd, AT(taken), &taken);
	}
	read_word(fd, AT(broken), &broken);
	if (taken != asked)
		printf("process %d: will break at its next libfabric call\n",
		       pid);
	else
		printf("process %d: broke %u connection%s\n", pid,
		       broken - before, broken - before == 1 ? "" : "s");
}

static int break_in(int pid, const struct settle_break *request)
{
	struct snapshot snapshot = { 0 };
	int fd = process_open_own(pid), status = TOOL_PROBLEM;
	uint32_t asked, broken;

	if (fd < 0)
		return TOOL_PROBLEM;
	if (!snapshot_read(&snapshot, fd, settle_now())) {
		complain("process %d: %s", pid, snapshot.error);
	} else if (!has_connections_to_break(&snapshot)) {
		complain("process %d: it has no RDM endpoint", pid);
	} else if (!ask(fd, request, &asked, &broken)) {
		complain("process %d: cannot ask it: %s", pid, strerror(errno));
	} else {
		report(fd, pid, asked, broken);
		status = TOOL_OK;
	}
	snapshot_free(&snapshot);
	close(fd);
	return status;
}

int command_break(int argc, char **argv)
{
	struct settle_break request = { .rank = -1 };
	int pid;

	if (argc < 2 || argc > 3)
		return usage_error(
			"break takes a process id, and may take a peer");
	if (!parse_pid(argv[1], &pid) ||
	    (argc == 3 && !parse_peer(argv[2], &request)))
		return TOOL_USAGE;
	return break_in(pid, &request);
}
