/* SPDX-License-Identifier: BSD-2-Clause */
#include "raw_peer.h"

#include <netinet/in.h>
#include <string.h>

#define EAGER_LIMIT 16384

struct event {
	/* 0 for an error. */
	uint32_t type;
	const struct fid *fid;
	struct fi_info *info;
	union {
		struct settle_accept_data accepted;
		struct settle_connect_data requested;
	} data;
};

struct ft_raw_peer ft_raw_peer_open(void)
{
	const struct ft_config config = {
		.provider = ft_provider_has("verbs") ? "verbs" : "tcp",
		.caps = FI_MSG | FI_RMA,
	};
	struct ft_raw_peer self = { 0 };

	ft_opts.type = FI_EP_MSG;
	self.node = ft_node_open(&config);
	ft_opts.type = FI_EP_RDM;
	self.node->ledger.lenient = true;
	self.name = ft_listen(self.node);
	self.inbox = ft_buf_open(self.node, FT_EAGER);
	return self;
}

struct settle_connect_data ft_raw_peer_request(const struct ft_raw_peer *self)
{
	struct sockaddr_in address;

	memcpy(&address, self->name.bytes, sizeof(address));
	return (struct settle_connect_data){
		.version = SETTLE_CM_VERSION,
		.endianness = htons(1) == 1 ? 1 : 2,
		.ctrl_version = SETTLE_CTRL_VERSION,
		.op_version = SETTLE_OP_VERSION,
		.port = ntohs(address.sin_port),
		.flow_control = SETTLE_FLOW_OFF,
		.eager_limit = EAGER_LIMIT,
		.rx_size = 1,
	};
}

/* ft_poll_eq() has no room for connection data. */
static bool read_event(const struct ft_raw_peer *self, struct event *event)
{
	union {
		struct fi_eq_cm_entry entry;
		char room[512];
	} in = { 0 };
	struct fi_eq_err_entry error = { 0 };
	struct fid_eq *eq = self->node->eq;
	ssize_t ret = fi_eq_read(eq, &event->type, &in, sizeof(in), 0);

	if (ret == -FI_EAGAIN)
		return false;
	if (ret == -FI_EAVAIL) {
		FT_CHECK(fi_eq_readerr(eq, &error, 0) > 0);
		event->type = 0;
		event->fid = error.fid;
		return true;
	}
	FT_CHECK(ret > 0);
	event->fid = in.entry.fid;
	event->info = in.entry.info;
	memcpy(&event->data, in.entry.data, sizeof(event->data));
	return true;
}

/* The next event of the latest connection. */
static struct event await_event(const struct ft_raw_peer *self)
{
	struct event event;

	FT_UNTIL(read_event(self, &event) && event.fid == &self->ep->ep->fid);
	return event;
}

/* Frees info. */
static void open_connection(struct ft_raw_peer *self, struct fi_info *info)
{
	struct event stale;

	if (self->ep)
		ft_ep_close(self->ep);
	while (read_event(self, &stale))
		FT_CHECK(stale.type != FI_CONNREQ);
	self->ep = ft_ep_open_with(self->node, info);
	self->arrival = ft_recv(self->ep, self->inbox, self->inbox->size);
	fi_freeinfo(info);
}

bool ft_raw_peer_connect(struct ft_raw_peer *self, const struct ft_ep *to,
			 const void *data, size_t size)
{
	struct ft_name name = ft_name_of(&to->ep->fid);
	struct event event;

	open_connection(self, ft_info_towards(self->node, name.bytes));
	FT_OK(fi_connect(self->ep->ep, name.bytes, data, size));
	event = await_event(self);
	if (event.type != FI_CONNECTED)
		return false;
	self->conn_id = (uint32_t)event.data.accepted.id;
	return true;
}

/* Tries to send, which must be refused, until a request has come. */
static struct fi_info *await_request(struct ft_raw_peer *self,
				     struct ft_ep *from)
{
	struct event event;

	ft_aim(from, &self->name);
	FT_UNTIL((FT_EQ(fi_inject(from->ep, "", 1, from->dest), -FI_EAGAIN),
		  read_event(self, &event) && event.type == FI_CONNREQ));
	self->heard = event.data.requested;
	return event.info;
}

void ft_raw_peer_accept(struct ft_raw_peer *self, struct ft_ep *from,
			size_t size)
{
	const struct settle_accept_data answer = {
		.id = (uint64_t)self->pid << 32,
		.flow_control = SETTLE_FLOW_OFF,
	};

	open_connection(self, await_request(self, from));
	FT_OK(fi_accept(self->ep->ep, &answer, size));
	FT_EQ(await_event(self).type, FI_CONNECTED);
}

void ft_raw_peer_reject(struct ft_raw_peer *self, struct ft_ep *from,
			enum settle_reject_reason reason)
{
	const uint8_t answer[8] = { SETTLE_CM_VERSION, reason };
	struct fi_info *request = await_request(self, from);

	FT_OK(fi_reject(self->node->pep, request->handle, answer,
			sizeof(answer)));
	fi_freeinfo(request);
}

void ft_raw_peer_await_end(struct ft_raw_peer *self)
{
	struct event event = await_event(self);

	FT_CHECK(!event.type || event.type == FI_SHUTDOWN);
}

struct ft_remote ft_raw_peer_await_offer(const struct ft_raw_peer *self)
{
	const struct settle_header *header = (void *)self->inbox->data;
	const struct settle_remote_iov *remote = settle_payload(header);

	ft_await(self->arrival, 0);
	FT_EQ(header->type, SETTLE_PACKET_RENDEZVOUS);
	return (struct ft_remote){ remote->iov[0].addr, remote->iov[0].key };
}

const char *ft_raw_peer_read(const struct ft_raw_peer *self,
			     struct ft_remote remote)
{
	const struct ft_transfer transfer = { .kind = FT_READ,
					      .buf = ft_buf_open(self->node,
								 FT_SMALL),
					      .size = FT_SMALL,
					      .remote = remote };
	const struct ft_op *read = ft_post(self->ep, &transfer);

	FT_UNTIL(read->done);
	return read->result.err ? NULL : transfer.buf->data;
}
