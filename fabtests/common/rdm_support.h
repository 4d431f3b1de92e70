/* SPDX-License-Identifier: BSD-2-Clause */
/* What the tests of the RDM endpoint share. */
#ifndef FT_RDM_COMMON_H
#define FT_RDM_COMMON_H

#include "stuck.h"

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

/* More than a pair of sockets holds. On verbs no size stalls. */
size_t ft_stalling_size(void);
struct ft_config ft_rdm_config(void);
/* Connected, with that configuration. */
struct ft_pair ft_rdm_pair(void);
/* The core provider's name with this after it, until the next call. */
const char *ft_core_with(const char *suffix);
/* These two come before anything is opened, in a fresh case or a peer. */
void ft_use_stock(void);
void ft_use_name_under_other_hook(void);
bool ft_is_layered(const struct ft_ep *ep);

/* A send whose data are filled from its tag. */
struct ft_op *ft_send_filled(struct ft_ep *ep, bool tagged, size_t size,
			     uint64_t tag);
/* Returns once all that a has sent is at b. A null end is in another process.
 */
void ft_flush(struct ft_ep *a, struct ft_ep *b);
/* Passes one message from a to b, checks it, and returns its receive. */
const struct ft_op *ft_pass(struct ft_pair pair, struct ft_variant variant);
void ft_check_passes(struct ft_pair pair, struct ft_variant variant);
bool ft_is_zero(const char *data, size_t size);

#endif
