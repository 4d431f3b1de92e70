/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "addresses.h"
#include "compare.h"
#include "fabtest.h"
#include "world.h"

#define CALLS 40
#define PORTS 12
#define FIRST_PORT 5000

static struct fid_av *av;
/* By fi_addr_t. An address that is inserted twice must be removed twice. */
static struct {
	unsigned int port;
	int uses;
} table[PORTS];

static struct sockaddr_in address_of(unsigned int port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(port),
				     .sin_addr.s_addr =
					     htonl(INADDR_LOOPBACK) };
}

/* fi_av(3): a new address takes the first free index. */
static void inserted(unsigned int port, fi_addr_t addr)
{
	int index = PORTS;

	for (int i = PORTS - 1; i >= 0; i--)
		if (!table[i].uses)
			index = i;
	for (int i = 0; i < PORTS; i++)
		if (table[i].uses && table[i].port == port)
			index = i;
	table[index].port = port;
	table[index].uses++;
	require(ADDRESSES, F_SOURCE, addr, index);
}

static void insert(void)
{
	uint64_t flags = ft_one_in(2) ? FI_SYNC_ERR : 0;
	size_t count = 1 + ft_random_below(3);
	struct sockaddr_in addresses[3];
	int errors[3] = { -1, -1, -1 };
	fi_addr_t addrs[3];

	for (size_t i = 0; i < count; i++)
		addresses[i] = address_of(FIRST_PORT + ft_random_below(PORTS));
	require(ADDRESSES, F_RETURN,
		fi_av_insert(av, addresses, count, addrs, flags,
			     flags ? errors : NULL),
		count);
	for (size_t i = 0; i < count; i++) {
		inserted(ntohs(addresses[i].sin_port), addrs[i]);
		require(ADDRESSES, F_ERR, errors[i], flags ? 0 : -1);
	}
}

static void insert_by_name(void)
{
	unsigned int port = FIRST_PORT + ft_random_below(PORTS - 1);
	size_t count = 1 + ft_random_below(2);
	fi_addr_t addrs[2];
	char service[16];

	snprintf(service, sizeof(service), "%u", port);
	require(ADDRESSES, F_RETURN,
		count == 1 ? fi_av_insertsvc(av, "127.0.0.1", service, addrs, 0,
					     NULL) :
			     fi_av_insertsym(av, "127.0.0.1", 1, service, count,
					     addrs, 0, NULL),
		count);
	for (size_t i = 0; i < count; i++)
		inserted(port + i, addrs[i]);
}

static void look_up(fi_addr_t addr)
{
	struct sockaddr_in want = address_of(table[addr].port), got;
	size_t room =
		ft_one_in(2) ? sizeof(got) : 1 + ft_random_below(sizeof(got));
	size_t size = room;

	memset(&got, 0xff, sizeof(got));
	memset((char *)&want + room, 0xff, sizeof(want) - room);
	require(ADDRESSES, F_RETURN, fi_av_lookup(av, addr, &got, &size), 0);
	require(ADDRESSES, F_LEN, size, sizeof(got));
	require(ADDRESSES, F_BYTES, !memcmp(&got, &want, sizeof(got)), true);
}

static void print(void)
{
	const struct sockaddr_in address = address_of(ft_random_below(65536));
	char text[48] = "";
	size_t size = 1 + ft_random_below(sizeof(text));

	require(ADDRESSES, F_RETURN,
		fi_av_straddr(av, &address, text, &size) == text, true);
	compare(ADDRESSES, F_LEN, size);
	for (size_t i = 0; i < sizeof(text); i++)
		compare(ADDRESSES, F_BYTES, text[i]);
}

static void make_call(unsigned int choice, fi_addr_t addr)
{
	if (choice == 0) {
		insert();
	} else if (choice == 1) {
		insert_by_name();
	} else if (choice == 2 || !table[addr].uses) {
		print();
	} else if (choice == 3) {
		look_up(addr);
	} else {
		require(ADDRESSES, F_RETURN, fi_av_remove(av, &addr, 1, 0), 0);
		table[addr].uses--;
	}
}

void compare_address_calls(void)
{
	struct fi_av_attr attr = { .type = FI_AV_TABLE };

	memset(table, 0, sizeof(table));
	FT_OK(fi_av_open(world.eps[0]->node->domain, &attr, &av, NULL));
	for (int i = 0; i < CALLS; i++) {
		unsigned int choice = ft_random_below(10);

		compare_place("AV call %d, of kind %u", i, choice);
		make_call(choice, ft_random_below(PORTS));
	}
	FT_CLOSE(av);
}
