/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Everything that the provider takes from outside libfabric's public API, and
 * the differences between libfabric's versions. Read from the source of 1.17,
 * 1.22 and 2.6.
 *
 * Behaviour that we rely on, beside the constants below:
 *
 * - A hook's fabric call gets the fabric to wrap in attr->fabric, and that
 *   fabric's struct fi_provider as its context. It is called for every layer,
 *   lowest first, in the thread that called fi_fabric.
 * - rxm opens its core fabric with its caller's context, and keeps the pointer
 *   in its own fabric object (settle_compat_find_core).
 * - rxm's wait descriptors are epoll sets, and it ignores their event data.
 * - rxm adds its core queues to those sets only if the core completion queue's
 *   attributes still say FI_WAIT_FD after the open. It never removes them, so
 *   waiting crashes once an endpoint has closed. The tap adds them instead.
 * - rxm calls its core provider under its endpoint's lock, reads the core event
 *   queue every 10 ms of progress, and closes a connection on FI_SHUTDOWN. It
 *   then reads the core completion queue dry. It retries deferred work after an
 *   empty read.
 * - It ignores an event's length, and its thread peeks with fi_eq_sread. It
 *   stops that thread, then closes its listener, then the event queue.
 * - It posts a receive again after a success, and frees it after an error.
 * - It sends one segmented message at a time on a connection, and accepts an
 *   empty last segment.
 * - It asks for all the reads of a rendezvous in one call, with the request's
 *   addresses and keys, and waits for one completion for each region.
 * - A prov_errno of -FI_ECANCELED marks a receive that it withdrew itself.
 * - Each of its receives has its packet at a fixed offset from its context,
 *   and a rendezvous's reads and acknowledgement use that same context.
 * - It copies a received packet's flags into the completion. On verbs, its own
 *   packets never carry remote CQ data.
 * - Over tcp it ignores a credit packet, if built without assertions. Before
 *   1.22 it can match a packet that is still arriving
 *   (settle_compat_rxm_holding).
 * - It registers the buffer of a rendezvous send during the post, for
 *   FI_REMOTE_READ alone, with fi_mr_reg or in later versions fi_mr_regattr.
 *   Only its passthru protocol, where the tap is off, passes the application's
 *   registrations down by fi_mr_reg.
 * - It crashes if a queue is read between an endpoint's bind and its enable.
 * - A tcp endpoint is one socket, and a read of no entries makes progress on it
 *   (compat/half_read.h).
 * - tcp reports a remote write that was cut short as an error with no context.
 * - A core provider reads its own event queue only with flags.
 * - The verbs registration cache drops the regions that a new one overlaps.
 * - rxm's wire format, below. It is versioned in the connect data.
 */
#ifndef SETTLE_COMPAT_COMPAT_H
#define SETTLE_COMPAT_COMPAT_H

#include "compat/quirks.h"

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>

/* fi_getinfo flag: do not filter the answer by FI_PROVIDER. */
#define SETTLE_GETINFO_INTERNAL (1ULL << 58)
/* fi_getinfo flags that mark a query by another provider. */
#define SETTLE_GETINFO_PRIVATE (0xfULL << 58)

/* fi_mr_reg flag: bypass the registration cache, so that a close revokes. */
#define SETTLE_MR_NOCACHE (1ULL << 60)

/* prov_errno of verbs: of a transfer (two), and of a refused connection. */
#define SETTLE_VERBS_FAILED_AT_PEER 11
#define SETTLE_VERBS_RETRY_EXCEEDED 12
#define SETTLE_VERBS_REJECTED_BY_PEER 28

/*
 * tcp 1.17's fi_trywait returns this once after it has lost a connection with
 * a send blocked: it tries to update a socket that it no longer watches.
 */
#define SETTLE_TCP_SOCKET_GONE (-FI_ENOENT)

/* Public in some versions only. */
#define SETTLE_BUFFERED_RECV (1ULL << 51)
#define SETTLE_PEER_OBJECT (1ULL << 43)
#define SETTLE_MR_DMABUF (1ULL << 40)

/* struct fi_cq_err_entry as of API 1.20, with room to grow. */
struct settle_err_entry {
	struct fi_cq_tagged_entry entry;
	size_t olen;
	int err;
	int prov_errno;
	void *err_data;
	size_t err_data_size;
	fi_addr_t src_addr;
	uint64_t reserved[8];
};

/* The inline fi_cq_readerr of newer headers writes past an older struct. */
static inline ssize_t settle_compat_readerr(struct fid_cq *cq,
					    struct settle_err_entry *error)
{
	return cq->ops->readerr(cq, (struct fi_cq_err_entry *)error, 0);
}

/* How much of an error entry an application of that API version has. */
size_t settle_compat_err_size(uint32_t api_version);

