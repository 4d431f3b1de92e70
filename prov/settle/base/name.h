/* SPDX-License-Identifier: BSD-2-Clause */
/* A peer's listening address, in a form that can be compared. */
#ifndef SETTLE_BASE_NAME_H
#define SETTLE_BASE_NAME_H

#include "base/util.h"

#include <netinet/in.h>
#include <sys/socket.h>

union settle_sockaddr {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	/* AF_IB is the longest. */
	uint64_t room[6];
};

/* Zero for anything but an IPv4, IPv6 or InfiniBand socket address. */
size_t settle_sockaddr_size(const void *sockaddr);
bool settle_sockaddr_copy(union settle_sockaddr *to, const void *sockaddr);
void settle_sockaddr_set_port(union settle_sockaddr *sockaddr, uint16_t port);

struct settle_name {
	uint16_t family;
	uint16_t port;
	uint8_t host[16];
};

/* An address vector's names by index. A family of zero is an unused one. */
struct settle_names {
	struct settle_name *by_addr;
	uint64_t capacity;
};

#define SETTLE_NAME_TEXT 64

/* host:port, or "unknown". Returns `text`. */
const char *settle_name_text(const struct settle_name *name,
			     char text[SETTLE_NAME_TEXT]);

/* The reverse, though an InfiniBand address comes back as IPv6. */
bool settle_name_parse(struct settle_name *name, const char *text);
/* False for anything but an IPv4, IPv6 or InfiniBand socket address. */
bool settle_name_from(struct settle_name *name, const void *sockaddr);
void settle_name_to(const struct settle_name *name,
		    struct sockaddr_storage *sockaddr);
uint64_t settle_name_hash(const struct settle_name *name);
/* It has a port, and is no wildcard. */
bool settle_name_is_reachable(const struct settle_name *name);
/* By host and then port, as rxm orders them. */
int settle_name_compare(const struct settle_name *a,
			const struct settle_name *b);

static inline bool settle_name_equal(const struct settle_name *a,
				     const struct settle_name *b)
{
	return !memcmp(a, b, sizeof(*a));
}

#endif
