/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_OFI_SETTLE_SNAPSHOT_DIR. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture.h"
#include "fabtest.h"

#define STALL_MS 200

static char directory[] = "/tmp/snapshots.XXXXXX", path[256];

static struct ft_agent set_up(const char *stall_time)
{
	char host[64] = "";

	FT_CHECK(mkdtemp(directory));
	gethostname(host, sizeof(host) - 1);
	snprintf(path, sizeof(path), "%s/%s.%d.json", directory, host,
		 getpid());
	ft_setting("SNAPSHOT_DIR", directory);
	ft_setting("STALL_REPORT", stall_time);
	return ft_agent_connected(ft_loss_ep(NULL));
}

static bool has(const char *words)
{
	static char text[8192];
	FILE *file = fopen(path, "r");

	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return strstr(text, words);
}

static void tear_down(void)
{
	ft_close_nodes();
	unlink(path);
	FT_OK(rmdir(directory));
}

static void stall(void)
{
	struct ft_agent agent = set_up("200ms");
	const struct ft_op *op;
	struct stat status;

	ft_progress_for(3 * STALL_MS);
	FT_CHECK(!has(""));
	op = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, 0x51);
	FT_UNTIL(has("\"occasion\": \"stall\""));
	FT_CHECK(has("\"tag_hex\": \"0x51\""));
	FT_OK(stat(path, &status));
	FT_EQ(status.st_mode & (S_IRWXG | S_IRWXO), 0);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, 0x51);
	ft_await(op, 0);
	FT_UNTIL(!has(""));
	tear_down();
}

static void lose(struct ft_agent *agent, const struct ft_op *witness)
{
	ft_agent_kill(agent);
	ft_await(witness, FI_ECONNRESET);
}

static void loss(void)
{
	struct ft_agent agent = set_up("1h");

	lose(&agent, ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, 0x51));
	FT_CHECK(has("\"occasion\": \"loss\"") && has("\"crashed\""));
	tear_down();
}

static void killed_for_hanging(void)
{
	struct ft_agent agent = set_up("200ms");
	const struct ft_op *op =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, 0x51);

	FT_UNTIL(has("\"tag_hex\": \"0x51\""));
	lose(&agent, op);
	FT_CHECK(has("\"tag_hex\": \"0x51\""));
	tear_down();
}

static void cannot_be_written(void)
{
	struct ft_agent agent;

	ft_setting("SNAPSHOT_DIR", "/dev/null/snapshots");
	agent = ft_agent_connected(ft_loss_ep(NULL));
	ft_capture_start();
	lose(&agent, ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, 0x51));
	FT_EQ(ft_occurrences(
		      ft_capture_stop(),
		      "SNAPSHOT_DIR=\"/dev/null/snapshots\": Not a directory"),
	      1);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(stall, FT_RDM, 1),
	FT_AGENT_CASE(loss, FT_RDM, 1),
	FT_AGENT_CASE(killed_for_hanging, FT_RDM, 1),
	FT_AGENT_CASE(cannot_be_written, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
