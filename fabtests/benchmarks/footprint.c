/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: footprint operation|msg|rdm
 *
 * Prints the resident bytes that one more pending operation or idle endpoint
 * takes, with the layer if FI_HOOK is set. The provider's own are included.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "lane.h"
#include "usage.h"

#define OPERATIONS 1000000
#define MSG_ENDPOINTS 2000
#define RDM_ENDPOINTS 64

static size_t bytes_per_operation(const struct ft_site *site)
{
	static void *held;
	struct ft_lane lane = ft_lane_open(site, NULL);
	size_t before = ft_resident_memory();
	char *contexts = malloc(OPERATIONS);

	FT_CHECK(contexts);
	sp_script.held = &held;
	for (size_t i = 0; i < OPERATIONS; i++)
		FT_OK(fi_trecv(lane.ep, NULL, 0, NULL, FI_ADDR_UNSPEC, 0, 0,
			       &contexts[i]));
	/* The first cancel builds an index of them all. */
	FT_OK(fi_cancel(&lane.ep->fid, contexts));
	free(contexts);
	return (ft_resident_memory() - before) / OPERATIONS;
}

static size_t bytes_per_endpoint(const struct ft_site *site, size_t count)
{
	struct ft_lane first = ft_lane_open(site, NULL);
	struct rlimit files;
	size_t before;

	FT_OK(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	FT_OK(setrlimit(RLIMIT_NOFILE, &files));
	ft_lane_idle(&first, 20);
	ft_resident_memory();
	before = ft_resident_memory();
	for (size_t i = 0; i < count; i++)
		ft_lane_open(site, first.cq);
	ft_lane_idle(&first, 20);
	return (ft_resident_memory() - before) / count;
}

int main(int argc, char **argv)
{
	const char *what = argc == 2 ? argv[1] : "";
	bool rdm = !strcmp(what, "rdm");
	struct ft_site site;

	ft_shrink_rxm();
	site = rdm ? ft_site_on_rxm(FI_THREAD_SAFE) :
		     ft_site_on_null(FI_THREAD_SAFE, getenv("FI_HOOK"));

	if (rdm)
		printf("%zu\n", bytes_per_endpoint(&site, RDM_ENDPOINTS));
	else if (!strcmp(what, "msg"))
		printf("%zu\n", bytes_per_endpoint(&site, MSG_ENDPOINTS));
	else if (!strcmp(what, "operation"))
		printf("%zu\n", bytes_per_operation(&site));
	else
		FT_FAIL("usage: footprint operation|msg|rdm");
	return 0;
}
