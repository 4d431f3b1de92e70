/* SPDX-License-Identifier: BSD-2-Clause */
/* The most pending operations, on the null provider. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"
#include "limits_support.h"

#define MILLION 1000000
/* Of a domain, less what its queues keep in hand. */
#define MOST ((size_t)1 << 24)
#define KEPT_IN_HAND 64
#define SMALL_CAP (4 * MIB)
/* Some 17 MB of entries. */
#define BURST 200000

struct rig {
	struct ft_site site;
	struct ft_lane lane;
	/* What the provider was given, by tag. The last holds all the rest. */
	void **held;
	struct account account;
};

static struct rig rig_open(size_t room)
{
	struct rig rig = { .site = ft_site_on_null(FI_THREAD_SAFE, true),
			   .held = calloc(MILLION + 1, sizeof(void *)),
			   .account = account_open(room) };

	FT_CHECK(rig.held);
	rig.lane = ft_lane_open(&rig.site, NULL);
	sp_script.held = rig.held;
	return rig;
}

static ssize_t post(struct rig *rig, const struct ft_lane *lane)
{
	size_t number = rig->account.posted;

	return account_receive(&rig->account, lane, FI_ADDR_UNSPEC,
			       number < MILLION ? number : MILLION);
}

static void complete(struct rig *rig, size_t number)
{
	sp_end_held(rig->lane.core_cq, rig->held[number], 0);
	account_collect(&rig->account, rig->lane.cq);
}

/* Returns how many were accepted. */
static size_t post_until_refused(struct rig *rig, const struct ft_lane *lane)
{
	size_t before = rig->account.posted;
	ssize_t ret;

	while (!(ret = post(rig, lane)))
		continue;
	FT_EQ(ret, -FI_EAGAIN);
	FT_EQ(post(rig, lane), -FI_EAGAIN);
	return rig->account.posted - before;
}

static void rig_close(struct rig *rig)
{
	FT_OK(fi_close(&rig->lane.ep->fid));
	account_collect(&rig->account, rig->lane.cq);
	FT_EQ(rig->account.failed, 0);
	account_close(&rig->account);
	FT_OK(fi_close(&rig->lane.cq->fid));
	ft_site_close(&rig->site);
	free(rig->held);
}

static void million(void)
{
	struct rig rig = rig_open(MILLION);

	expect_to_fit_in(160 * MIB);
	for (size_t i = 0; i < MILLION; i++)
		FT_OK(post(&rig, &rig.lane));
	ft_lane_idle(&rig.lane, 600);
	for (size_t i = 0; i < MILLION; i += 2)
		complete(&rig, i);
	FT_EQ(rig.account.succeeded, MILLION / 2);
	rig_close(&rig);
}

static void million_in_the_tool(void)
{
	struct rig rig = rig_open(MILLION);

	for (size_t i = 0; i < MILLION; i++)
		FT_OK(post(&rig, &rig.lane));
	expect_tool_to_see(1, MILLION);
	rig_close(&rig);
}

/* At the limit a completion and a cancel each make room for another post. */
static size_t run_into_limit(struct rig *rig, const char *reason)
{
	size_t accepted;

	start_listening();
	accepted = post_until_refused(rig, &rig->lane);
	FT_EQ(lines_said_with(reason), 1);
	complete(rig, 0);
	FT_OK(post(rig, &rig->lane));
	FT_OK(fi_cancel(&rig->lane.ep->fid, &rig->account.ended[1]));
	account_collect(&rig->account, rig->lane.cq);
	FT_EQ(rig->account.canceled, 1);
	FT_OK(post(rig, &rig->lane));
	return accepted;
}

static void out_of_memory(void)
{
	struct rig rig = rig_open(MILLION);

	allow_only(SMALL_CAP);
	run_into_limit(&rig, "no memory to track more operations");
	rig_close(&rig);
}

static void memory_comes_back(void)
{
	struct rig rig = rig_open(MILLION);

	allow_only(SMALL_CAP);
	post_until_refused(&rig, &rig.lane);
	lift_cap();
	for (size_t i = 0; i < 2000; i++)
		FT_OK(post(&rig, &rig.lane));
	rig_close(&rig);
}

