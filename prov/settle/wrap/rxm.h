/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ofi_rxm stays beneath the layer in a domain with FI_HMEM or its passthru
 * protocol. These keep it from crashing or miscounting there, and do nothing
 * over another provider.
 */
#ifndef SETTLE_WRAP_RXM_H
#define SETTLE_WRAP_RXM_H

#include "wrap/wrap.h"

/*
 * It crashes if a queue or counter is read between an endpoint's bind and its
 * enable, and we read them unasked. So it hears of both at the enable.
 */
bool settle_rxm_holds_binds(const struct settle_wrap_ep *wrap);
int settle_rxm_pass_binds(struct settle_wrap_ep *wrap);

/* It crashes in the close of an endpoint without one. NULL if there is one. */
int settle_rxm_lend_av(struct settle_wrap_ep *wrap, struct fid_av **av);
/* It crashes in a wait once one of the endpoints has closed. */
void settle_rxm_closed(struct settle_wrap_ep *wrap);

bool settle_rxm_can_cancel(const struct settle_op *op);
bool settle_rxm_can_describe_errors(struct settle_cq *cq);
/* Whether the error's counter is still to be raised. */
bool settle_rxm_miscounted(const struct settle_op *op,
			   const struct settle_err_entry *result);

#endif
