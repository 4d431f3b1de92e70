/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A provider of connected endpoints in which nothing happens until the test
 * says so. Two plugins put it in the place of tcp and of verbs, so the real
 * layer runs over it; or a test opens it with sp_null_fabric(). It takes no
 * locks.
 */
#ifndef SP_PROVIDER_H
#define SP_PROVIDER_H

#include <netinet/in.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "base/list.h"
#include "check.h"

#define SP_IOV_LIMIT 4
#define SP_CM_DATA 192

/* The codes of verbs' work completions. */
enum {
	SP_FLUSHED = 5,
	SP_ACCESS_ERROR = 10,
	SP_RETRY_EXCEEDED = 12
};

/* And of its connection events. */
enum {
	SP_NO_LISTENER = 8,
	SP_REJECTED = 28
};

enum sp_call {
	SP_OPEN,
	SP_BIND,
	SP_CONTROL,
	SP_CLOSE,
	SP_POST,
	SP_CANCEL,
	SP_CONNECT,
	SP_SHUTDOWN,
	SP_READ_CQ,
	SP_READ_EQ,
	SP_REGISTER,
	SP_CALLS
};

/* Lets `skip` attempts pass, then fails `count` of them. */
struct sp_fault {
	unsigned int skip;
	unsigned int count;
	unsigned int hits;
};

enum sp_closing {
	SP_CLOSE_FLUSHES,
	SP_CLOSE_FORGETS,
	/* The oldest send succeeds during the close. */
	SP_CLOSE_SUCCEEDS,
	/* The endpoint's unread entries vanish, as with mlx5. */
	SP_CLOSE_PURGES,
	SP_CLOSINGS
};

struct sp_ep;

struct sp_script {
	struct sp_fault fault;
	/* The calls that the fault applies to, a bit each, and their result. */
	unsigned int failing_calls;
	int failure;
	/* Those that it has struck, in this run. */
	unsigned int failed_calls;
	/*
	 * As a null provider it keeps no work and moves no data: a post just
	 * completes. So it allocates nothing, however many are pending, and
	 * writes to no memory but its queue.
	 */
	bool null;
	/* With that, a receive only leaves its context at held[tag]. */
	void **held;
	/* Even a post that then fails. */
	bool completes_in_post;
	enum sp_closing closing;
	/* verbs only: a stopped queue pair keeps its work. */
	bool never_flushes;
	/* Otherwise it flushes only when the script says so. */
	bool flushes_when_polled;
	/* Whom the next event queue belongs to: see sp_queue. */
	char process;
	/* Zero is no limit. An overrun stops all endpoints of that queue. */
	size_t cq_slots;
	size_t send_slots;
	/* So many rejected requests are back in their queue at once. */
	unsigned int retries;
	/* A new endpoint lies where a closed one did. */
	bool reuses_addresses;
	unsigned int addresses_reused;
	/* Events that stayed queued when their endpoint was closed. */
	unsigned int stale_events;
	/* Closes that met such an event, whose pointer verbs would follow. */
	unsigned int stale_followed;
	/* An endpoint's close is the last moment for its shutdown event. */
	bool shutdown_at_close;
	/* Zeros that follow the data of each connect and accept. */
	size_t more_cm_data;
	/* A request ends where stock's does, so no session is agreed. */
	bool hides_hellos;
	/* The err_data of each error completion, or NULL. */
	const char *error_text;
	/* Hears of each entry written for an operation. */
	void (*completed)(const void *buf, int err);
	/* Hears of memory that RMA has copied from. */
	void (*fetched)(const void *buf);
};

extern struct sp_script sp_script;

struct sp_entry {
	struct fi_cq_tagged_entry entry;
	int err;
	int prov_errno;
	const struct sp_ep *ep;
};

/* A completion queue or an event queue. */
struct sp_queue {
	union {
		struct fid_cq cq;
		struct fid_eq eq;
	};
	struct settle_list events;
	/* A ring of completions. Its size is a power of two. */
	struct sp_entry *ring;
	size_t ring_size;
	size_t head;
	size_t count;
	size_t entry_size;
	int fd;
	bool signaled;
	/* Mixed into the process id in the connection data. */
	char process;
	bool overrun;
	char error_data[SP_CM_DATA];
};

