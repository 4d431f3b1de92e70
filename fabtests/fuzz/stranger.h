/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The peer that a fuzzer plays: bare connected endpoints of the scripted
 * provider, behind the address of the model's last slot.
 */
#ifndef STRANGER_H
#define STRANGER_H

#include "rxm/wire.h"
#include "../unit/model/rdm.h"

#define STRANGER (ACTORS - 1)
#define STRANGER_LINKS 3
#define STRANGER_RECEIVES 8
#define STRANGER_MEMORY 8192

struct packet {
	struct settle_header header;
	union {
		struct settle_remote_iov remote;
		struct settle_atomic_request request;
		struct settle_atomic_reply reply;
		/* More than any receive takes. */
		char bytes[EAGER_LIMIT + 8];
	};
};

struct link {
	/* NULL while it is closed. */
	struct fid_ep *ep;
	/* The victim's number for it. */
	uint32_t conn_id;
	/* In a session, the number of our last packet. */
	uint32_t sent;
	struct packet receives[STRANGER_RECEIVES];
};

struct stranger {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_cq *cq;
	struct fid_eq *eq;
	struct fid_pep *listener;
	struct fid_mr *mr;
	struct link links[STRANGER_LINKS];
	/* The victim's request that has no answer yet. */
	struct fi_info *request;
	uint32_t request_id;
	/* The victim's last packet of each type. */
	struct packet heard[SETTLE_PACKET_GOODBYE + 1];
	/* Of the victim's last packet, and the last hello of each. */
	uint32_t last_number;
	struct settle_hello hello;
	struct settle_hello victims_hello;
	char memory[STRANGER_MEMORY];
};

extern struct stranger stranger;

void stranger_open(void);
void stranger_close(void);
void stranger_listen(bool listens);
/* Takes in events and packets. False if there were none. */
bool stranger_poll(void);

/* What a well-behaved peer would say. */
struct settle_connect_data stranger_connect_data(void);
/* The next of its hellos, for a new session or with those flags the last. */
struct settle_hello stranger_hello(uint8_t flags);
/* These two close what the link was before. */
void stranger_connect(struct link *link, const void *data, size_t size);
void stranger_accept(struct link *link, const void *data, size_t size);
void stranger_reject(const void *data, size_t size);
void stranger_hang_up(struct link *link);

/* All of its memory, as a rendezvous packet would name it. */
struct fi_rma_iov stranger_region(void);

#endif
