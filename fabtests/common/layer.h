/* SPDX-License-Identifier: BSD-2-Clause */
/* Selecting the layer or stock libfabric, and asking the layer things. */
#ifndef FT_LAYER_H
#define FT_LAYER_H

#include <rdma/fi_ext_settle.h>

#include "endpoint.h"

/* A grace period for CANCEL_GRACE that tests can afford to wait for. */
#define FT_GRACE "200ms"
#define FT_GRACE_MS 200
/* Long enough for a disconnect to show, had one been made. */
#define FT_PAST_GRACE_MS (3 * FT_GRACE_MS)

/*
 * These three come before anything is opened: in main, a fresh case or a peer.
 * The first sets FI_OFI_SETTLE_name.
 */
void ft_setting(const char *name, const char *value);
void ft_use_stock(void);
void ft_use_name_under_other_hook(void);

bool ft_stock_has_plain_tcp(void);
/* Skips a case that would call ft_use_stock() where stock has no such endpoint.
 */
void ft_need_stock(void);

/* The core provider's name with this after it, until the next call. */
const char *ft_core_with(const char *suffix);
/* Ask this before a skip, so that a fault of the layer cannot cause one. */
bool ft_stock_offers(const struct ft_config *config);

bool ft_is_layered(const struct ft_ep *ep);
/* Whether the test and its peers will have sessions. */
bool ft_resumes(void);
struct fi_settle_ops *ft_settle_ops(const struct ft_ep *ep);
struct fi_settle_status ft_get_status(const struct ft_ep *ep);
/* This also brings the layer's timers up to date. */
struct fi_settle_counts ft_get_counts(const struct ft_ep *ep);
/* From ep->dest. */
void ft_disconnect(const struct ft_ep *ep);

#endif
