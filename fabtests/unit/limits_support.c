/* SPDX-License-Identifier: BSD-2-Clause */
#include "limits_support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const bool sanitized = true;
#else
static const bool sanitized = false;
#endif

static int real_stderr;

static void set_soft_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	FT_OK(getrlimit(resource, &limit));
	if (value != RLIM_INFINITY && value > limit.rlim_max)
		ft_skip("the hard limit on resource %d is too low", resource);
	limit.rlim_cur = value == RLIM_INFINITY ? limit.rlim_max : value;
	FT_OK(setrlimit(resource, &limit));
}

void allow_only(size_t more_bytes)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128];
	size_t mapped;

	FT_CHECK(file && fgets(line, sizeof(line), file));
	FT_OK(fclose(file));
	if (sanitized)
		ft_skip("a sanitizer cannot live with a cap on memory");
	mapped = strtoul(line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
	set_soft_limit(RLIMIT_AS, mapped + more_bytes);
}

void expect_to_fit_in(size_t more_bytes)
{
	if (!sanitized)
		allow_only(more_bytes);
}

void lift_cap(void)
{
	set_soft_limit(RLIMIT_AS, RLIM_INFINITY);
}

void allow_descriptors(size_t count)
{
	set_soft_limit(RLIMIT_NOFILE, count);
}

void start_listening(void)
{
	int file = memfd_create("stderr", 0);

	real_stderr = dup(STDERR_FILENO);
	FT_EQ(dup2(file, STDERR_FILENO), STDERR_FILENO);
	close(file);
}

size_t lines_said_with(const char *text)
{
	char said[4096] = "";
	size_t count = 0;

	FT_CHECK(pread(STDERR_FILENO, said, sizeof(said) - 1, 0) >= 0);
	FT_EQ(dup2(real_stderr, STDERR_FILENO), STDERR_FILENO);
	close(real_stderr);
	for (char *at = said; (at = strstr(at, text)); at++)
		count++;
	return count;
}

static _Noreturn void become_tool(int output)
{
	char path[4096], pid[16];

	snprintf(path, sizeof(path), "%s/prov/settle/tool/fi_settle",
		 getenv("SETTLE_BUILD") ? getenv("SETTLE_BUILD") : ".");
	snprintf(pid, sizeof(pid), "%d", getppid());
	dup2(output, STDOUT_FILENO);
	execl(path, path, "pending", "--all", pid, NULL);
	FT_FAIL("cannot run %s", path);
}

void expect_tool_to_see(size_t endpoints, size_t pending)
{
	char line[256];
	int fds[2], status;
	FILE *output;
	pid_t tool;

	FT_OK(pipe(fds));
	tool = ft_fork();
	if (!tool)
		become_tool(fds[1]);
	close(fds[1]);
	output = fdopen(fds[0], "r");
	FT_CHECK(output);
	while (fgets(line, sizeof(line), output)) {
		endpoints -= !strncmp(line, "endpoint ", 9);
		pending -= !strncmp(line, "    trecv ", 10);
	}
	FT_OK(fclose(output));
	FT_EQ(waitpid(tool, &status, 0), tool);
	FT_EQ(status, 0);
	FT_EQ(endpoints, 0);
	FT_EQ(pending, 0);
}

int state_descriptor(void)
{
	for (int fd = 0; fd < 1024; fd++) {
		char path[32], target[64] = "";

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		if (readlink(path, target, sizeof(target) - 1) > 0 &&
		    !strcmp(target, "/memfd:ofi_settle (deleted)"))
			return fd;
	}
	FT_FAIL("the layer has no memory file");
}

struct account account_open(size_t room)
{
	struct account account = { .ended = calloc(room, 1), .room = room };

	FT_CHECK(account.ended);
	return account;
}

ssize_t account_receive(struct account *account, const struct ft_lane *lane,
			fi_addr_t source, uint64_t tag)
{
	ssize_t ret;

	FT_CHECK(account->posted < account->room);
	ret = fi_trecv(lane->ep, NULL, 0, NULL, source, tag, 0,
		       &account->ended[account->posted]);
	account->posted += !ret;
	return ret;
}

static void enter(struct account *account, void *context, int err)
{
	size_t index = (uintptr_t)context - (uintptr_t)account->ended;

	FT_CHECK(index < account->posted);
	FT_CHECK(!account->ended[index]);
	account->ended[index] = true;
	account->succeeded += !err;
	account->canceled += err == FI_ECANCELED;
	account->failed += err && err != FI_ECANCELED;
}

void account_collect(struct account *account, struct fid_cq *cq)
{
	struct fi_cq_tagged_entry entry;
	ssize_t ret;

	while ((ret = fi_cq_read(cq, &entry, 1)) != -FI_EAGAIN) {
		struct fi_cq_err_entry error = { 0 };

		if (ret == -FI_EAVAIL) {
			FT_EQ(fi_cq_readerr(cq, &error, 0), 1);
			enter(account, error.op_context, error.err);
		} else {
			FT_EQ(ret, 1);
			enter(account, entry.op_context, 0);
		}
	}
}

void account_close(struct account *account)
{
	FT_EQ(account->succeeded + account->canceled + account->failed,
	      account->posted);
	free(account->ended);
}