static void most(void)
{
	struct rig rig = rig_open(MOST + KEPT_IN_HAND);
	size_t accepted = run_into_limit(&rig, "at most 16777216 pending");

	FT_CHECK(accepted <= MOST && accepted > MOST - KEPT_IN_HAND);
	rig_close(&rig);
}

/* An endpoint that once took all the room must not keep it from the others. */
static void burst_then_another(bool aged)
{
	struct rig rig = rig_open(MILLION);
	struct ft_lane other = ft_lane_open(&rig.site, rig.lane.cq);
	size_t burst;

	allow_only(SMALL_CAP);
	burst = post_until_refused(&rig, &rig.lane);
	if (aged)
		ft_lane_idle(&rig.lane, 600);
	/* One stays, as a wildcard receive would. */
	for (size_t i = 0; i < burst - 1; i++)
		complete(&rig, i);
	ft_lane_idle(&rig.lane, 600);
	FT_CHECK(post_until_refused(&rig, &other) > burst / 2);
	FT_OK(fi_close(&other.ep->fid));
	rig_close(&rig);
}

static void after_brief_burst(void)
{
	burst_then_another(false);
}

static void after_long_burst(void)
{
	burst_then_another(true);
}

static size_t state_bytes(void)
{
	struct stat status;

	FT_OK(fstat(state_descriptor(), &status));
	return (size_t)status.st_blocks * 512;
}

/* The pages that the parent touches, which are those that it copies. */
static size_t bytes_touched_by_fork(void)
{
	struct rusage before, after;
	pid_t child;
	int status;

	FT_OK(getrusage(RUSAGE_SELF, &before));
	child = ft_fork();
	if (!child)
		_exit(0);
	FT_OK(getrusage(RUSAGE_SELF, &after));
	FT_EQ(waitpid(child, &status, 0), child);
	FT_OK(status);
	return (size_t)(after.ru_minflt - before.ru_minflt) *
	       (size_t)sysconf(_SC_PAGESIZE);
}

static void expect_little_state(size_t fork_at_first)
{
	FT_CHECK(bytes_touched_by_fork() < fork_at_first + 2 * MIB);
	FT_CHECK(state_bytes() < 2 * MIB);
}

static void post_burst(struct rig *rig)
{
	for (size_t i = 0; i < BURST; i++)
		FT_OK(post(rig, &rig->lane));
	FT_CHECK(state_bytes() > 8 * MIB);
}

static void replace_endpoint(struct rig *rig)
{
	FT_OK(fi_close(&rig->lane.ep->fid));
	rig->lane = ft_lane_open(&rig->site, rig->lane.cq);
	account_collect(&rig->account, rig->lane.cq);
}

static void close_gives_back(void)
{
	struct rig rig = rig_open(MILLION);
	size_t fork_at_first = bytes_touched_by_fork();

	post_burst(&rig);
	for (size_t i = 0; i < BURST; i++)
		complete(&rig, i);
	replace_endpoint(&rig);
	expect_little_state(fork_at_first);

	/* These are held until their cancels have been read. */
	post_burst(&rig);
	replace_endpoint(&rig);
	expect_little_state(fork_at_first);
	rig_close(&rig);
	expect_little_state(fork_at_first);
}

/* None may end a newer operation, or be reported as unknown. */
static void repeat_first_burst(struct rig *rig)
{
	for (size_t i = 0; i < BURST; i++)
		complete(rig, i);
	FT_EQ(rig->account.succeeded, 0);
}

static void stale_after_giving_back(void)
{
	struct rig rig = rig_open(MILLION);

	post_burst(&rig);
	replace_endpoint(&rig);
	repeat_first_burst(&rig);
	FT_CHECK(state_bytes() < 2 * MIB);
	post_burst(&rig);
	repeat_first_burst(&rig);
	rig_close(&rig);
}

static const struct ft_case cases[] = {
	{ "million", million, .fresh = true },
	{ "million_in_the_tool", million_in_the_tool, .fresh = true },
	{ "out_of_memory", out_of_memory, .fresh = true },
	{ "memory_comes_back", memory_comes_back, .fresh = true },
	{ "after_brief_burst", after_brief_burst, .fresh = true },
	{ "after_long_burst", after_long_burst, .fresh = true },
	{ "close_gives_back", close_gives_back, .fresh = true },
	{ "stale_after_giving_back", stale_after_giving_back, .fresh = true },
	{ "most", most, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
