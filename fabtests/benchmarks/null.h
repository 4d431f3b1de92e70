/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A provider of connected endpoints that moves no data: each tagged operation
 * completes as it is posted. It lives in the test program and is not a plugin,
 * so libfabric can never select it. It takes no locks.
 */
#ifndef FT_NULL_H
#define FT_NULL_H

#include <stdbool.h>

#include <rdma/fi_domain.h>

struct ft_null_cq;

/* The layer is the hook in the directory that FI_PROVIDER_PATH names. */
struct fid_fabric *ft_null_fabric(bool with_layer);

/* The completion queue that was opened last. */
struct ft_null_cq *ft_null_newest_cq(void);

/*
 * From now on a receive that would complete here stays pending, and the
 * provider only stores its context at contexts[tag].
 */
void ft_null_hold_receives(struct ft_null_cq *cq, void **contexts);
void ft_null_complete_receive(struct ft_null_cq *cq, void *context);
void ft_null_fail_receive(struct ft_null_cq *cq, void *context, int err);

#endif
