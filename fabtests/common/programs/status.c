/* SPDX-License-Identifier: BSD-2-Clause */
/* Prints the status of a new endpoint, for cancel_settings.sh. */
#include <inttypes.h>
#include <stdio.h>

#include "fabtest.h"

int main(int argc, char **argv)
{
	static const char *const names[] = { "close", "peer_loss", "cancel",
					     "keepalive", "deadline" };
	struct fi_settle_status status;
	struct ft_ep *ep;

	ft_parse_options(argc, argv);
	ep = ft_lone_ep(NULL);
	status = ft_get_status(ep);
	/* A second endpoint shows that no warning is repeated. */
	ft_ep_open(ep->node);
	for (size_t bit = 0; bit < FT_COUNT(names); bit++)
		if (status.promises & 1ULL << bit)
			printf("%s ", names[bit]);
	printf("%" PRIu64 "\n", status.deadline_ms);
	ft_close_nodes();
	return 0;
}
