/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Before libfabric 1.18, tcp keeps a read whose answer has begun to arrive on
 * two lists. A shutdown or close then reports it twice and frees it twice,
 * which crashes rxm or corrupts later transfers. The end of the stream, though,
 * it handles well.
 */
#ifndef SETTLE_COMPAT_HALF_READ_H
#define SETTLE_COMPAT_HALF_READ_H

#include <rdma/fi_endpoint.h>

/*
 * Shuts down the socket of a tcp endpoint that is about to stop, and lets tcp
 * find that out. It takes no entry from the queue.
 */
void settle_end_half_read(struct fid_ep *ep, struct fid_cq *cq);

#endif
