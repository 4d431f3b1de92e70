/* SPDX-License-Identifier: BSD-2-Clause */
/* An endpoint with its queue, and the workloads whose cost is measured. */
#ifndef FT_LANE_H
#define FT_LANE_H

#include <rdma/fi_cm.h>
#include <rdma/fi_tagged.h>

#include "check.h"
#include "core/provider.h"
#include "meter.h"

/* Sends, and as many receives, in flight; also the size of a read. */
#define FT_WINDOW 16
#define FT_ROUND ((size_t)2 * FT_WINDOW)

struct ft_site {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	/* NULL for connected endpoints. */
	struct fid_av *av;
};

struct ft_lane {
	struct fid_ep *ep;
	struct fid_cq *cq;
	/* Beneath cq, on the null provider. */
	struct sp_queue *core_cq;
	fi_addr_t peer;
	/* How far each operation moves the clock. */
	unsigned int microseconds;
};

/* The scripted provider, as a null one. */
struct ft_site ft_site_on_null(enum fi_threading threading, bool with_layer);
/* tcp;ofi_rxm on loopback, or verbs at $FT_VERBS_ADDRESS, under any FI_HOOK. */
struct ft_site ft_site_on_rxm(enum fi_threading threading);
/* Before the first site: spares each endpoint some 70 MB of buffers. */
void ft_shrink_rxm(void);
void ft_site_close(struct ft_site *site);

/* With a queue of its own, unless one is given. */
struct ft_lane ft_lane_open(const struct ft_site *site, struct fid_cq *cq);
void ft_lane_close(struct ft_lane *lane);
fi_addr_t ft_lane_address(const struct ft_site *site,
			  const struct ft_lane *lane);

/* One read, after a pause of so many milliseconds on the clock. */
ssize_t ft_lane_poll_later(const struct ft_lane *lane, unsigned int ms);
/* Lets the layer age what is pending, and checks that nothing completes. */
void ft_lane_idle(const struct ft_lane *lane, unsigned int ms);
/* Reads the error that is next in the queue, and returns its context. */
void *ft_lane_take_error(const struct ft_lane *lane, int err);

/* Rounds of FT_WINDOW receives and sends, to lane->peer, which is itself. */
void ft_lane_exchange(const struct ft_lane *lane, size_t rounds, size_t len);
/* The sections PREFIX.operation, PREFIX.empty_poll and PREFIX.inject. */
void ft_lane_measure(const struct ft_lane *lane, const char *prefix,
		     size_t rounds, size_t injects);

#endif
