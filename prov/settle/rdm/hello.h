/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What one endpoint with the layer adds to its request, accept or reject for
 * another, where stock does not look. It is in host byte order, so hosts that
 * differ in that do not recognise each other.
 */
#ifndef SETTLE_RDM_HELLO_H
#define SETTLE_RDM_HELLO_H

#include "base/name.h"
#include "base/process.h"

#define SETTLE_HELLO_MAGIC 0x5e77
/* An answer has the lower of the two. Later versions keep this layout. */
#define SETTLE_SESSION_VERSION 1

enum {
	/* It is no echo of the request. */
	SETTLE_HELLO_ANSWER = 1 << 0,
	SETTLE_HELLO_RESUMES = 1 << 1,
	/* Its sender accepted the session's first connection. */
	SETTLE_HELLO_ACCEPTOR = 1 << 2,
	/* In a reject: there is no such session. */
	SETTLE_HELLO_UNKNOWN = 1 << 3,
	/* In a reject: the endpoint is closing. */
	SETTLE_HELLO_GOODBYE = 1 << 4,
	/* In ofi_rxm's protocol: its sender takes wide packets. */
	SETTLE_HELLO_WIDE = 1 << 5,
};

struct settle_hello {
	uint16_t magic;
	uint8_t version;
	uint8_t flags;
	/* It rises with each hello of that endpoint, which exposes stale ones.
	 */
	uint32_t serial;
	/* Random, from when the endpoint opened. */
	uint64_t identity;
	uint32_t session;
	/* How much of the session has arrived, in its protocol's units. */
	uint32_t received;
};

/* With a goodbye: the peer whose crash its sender has just seen. */
struct settle_crash {
	struct settle_process process;
	struct settle_name name;
	/* Nonzero if its host fell silent. */
	uint32_t silent;
};

_Static_assert(sizeof(struct settle_hello) == 24 &&
		       sizeof(struct settle_crash) == 96 &&
		       sizeof(struct settle_process) == 72,
	       "layouts on the wire");

static inline bool settle_hello_is_valid(const struct settle_hello *hello)
{
	return hello->magic == SETTLE_HELLO_MAGIC && hello->version;
}

/* For counts that wrap. */
static inline bool settle_is_after(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) > 0;
}

#endif
