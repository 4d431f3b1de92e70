/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A peer sends anything in the protocol of tcp's own RDM endpoint, on a real
 * socket, while the application goes about its work. The ledger checks that
 * each operation ends once, and the sanitizers each buffer.
 */
#include <libgen.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "raw_socket.h"
#include "tcp/wire.h"

#define REGION_SIZE 512
#define MOST_OPS 64
/* Longer than FI_TCP_MAX_SAVED_SIZE, and than the layer reads at once. */
#define LARGE 40000

static struct ft_node *node;
static struct ft_ep *ep;
static struct ft_raw_socket peer;
static struct ft_buf *region;
static size_t bytes_read;

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv)
{
	char *plugins;

	FT_CHECK(asprintf(&plugins, "%s/../../prov/settle/.libs",
			  dirname(strdupa(**argv))) > 0);
	FT_OK(setenv("FI_PROVIDER_PATH", plugins, 1));
	free(plugins);
	FT_OK(setenv("FI_HOOK", "settle", 1));
	FT_OK(setenv("FI_TCP_MAX_SAVED_SIZE", "16384", 1));
	ft_setting("CANCEL_GRACE", "0");
	ft_opts.provider = "tcp";
	ft_opts.type = FI_EP_RDM;
	ft_opts.source = "127.0.0.1";
	/* So that libFuzzer knows the layer's counters before its first run. */
	ft_node_close(ft_node_open(NULL));
	return 0;
}

/* A write's CQ data is no operation's. */
static void drain(void)
{
	struct fi_cq_tagged_entry entry;
	ssize_t ret;

	do {
		ret = fi_cq_read(node->rx_cq, &entry, 1);
	} while ((ret == 1 && entry.flags & FI_REMOTE_WRITE) ||
		 ft_record_read(node, node->rx_cq, ret, &entry));
}

static size_t take_size(struct fuzz_input *input)
{
	uint8_t byte = fuzz_byte(input);

	return byte >= 250 ? LARGE : 2U * byte;
}

/* What the socket has no room for is simply not sent. */
static void send_bytes(const void *data, size_t size)
{
	send(peer.fd, data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* A sound one, and then perhaps one byte of it changed. */
static void send_frame(struct fuzz_input *input)
{
	static const char payload[LARGE];
	uint8_t type = fuzz_byte(input) % FT_WIRE_TYPES, how = fuzz_byte(input);
	size_t size = take_size(input), words = how & FT_WIRE_CQ_DATA;
	bool is_rma = type == FT_WIRE_READ || type == FT_WIRE_WRITE;
	bool is_control = type == FT_WIRE_READ || type == FT_WIRE_RTS ||
			  type == FT_WIRE_CTS || type > FT_WIRE_DATA;
	const uint64_t tagged[] = { how >> 7, size };
	const uint64_t remote[] = { region->remote.addr, size,
				    region->remote.key };
	size_t more =
		is_rma ? 3 :
			 (type == FT_WIRE_TAGGED) + 2U * (type == FT_WIRE_RTS);
	struct ft_frame frame =
		ft_frame(type, words + more, is_control ? 0 : size);
	size_t header_size = frame.header_size;

	frame.flags =
		how & (FT_WIRE_CQ_DATA | FT_WIRE_WANTS_ACK | FT_WIRE_COMMIT);
	frame.index = how >> 4 & 3;
	frame.regions = is_rma;
	memcpy(frame.words + words, is_rma ? remote : tagged, 8 * more);
	if (how & 2) {
		size_t at = fuzz_byte(input) % header_size;

		((uint8_t *)&frame)[at] = fuzz_byte(input);
	}
	send_bytes(&frame, header_size);
	if (!is_control)
		send_bytes(payload, how & 64 ? size / 2 : size);
}

/* Begins a session, or resumes it from any place. */
static void greet_with_hello(struct fuzz_input *input, uint8_t flags)
{
	static uint32_t serial;
	const struct ft_frame introduction =
		ft_frame(FT_WIRE_INTRODUCTION, 0, 0);
	struct {
		struct ft_greeting stock;
		struct settle_greeting_extension session;
	} greeting = { peer.request,
		       { .hello = { SETTLE_HELLO_MAGIC, SETTLE_SESSION_VERSION,
				    flags, ++serial, 1, 0, 0 } } };

	greeting.stock.size =
		htons(ntohs(peer.request.size) + sizeof(greeting.session));
	if (flags) {
		greeting.session.hello.received =
			(uint32_t)(bytes_read -
				   fuzz_byte(input) / 128 * fuzz_byte(input));
		greeting.session.abandoned = fuzz_byte(input);
		close(peer.fd);
	}
	ft_raw_socket_dial(&peer, ep);
	send_bytes(&greeting, sizeof(greeting));
	drain();
	drain();
	recv(peer.fd, &greeting, sizeof(greeting), MSG_DONTWAIT);
	send_bytes(&introduction, introduction.header_size);
	drain();
}

static void post(struct fuzz_input *input)
{
	static const enum ft_kind kinds[] = { FT_SEND,		FT_RECV,
					      FT_TSEND,		FT_TRECV,
					      FT_DIRECTED_RECV, FT_MULTI_RECV,
					      FT_WRITE,		FT_READ };
	uint8_t how = fuzz_byte(input);
	struct ft_transfer transfer = { .kind = kinds[how % 8],
					.tag = how >> 7 };

	transfer.size = take_size(input);
	transfer.buf = ft_buf_open(node, transfer.size + !transfer.size);
	if (node->ledger.posted < MOST_OPS)
		ft_try_post(ep, &transfer);
}

static void act(struct fuzz_input *input, unsigned int action)
{
	char bytes[16];

	if (action < 6) {
		send_frame(input);
	} else if (action < 11) {
		post(input);
	} else if (action == 11 && node->ledger.posted) {
		fi_cancel(&ep->ep->fid, &node->ledger.ops[fuzz_byte(input) %
							  node->ledger.posted]);
	} else if (action == 12) {
		fuzz_take(input, bytes, sizeof(bytes));
		send_bytes(bytes, 1 + fuzz_byte(input) % sizeof(bytes));
	} else if (action == 13) {
		ssize_t ret =
			recv(peer.fd, NULL, LARGE, MSG_DONTWAIT | MSG_TRUNC);

		bytes_read += ret > 0 ? (size_t)ret : 0;
	} else if (action == 14) {
		FT_CLOSE(region->mr);
	} else if (fuzz_byte(input) & 1) {
		greet_with_hello(input, SETTLE_HELLO_RESUMES);
	} else {
		ft_disconnect(ep);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };
	const struct ft_config config = ft_rdm_config();

	node = ft_node_open(&config);
	node->ledger.lenient = true;
	ep = ft_ep_open(node);
	region = ft_buf_open(node, REGION_SIZE);
	peer = ft_raw_socket_open(ep);
	bytes_read = 0;
	if (fuzz_byte(&input) & 1)
		greet_with_hello(&input, 0);
	else
		FUZZ_CHECK(ft_raw_socket_connect(&peer, ep) == FT_WIRE_ACCEPT);
	while (input.left) {
		uint8_t step = fuzz_byte(&input);

		act(&input, step % 16);
		if (step & 0x80)
			drain();
	}
	drain();
	ft_ep_close(ep);
	drain();
	ft_ledger_verify(&node->ledger);
	ft_raw_socket_close(&peer);
	ft_node_close(node);
	return 0;
}