/* The running library's newest fi_getinfo: older ones drop newer hints. */
int settle_compat_getinfo(uint32_t version, const char *node,
			  const char *service, uint64_t flags,
			  const struct fi_info *hints, struct fi_info **info);

/* The fabric beneath one of rxm's that was opened with a unique context. */
struct fid_fabric *settle_compat_find_core(struct fid_fabric *rxm,
					   const void *context);

/* What one of rxm's receive buffers has taken for a packet still arriving. */
enum settle_rxm_holding {
	SETTLE_RXM_HOLDS_UNKNOWN,
	SETTLE_RXM_HOLDS_NOTHING,
	/* Memory for an unexpected message. */
	SETTLE_RXM_HOLDS_COPY,
	/* One of the application's receives. */
	SETTLE_RXM_HOLDS_RECEIVE,
};

enum settle_rxm_holding
settle_compat_rxm_holding(const struct settle_quirks *quirks,
			  const void *context, size_t packet_offset);

enum {
	SETTLE_RXM_CM_VERSION = 1,
	SETTLE_RXM_OP_VERSION = 3,
	SETTLE_RXM_CTRL_VERSION = 4,
	SETTLE_RXM_HEADER_VERSION = 2,
	SETTLE_RXM_IOV_LIMIT = 4,
	/* The second byte of a reject's data: a simultaneous connect. */
	SETTLE_RXM_REJECT_ALREADY = 2,
	/* The low bits of a segment's ctrl_data. */
	SETTLE_RXM_SEGMENT_MASK = 3,
	SETTLE_RXM_SEGMENT_FIRST = 1,
	SETTLE_RXM_SEGMENT_LAST = 3,
};

/* An id holds the sender's process id above its number for the connection. */
struct settle_rxm_connect {
	uint8_t version;
	uint8_t endianness;
	uint8_t ctrl_version;
	uint8_t op_version;
	uint16_t port;
	uint16_t unused;
	uint32_t eager_limit;
	uint32_t rx_size;
	uint64_t id;
};

struct settle_rxm_accept {
	uint64_t id;
	uint64_t unused;
};

enum settle_rxm_type {
	SETTLE_RXM_EAGER,
	SETTLE_RXM_SEGMENT,
	SETTLE_RXM_REQUEST,
	SETTLE_RXM_READ_DONE,
	SETTLE_RXM_ATOMIC,
	SETTLE_RXM_ATOMIC_REPLY,
	SETTLE_RXM_CREDIT,
};

struct settle_rxm_header {
	uint8_t ctrl_version;
	uint8_t type;
	uint16_t segment_size;
	uint32_t segment_number;
	/* The receiver's number for the connection. */
	uint64_t conn_id;
	uint64_t msg_id;
	uint64_t ctrl_data;

	uint8_t header_version;
	uint8_t rx_index;
	uint8_t op;
	uint8_t op_data;
	uint32_t flags;
	uint64_t size;
	uint64_t data;
	uint64_t tag;
};

struct settle_rxm_packet {
	struct settle_rxm_header header;
	union {
		/* Where the receiver of a rendezvous request should read. */
		struct {
			struct settle_rxm_region {
				uint64_t addr;
				uint64_t len;
				uint64_t key;
			} regions[SETTLE_RXM_IOV_LIMIT];
			uint8_t count;
		} request;
		/* In network byte order. */
		struct {
			uint32_t status;
			uint32_t result_len;
		} atomic_reply;
	};
};

/*
 * Packet flags that rxm never sets and no receive completes with. The tap puts
 * them on a message that will never be whole, and the engine takes them off.
 */
#define SETTLE_MESSAGE_LOST (1U << 30)
#define SETTLE_MESSAGE_HOST_SILENT (1U << 31)

static inline bool
settle_rxm_connect_known(const struct settle_rxm_connect *data)
{
	return data->version == SETTLE_RXM_CM_VERSION &&
	       data->ctrl_version == SETTLE_RXM_CTRL_VERSION &&
	       data->op_version == SETTLE_RXM_OP_VERSION;
}

/* Over tcp, rxm does nothing with it. */
static inline struct settle_rxm_header settle_rxm_empty_credit(void)
{
	return (struct settle_rxm_header){
		.ctrl_version = SETTLE_RXM_CTRL_VERSION,
		.type = SETTLE_RXM_CREDIT,
		.header_version = SETTLE_RXM_HEADER_VERSION,
	};
}

/* The rest are replies, later segments and credits. */
static inline bool
settle_rxm_starts_operation(const struct settle_rxm_header *header)
{
	if (header->type == SETTLE_RXM_SEGMENT)
		return (header->ctrl_data & SETTLE_RXM_SEGMENT_MASK) ==
		       SETTLE_RXM_SEGMENT_FIRST;
	return header->type == SETTLE_RXM_EAGER ||
	       header->type == SETTLE_RXM_REQUEST ||
	       header->type == SETTLE_RXM_ATOMIC;
}

#endif
