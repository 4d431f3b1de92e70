/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A socket that plays a peer in the protocol of tcp's own RDM endpoint. Its
 * layouts are written out here, apart from the layer's, so that they check
 * them.
 */
#ifndef FT_RAW_SOCKET_H
#define FT_RAW_SOCKET_H

#include "fabtest.h"

enum {
	FT_WIRE_REQUEST = 0,
	FT_WIRE_ACCEPT = 1,
	FT_WIRE_REJECT = 6,
};

/* Its size, port and pid are big-endian. */
struct ft_greeting {
	uint8_t version;
	uint8_t type;
	uint16_t size;
	uint8_t unused[20];
	uint64_t one;
	uint8_t rdm_version;
	uint8_t features;
	uint16_t port;
	uint32_t pid;
};

enum {
	FT_WIRE_MSG,
	FT_WIRE_TAGGED,
	FT_WIRE_READ,
	FT_WIRE_READ_REPLY,
	FT_WIRE_WRITE,
	FT_WIRE_RTS,
	FT_WIRE_CTS,
	FT_WIRE_DATA,
	/* The rest are for sessions. */
	FT_WIRE_INTRODUCTION = 9,
	FT_WIRE_TYPES = 16
};

/* Flags, and the index that makes a message an ack. */
#define FT_WIRE_CQ_DATA 1
#define FT_WIRE_WANTS_ACK 4
#define FT_WIRE_COMMIT 8
#define FT_WIRE_ACK 2

struct ft_frame {
	uint8_t version;
	uint8_t type;
	uint16_t flags;
	uint8_t index;
	uint8_t regions;
	uint8_t header_size;
	uint8_t number;
	uint64_t size;
	uint64_t words[13];
};

struct ft_raw_socket {
	int fd;
	/* The endpoint's `dest` is this listener, which accepts nobody. */
	int listener;
	struct ft_greeting request;
	struct ft_greeting answer;
};

struct ft_raw_socket ft_raw_socket_open(struct ft_ep *ep);
void ft_raw_socket_close(struct ft_raw_socket *self);
/* Replaces `fd`, and leaves the old one open. */
void ft_raw_socket_dial(struct ft_raw_socket *self, const struct ft_ep *ep);
/* That, and the greetings. Returns the answer's type, or -1 if there is none.
 */
int ft_raw_socket_connect(struct ft_raw_socket *self, const struct ft_ep *ep);

/* With that many words, which the caller fills in. */
struct ft_frame ft_frame(uint8_t type, size_t words, uint64_t payload);
/* These make progress meanwhile, and are false if the connection has ended. */
bool ft_raw_socket_write(struct ft_raw_socket *self, const void *data,
			 size_t size);
bool ft_raw_socket_read(struct ft_raw_socket *self, void *data, size_t size);
void ft_raw_socket_put(struct ft_raw_socket *self,
		       const struct ft_frame *frame);
struct ft_frame ft_raw_socket_get(struct ft_raw_socket *self);
/* Reads to the end of the stream, and returns how much there was. */
size_t ft_raw_socket_await_end(struct ft_raw_socket *self);

#endif
