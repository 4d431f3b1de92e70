/* SPDX-License-Identifier: BSD-2-Clause */
/* The application closes the descriptor of the layer's memory file. */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../prov/settle/status/layout.h"
#include "peer.h"
#include "limits_support.h"

#define FEW 100
/* Enough to make the file grow. */
#define MANY 30000

static const char contents[] = "the application's own";

struct rig {
	struct ft_site site;
	struct ft_lane lane;
	struct account account;
};

static void post(struct rig *rig, size_t count)
{
	while (count--)
		FT_OK(account_receive(&rig->account, &rig->lane, FI_ADDR_UNSPEC,
				      0));
}

static struct rig rig_open(size_t receives)
{
	static void *held;
	struct rig rig = { .site = ft_site_on_null(FI_THREAD_SAFE, true),
			   .account = account_open(FEW + MANY) };

	rig.lane = ft_lane_open(&rig.site, NULL);
	sp_script.held = &held;
	post(&rig, receives);
	return rig;
}

static void rig_close(struct rig *rig)
{
	FT_OK(fi_close(&rig->lane.ep->fid));
	account_collect(&rig->account, rig->lane.cq);
	account_close(&rig->account);
	FT_OK(fi_close(&rig->lane.cq->fid));
	ft_site_close(&rig->site);
}

/* A memory file too, so that only its inode tells it from the layer's. */
static int replace_descriptor(void)
{
	int fd = state_descriptor(), own = memfd_create("own", 0);

	FT_EQ(write(own, contents, sizeof(contents)), sizeof(contents));
	FT_EQ(dup2(own, fd), fd);
	FT_OK(close(own));
	return fd;
}

static void expect_intact(int fd)
{
	char found[2 * sizeof(contents)];

	FT_EQ(pread(fd, found, sizeof(found), 0), sizeof(contents));
	FT_OK(memcmp(found, contents, sizeof(contents)));
	FT_EQ(lseek(fd, 0, SEEK_CUR), sizeof(contents));
}

/* The child ends the operations of `rig`, if there is one, in its own copy. */
static void fork_and_check(int fd, struct rig *rig)
{
	pid_t child = ft_fork();
	int status;

	if (!child) {
		expect_intact(fd);
		if (rig)
			rig_close(rig);
		_exit(0);
	}
	FT_EQ(waitpid(child, &status, 0), child);
	FT_OK(status);
	expect_intact(fd);
}

static void expect_reopening_to_show(size_t posted_before)
{
	struct rig rig = rig_open(MANY);
	struct settle_status_header header;

	expect_tool_to_see(1, MANY);
	FT_EQ(pread(state_descriptor(), &header, sizeof(header), 0),
	      sizeof(header));
	FT_EQ(header.closed_posted, posted_before);
	FT_EQ(header.closed_canceled, posted_before);
	rig_close(&rig);
}

static void closed_when_idle(void)
{
	struct rig rig = rig_open(FEW);

	rig_close(&rig);
	FT_OK(close(state_descriptor()));
	expect_reopening_to_show(FEW);
}

static void replaced_when_idle(void)
{
	struct rig rig = rig_open(FEW);
	int fd;

	rig_close(&rig);
	fd = replace_descriptor();
	fork_and_check(fd, NULL);
	expect_reopening_to_show(FEW);
	expect_intact(fd);
}

static void replaced_in_use(void)
{
	struct rig rig = rig_open(FEW);
	int fd = replace_descriptor();

	fork_and_check(fd, &rig);
	post(&rig, MANY);
	fork_and_check(fd, &rig);
	rig_close(&rig);
	expect_reopening_to_show(FEW + MANY);
	expect_intact(fd);
}

static const struct ft_case cases[] = {
	{ "closed_when_idle", closed_when_idle, .fresh = true },
	{ "replaced_when_idle", replaced_when_idle, .fresh = true },
	{ "replaced_in_use", replaced_in_use, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
