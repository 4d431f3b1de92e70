/* SPDX-License-Identifier: BSD-2-Clause */
/* Opening and enabling wrapped endpoints and shared receive contexts. */
#ifndef SETTLE_WRAP_EP_H
#define SETTLE_WRAP_EP_H

#include <rdma/fi_endpoint.h>

int settle_wrap_ep_open(struct fid_domain *domain, struct fi_info *info,
			struct fid_ep **fid, void *context);
int settle_wrap_srx_open(struct fid_domain *domain, struct fi_rx_attr *attr,
			 struct fid_ep **fid, void *context);

#endif
