/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/name.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdio.h>

static const struct layout {
	uint16_t family;
	uint8_t port_offset;
	uint8_t host_offset;
	uint8_t host_size;
	uint8_t size;
} layouts[] = {
	{ AF_INET, offsetof(struct sockaddr_in, sin_port),
	  offsetof(struct sockaddr_in, sin_addr), 4,
	  sizeof(struct sockaddr_in) },
	{ AF_INET6, offsetof(struct sockaddr_in6, sin6_port),
	  offsetof(struct sockaddr_in6, sin6_addr), 16,
	  sizeof(struct sockaddr_in6) },
	/* The port is the end of the service id, which follows the GID. */
	{ AF_IB, 30, 8, 16, 48 },
};

static const struct layout *layout_of(uint16_t family)
{
	for (size_t i = 0; i < settle_count_of(layouts); i++) {
		if (layouts[i].family == family)
			return &layouts[i];
	}
	return NULL;
}

size_t settle_sockaddr_size(const void *sockaddr)
{
	const struct layout *layout;
	uint16_t family = 0;

	if (sockaddr)
		memcpy(&family, sockaddr, sizeof(family));
	layout = layout_of(family);
	return layout ? layout->size : 0;
}

bool settle_sockaddr_copy(union settle_sockaddr *to, const void *sockaddr)
{
	size_t size = settle_sockaddr_size(sockaddr);

	memset(to, 0, sizeof(*to));
	if (size)
		memcpy(to, sockaddr, size);
	return size;
}

void settle_sockaddr_set_port(union settle_sockaddr *sockaddr, uint16_t port)
{
	const struct layout *layout = layout_of(sockaddr->any.sa_family);

	port = htons(port);
	if (layout)
		memcpy((char *)sockaddr + layout->port_offset, &port,
		       sizeof(port));
}

bool settle_name_from(struct settle_name *name, const void *sockaddr)
{
	const struct layout *layout;
	const char *bytes = sockaddr;

	memset(name, 0, sizeof(*name));
	if (!sockaddr)
		return false;
	memcpy(&name->family, bytes, sizeof(name->family));
	layout = layout_of(name->family);
	if (!layout)
		return false;
	memcpy(&name->port, bytes + layout->port_offset, sizeof(name->port));
	name->port = ntohs(name->port);
	memcpy(name->host, bytes + layout->host_offset, layout->host_size);
	return true;
}

void settle_name_to(const struct settle_name *name,
		    struct sockaddr_storage *sockaddr)
{
	const struct layout *layout = layout_of(name->family);
	uint16_t port = htons(name->port);
	char *bytes = memset(sockaddr, 0, sizeof(*sockaddr));

	if (!layout)
		return;
	sockaddr->ss_family = name->family;
	memcpy(bytes + layout->port_offset, &port, sizeof(port));
	memcpy(bytes + layout->host_offset, name->host, layout->host_size);
}

uint64_t settle_name_hash(const struct settle_name *name)
{
	uint64_t halves[2];

	memcpy(halves, name->host, sizeof(halves));
	return (halves[0] * 31 + halves[1]) * 65537 + name->port;
}

bool settle_name_is_reachable(const struct settle_name *name)
{
	static const uint8_t wildcard[sizeof(name->host)];

	return name->port &&
	       memcmp(name->host, wildcard, sizeof(wildcard)) != 0;
}

int settle_name_compare(const struct settle_name *a,
			const struct settle_name *b)
{
	int order = memcmp(a->host, b->host, sizeof(a->host));

	return order ? order : a->port - b->port;
}

const char *settle_name_text(const struct settle_name *name,
			     char text[SETTLE_NAME_TEXT])
{
	bool is_ipv4 = name->family == AF_INET;
	char host[INET6_ADDRSTRLEN];

	if (layout_of(name->family) &&
	    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, name->host, host,
		      sizeof(host)))
		snprintf(text, SETTLE_NAME_TEXT, is_ipv4 ? "%s:%u" : "[%s]:%u",
			 host, name->port);
	else
		snprintf(text, SETTLE_NAME_TEXT, "unknown");
	return text;
}

bool settle_name_parse(struct settle_name *name, const char *text)
{
	const char *colon = strrchr(text, ':');
	size_t brackets = *text == '[' && colon && colon[-1] == ']';
	size_t length =
		colon ? (size_t)(colon - text) - 2 * brackets : SIZE_MAX;
	char host[INET6_ADDRSTRLEN] = "", *end;
	unsigned long port;

	*name = (struct settle_name){ .family = brackets ? AF_INET6 : AF_INET };
	if (length >= sizeof(host) || colon[1] < '0' || colon[1] > '9')
		return false;
	memcpy(host, text + brackets, length);
	port = strtoul(colon + 1, &end, 10);
	name->port = (uint16_t)port;
	return !*end && port <= UINT16_MAX &&
	       inet_pton(name->family, host, name->host) == 1;
}
