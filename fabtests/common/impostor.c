/* SPDX-License-Identifier: BSD-2-Clause */
#include "impostor.h"

#include <netinet/in.h>
#include <string.h>

#define EAGER_LIMIT 16384

struct event {
	/* 0 for an error. */
	uint32_t type;
	struct fi_info *info;
	struct settle_accept_data data;
};

struct ft_impostor ft_impostor_open(void)
{
	const struct ft_config config = {
		.provider = ft_provider_has("verbs") ? "verbs" : "tcp",
		.caps = FI_MSG | FI_RMA,
	};
	struct ft_impostor self = { 0 };

	ft_opts.type = FI_EP_MSG;
	self.node = ft_node_open(&config);
	ft_opts.type = FI_EP_RDM;
	self.node->ledger.lenient = true;
	self.name = ft_listen(self.node);
	self.inbox = ft_buf_open(self.node, FT_EAGER);
	return self;
}

struct settle_connect_data ft_impostor_request(const struct ft_impostor *self)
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
static bool read_event(const struct ft_impostor *self, struct event *event)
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
		return true;
	}
	FT_CHECK(ret > 0);
	event->info = in.entry.info;
	memcpy(&event->data, in.entry.data, sizeof(event->data));
	return true;
}

static void open_connection(struct ft_impostor *self, struct fi_info *info)
{
	struct ft_node *node = self->node;
	struct event stale;

	if (!self->ep)
		self->ep = ft_ep_open(node);
	ft_ep_close(self->ep);
	while (read_event(self, &stale))
		FT_CHECK(stale.type != FI_CONNREQ);
	FT_OK(fi_endpoint(node->domain, info, &self->ep->ep, self->ep));
	FT_OK(fi_ep_bind(self->ep->ep, &node->eq->fid, 0));
	FT_OK(fi_ep_bind(self->ep->ep, &node->tx_cq->fid,
			 FI_TRANSMIT | FI_RECV));
	FT_OK(fi_enable(self->ep->ep));
	self->arrival = ft_recv(self->ep, self->inbox, self->inbox->size);
	fi_freeinfo(info);
}

bool ft_impostor_connect(struct ft_impostor *self, const struct ft_ep *to,
			 const void *data, size_t size)
{
	struct ft_name name = ft_name_of(&to->ep->fid);
	struct event event;

	open_connection(self, ft_info_towards(self->node, name.bytes));
	FT_OK(fi_connect(self->ep->ep, name.bytes, data, size));
	FT_UNTIL(read_event(self, &event));
	if (event.type != FI_CONNECTED)
		return false;
	self->conn_id = (uint32_t)event.data.id;
	return true;
}

void ft_impostor_accept(struct ft_impostor *self, struct ft_ep *from,
			size_t size)
{
	const struct settle_accept_data answer = { .flow_control =
							   SETTLE_FLOW_OFF };
	struct event event;

	ft_aim(from, &self->name);
	FT_EQ(fi_inject(from->ep, "", 1, from->dest), -FI_EAGAIN);
	FT_UNTIL(read_event(self, &event) && event.type == FI_CONNREQ);
	open_connection(self, event.info);
	FT_OK(fi_accept(self->ep->ep, &answer, size));
	FT_UNTIL(read_event(self, &event));
	FT_EQ(event.type, FI_CONNECTED);
}

void ft_impostor_await_end(struct ft_impostor *self)
{
	struct event event;

	FT_UNTIL(read_event(self, &event));
	FT_CHECK(!event.type || event.type == FI_SHUTDOWN);
}