struct sp_event {
	struct settle_list link;
	uint32_t type;
	int err;
	int prov_errno;
	struct fid *fid;
	struct fi_info *info;
	size_t size;
	char data[SP_CM_DATA];
};

struct sp_cntr {
	struct fid_cntr fid;
	uint64_t successes;
	uint64_t errors;
};

/* A posted operation. */
struct sp_work {
	struct settle_list link;
	struct iovec iov[SP_IOV_LIMIT];
	size_t iov_count;
	void *context;
	/* Those of its completion. */
	uint64_t flags;
	uint64_t tag;
	uint64_t addr;
	uint64_t key;
	/* An inject, which has no completion. */
	bool hidden;
	/* The peer has it, and has yet to acknowledge it. */
	bool delivered;
	char copy[];
};

/* An endpoint, a shared receive context or a listener. */
struct sp_ep {
	union {
		struct fid_ep fid;
		struct fid_pep listener;
	};
	struct settle_list link;
	struct sp_domain *domain;
	bool verbs;
	struct sp_queue *tx_cq, *rx_cq, *eq;
	struct sp_cntr *cntr;
	struct sp_ep *srx;
	struct settle_list sends, receives;
	size_t send_count;
	/* Events that are still on their way here. */
	struct settle_list inbox;
	struct sp_ep *peer;
	struct sockaddr_in name, peer_name;
	/* Of an endpoint that was opened to accept, or that is connecting. */
	struct sp_request *request;
	struct fi_info *info;
	bool listening;
	bool linked;
	/* It touches no buffer any more. */
	bool stopped;
	bool heard_shutdown;
	/* Its host is cut off: nothing reaches it, or leaves it. */
	bool isolated;
};

struct sp_domain {
	struct fid_domain fid;
	bool verbs;
};

/* Endpoints, shared contexts and listeners, oldest first. */
extern struct settle_list sp_endpoints;
/* How many objects are open. */
extern size_t sp_objects;

/* fabric.c */
struct fi_provider *sp_provider(bool verbs);
bool sp_fault_strikes(struct sp_fault *fault);

/* null.c */
/* Sets sp_script.null. The layer is the hook in FI_PROVIDER_PATH. */
struct fid_fabric *sp_null_fabric(bool with_layer);
/* Ends a receive whose context is in sp_script.held. */
void sp_end_held(struct sp_queue *cq, void *context, int err);

/* queues.c */
void sp_cq_write(struct sp_queue *cq, const struct sp_entry *entry);

/* endpoint.c */
struct sp_ep *sp_newest(void);
struct sp_work *sp_nth(struct settle_list *works, size_t n);
/* Ends the work. A shared context's is given with the endpoint that took it. */
void sp_complete(struct sp_ep *ep, struct sp_work *work, int err,
		 int prov_errno, size_t len);
void sp_drop(struct sp_ep *ep, struct sp_work *work);
void sp_stop(struct sp_ep *ep);
/* False if there was nothing to flush, or the device will not. */
bool sp_flush_one(struct sp_ep *ep);
/* Whether posted work may still read or write that memory. */
bool sp_touches(const void *buf, size_t len);

/* regions.c */
/* Whether a key that was made for a rendezvous still opens that memory. */
bool sp_exposes(const void *buf, size_t len);
/* Closes the regions that were leaked, and returns their number. */
size_t sp_close_regions(void);

/* connect.c */
struct sp_event *sp_send_event(struct sp_ep *to, uint32_t type,
			       const void *data, size_t size);
/* What the kernel's keepalive does for tcp, which has no socket here. */
void sp_time_out(void);
void sp_hear_shutdown(struct sp_ep *ep);

/* wire.c */
enum sp_move {
	SP_MOVE_EVENT,
	SP_MOVE_DATA,
	SP_MOVE_ACK,
	SP_MOVES
};

/* These return false if nothing could move. */
bool sp_move(struct sp_ep *ep, enum sp_move move);
bool sp_move_all(void);

enum sp_break {
	/* Both ends hear of it. */
	SP_BREAK_RESET,
	/* The other end finds out when it transmits, or is asked to resume. */
	SP_BREAK_ONE_SIDED,
	/* The same, and tcp first completes the sends that its socket holds. */
	SP_BREAK_IN_SOCKET,
	SP_BREAKS
};

/* False if it has no connection. */
bool sp_break(struct sp_ep *ep, enum sp_break how);

#endif
