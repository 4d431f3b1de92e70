/* SPDX-License-Identifier: BSD-2-Clause */
/* Extensions of the ofi_settle provider: see fi_settle_ops(3). */
#ifndef FI_EXT_SETTLE_H
#define FI_EXT_SETTLE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

#include <rdma/fabric.h>
#include <rdma/fi_endpoint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * For fi_open_ops on an endpoint; it fails if the layer is not there.
 *
 * Structs only ever grow at the end, and start with their size. Set it to the
 * sizeof before a call; afterwards it says how much the layer filled in.
 */
#define FI_SETTLE_OPS "ofi_settle_ops"

/* Closing the endpoint completes every operation. */
#define FI_SETTLE_CLOSE (1ULL << 0)
/* A peer's death fails the operations that depend on it. */
#define FI_SETTLE_PEER_LOSS (1ULL << 1)
/* fi_cancel ends sends and RMA too. */
#define FI_SETTLE_CANCEL (1ULL << 2)
/* A quiet peer with operations pending is probed. */
#define FI_SETTLE_KEEPALIVE (1ULL << 3)
/* Sends and RMA have a deadline. */
#define FI_SETTLE_DEADLINE (1ULL << 4)
/* A broken connection to a peer with the layer is resumed. */
#define FI_SETTLE_RESUME (1ULL << 5)

/* A prov_errno: the cancelled or overdue message will never be received. */
#define FI_SETTLE_NOT_DELIVERED 0x5e770001

struct fi_settle_status {
	size_t size;
	/* The FI_SETTLE_* promises that are in force. */
	uint64_t promises;
	uint64_t deadline_ms;
	/* Connections that broke and could be resumed, and those that were. */
	uint64_t breaks;
	uint64_t resumes;
};

struct fi_settle_lost_peer {
	size_t size;
	/* FI_ADDR_NOTAVAIL if the peer is not in the address vector. */
	fi_addr_t addr;
	/* FI_ECONNRESET or FI_EHOSTUNREACH. */
	int err;
	/* Its listening address. */
	struct sockaddr_storage name;
	/* What a peer with the layer said of itself; otherwise 0, -1 and "". */
	uint32_t pid;
	int32_t rank;
	char host[64];
	/* Nonzero if it said goodbye: it closed, exited or disconnected. */
	int orderly;
};

/* Since the endpoint was opened. posted is the sum of the next four. */
struct fi_settle_counts {
	size_t size;
	uint64_t posted;
	uint64_t completed;
	uint64_t failed;
	uint64_t canceled;
	uint64_t pending;
	uint64_t peers_lost;
	/* Of the oldest pending operation; coarse. */
	uint64_t oldest_age_ms;
};

/* Each returns 0 or a negative fabric error. Test newer ones by FI_CHECK_OP. */
struct fi_settle_ops {
	size_t size;
	int (*status)(struct fid_ep *ep, struct fi_settle_status *status);
	/*
	 * Cuts the connection: its operations fail, the next post reconnects.
	 */
	int (*disconnect)(struct fid_ep *ep, fi_addr_t peer);
	/* As fi_cancel of every pending operation. */
	int (*cancel_all)(struct fid_ep *ep);
	/* For this endpoint's sends and RMA; 0 means none. */
	int (*set_deadline)(struct fid_ep *ep, uint64_t milliseconds);
	/* The oldest loss not read yet, or -FI_EAGAIN. */
	int (*read_lost_peer)(struct fid_ep *ep,
			      struct fi_settle_lost_peer *lost);
	int (*counts)(struct fid_ep *ep, struct fi_settle_counts *counts);
};

#ifdef __cplusplus
}
#endif

#endif
