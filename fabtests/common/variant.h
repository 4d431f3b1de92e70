/* SPDX-License-Identifier: BSD-2-Clause */
/* Passing a message over RDM in each size, kind and order of posting. */
#ifndef FT_VARIANT_H
#define FT_VARIANT_H

#include "transfer.h"

/* Both sides of each limit between eager, segments and rendezvous. */
extern const size_t ft_sizes[7];

enum ft_timing {
	FT_POSTED_BEFORE,
	FT_POSTED_AFTER,
};

struct ft_variant {
	size_t size;
	enum ft_timing timing;
	bool tagged;
};

/* Runs it for each size, timing and kind, and says which it has reached. */
void ft_for_each_variant(struct ft_pair pair,
			 void (*run)(struct ft_pair, struct ft_variant));

/* Everything but atomics, and queues of the default size. */
struct ft_config ft_rdm_config(void);
/* Connected, with that configuration. */
struct ft_pair ft_rdm_pair(void);

/* Its data are filled from its tag. */
struct ft_op *ft_send_variant(struct ft_ep *ep, struct ft_variant variant,
			      uint64_t tag);
/* Passes one message from a to b, checks it, and returns its receive. */
const struct ft_op *ft_pass(struct ft_pair pair, struct ft_variant variant);
void ft_check_passes(struct ft_pair pair, struct ft_variant variant);

#endif
