/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabtest.h"

#define RDM_CAPS (FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC | FI_DIRECTED_RECV)
#define GREETING_TAG 0x6869

struct ft_ep *ft_agent_self;

static struct ft_peer *parent_process;
static bool stalled;
static struct ft_transfer latest;
static struct ft_op *latest_op;

static bool is_rdm(void)
{
	return ft_opts.type == FI_EP_RDM;
}

static uint64_t caps(void)
{
	return is_rdm() ? RDM_CAPS : FI_MSG | FI_RMA;
}

/* The port is that of command->contact: zero lets the system choose. */
static void open_action(const struct ft_command *command)
{
	static char service[8];
	struct ft_config config = { .caps = caps(),
				    .source = getenv("LOSS_PEER_ADDRESS"),
				    .service = service };
	struct ft_contact contact = { 0 };
	struct sockaddr_in address;
	struct ft_node *node;
	struct ft_buf *pattern;

	memcpy(&address, command->contact.name.bytes, sizeof(address));
	snprintf(service, sizeof(service), "%u", ntohs(address.sin_port));
	if (getenv("LOSS_STOCK_PEER"))
		ft_use_stock();
	node = ft_node_open(&config);
	ft_agent_self =
		is_rdm() ? ft_ep_open(node) : ft_welcome(node, parent_process);
	if (is_rdm())
		contact.name = ft_name_of(&ft_agent_self->ep->fid);
	pattern = ft_buf_open(node, FT_SEGMENTED);
	ft_fill(pattern->data, pattern->size, FT_AGENT_SEED);
	contact.pattern = pattern->remote;
	contact.scratch = ft_buf_open(node, FT_RENDEZVOUS)->remote;
	ft_peer_send(parent_process, &contact, sizeof(contact));
}

static void aim_action(const struct ft_command *command)
{
	ft_aim(ft_agent_self, &command->contact.name);
}

void ft_agent_post_action(const struct ft_command *command)
{
	latest = (struct ft_transfer){
		.kind = command->kind,
		.buf = ft_buf_open(ft_agent_self->node, command->size),
		.size = command->size,
		.tag = command->tag,
	};
	if (command->kind == FT_SEND || command->kind == FT_TSEND)
		ft_fill(latest.buf->data, latest.size, latest.tag);
	latest_op = ft_post(ft_agent_self, &latest);
}

static void await_action(const struct ft_command *command)
{
	(void)command;
	ft_await(latest_op, 0);
	FT_CHECK(ft_is_filled(latest.buf->data, latest.size, latest.tag));
}

static void stall_action(const struct ft_command *command)
{
	stalled = command->size;
}

static bool next_command(struct ft_command *command)
{
	struct pollfd watch = { .fd = parent_process->fd, .events = POLLIN };

	while (poll(&watch, 1, stalled ? -1 : 1) <= 0)
		if (!stalled)
			ft_progress();
	return recv(parent_process->fd, command, sizeof(*command),
		    MSG_WAITALL) == sizeof(*command);
}

void ft_agent_main(struct ft_peer *parent)
{
	struct ft_command command;

	parent_process = parent;
	while (next_command(&command)) {
		command.action(&command);
		ft_peer_send(parent_process, "", 1);
	}
	/* How stock libfabric copes with a close is not under test. */
	if (getenv("LOSS_STOCK_PEER"))
		_exit(0);
}

struct ft_ep *ft_loss_ep(const struct ft_config *config)
{
	struct ft_config varied = config ? *config : (struct ft_config){ 0 };

	varied.caps |= caps();
	if (getenv("LOSS_NO_MR_LOCAL"))
		varied.no_mr_local = true;
	if (getenv("LOSS_AUTO_PROGRESS"))
		varied.adjust_hints = ft_ask_for_auto_progress;
	return ft_lone_ep(&varied);
}

void ft_agent_run(struct ft_agent *agent, const struct ft_command *command)
{
	char done;

	ft_peer_send(agent->process, command, sizeof(*command));
	ft_peer_recv(agent->process, &done, 1);
}

void ft_agent_run_quietly(struct ft_agent *agent,
			  const struct ft_command *command)
{
	agent->ep->node->paused = true;
	ft_agent_run(agent, command);
	agent->ep->node->paused = false;
}

static void launch(struct ft_agent *agent)
{
	struct ft_command command = { .action = open_action,
				      .contact = agent->contact };
	struct ft_node *node = agent->ep->node;
	char done;

	ft_need_forked_peer();
	if (getenv("LOSS_STOCK_PEER"))
		ft_need_stock();
	agent->process = ft_peer_start();
	ft_peer_send(agent->process, &command, sizeof(command));
	if (!is_rdm())
		ft_join(agent->ep, agent->process);
	node->paused = true;
	ft_peer_recv(agent->process, &agent->contact, sizeof(agent->contact));
	ft_peer_recv(agent->process, &done, 1);
	node->paused = false;
	if (!is_rdm())
		return;
	command.action = aim_action;
	command.contact.name = ft_name_of(&agent->ep->ep->fid);
	ft_agent_run_quietly(agent, &command);
}

struct ft_agent ft_agent_at(struct ft_ep *ep, const struct ft_contact *contact)
{
	if (is_rdm())
		ft_aim(ep, &contact->name);
	return (struct ft_agent){ .contact = *contact,
				  .ep = ep,
				  .addr = ep->dest,
				  .buf = ft_buf_open(ep->node, FT_RENDEZVOUS) };
}

struct ft_agent ft_agent_start(struct ft_ep *ep)
{
	struct ft_agent launched = { .ep = ep };
	struct ft_agent agent;

	launch(&launched);
	agent = ft_agent_at(ep, &launched.contact);
	agent.process = launched.process;
	return agent;
}

void ft_agent_restart(struct ft_agent *agent)
{
	const struct ft_name old = agent->contact.name;

	launch(agent);
	FT_OK(memcmp(&old, &agent->contact.name, sizeof(old)));
}

void ft_agent_connect(struct ft_agent *agent)
{
	bool inward = getenv("LOSS_PEER_CONNECTS");
	enum ft_kind send = is_rdm() ? FT_TSEND : FT_SEND;
	enum ft_kind recv = is_rdm() ? FT_TRECV : FT_RECV;

	ft_fill(agent->buf->data, FT_EAGER, GREETING_TAG);
	ft_agent_post(agent, inward ? send : recv, FT_EAGER, GREETING_TAG);
	ft_await(
		ft_post_to(agent, inward ? recv : send, FT_EAGER, GREETING_TAG),
		0);
	ft_agent_await(agent);
}

struct ft_agent ft_agent_connected(struct ft_ep *ep)
{
	struct ft_agent agent = ft_agent_start(ep);

	ft_agent_connect(&agent);
	return agent;
}

void ft_agent_post(struct ft_agent *agent, enum ft_kind kind, size_t size,
		   uint64_t tag)
{
	ft_agent_run(agent,
		     &(struct ft_command){ .action = ft_agent_post_action,
					   .kind = kind,
					   .size = size,
					   .tag = tag });
}

void ft_agent_await(struct ft_agent *agent)
{
	ft_agent_run(agent, &(struct ft_command){ .action = await_action });
}

static void flush_from_action(const struct ft_command *command)
{
	(void)command;
	ft_flush(ft_agent_self, NULL);
}

static void flush_to_action(const struct ft_command *command)
{
	(void)command;
	ft_flush(NULL, ft_agent_self);
}

void ft_agent_flush_from(struct ft_agent *agent)
{
	ft_agent_run(agent,
		     &(struct ft_command){ .action = flush_from_action });
	ft_flush(NULL, agent->ep);
}

void ft_agent_flush_to(struct ft_agent *agent)
{
	agent->ep->dest = agent->addr;
	ft_flush(agent->ep, NULL);
	ft_agent_run(agent, &(struct ft_command){ .action = flush_to_action });
}

void ft_agent_stall(struct ft_agent *agent)
{
	ft_agent_run(agent, &(struct ft_command){ .action = stall_action,
						  .size = true });
}

void ft_agent_resume(struct ft_agent *agent)
{
	ft_agent_run(agent, &(struct ft_command){ .action = stall_action });
}

void ft_agent_kill(struct ft_agent *agent)
{
	ft_peer_kill(agent->process);
}

struct ft_op *ft_try_post_to(struct ft_agent *agent, enum ft_kind kind,
			     size_t size, uint64_t tag)
{
	const struct ft_transfer transfer = {
		.kind = kind,
		.buf = agent->buf,
		.size = size,
		.tag = tag,
		.remote = agent->contact.scratch,
	};

	agent->ep->dest = agent->addr;
	return ft_try_post(agent->ep, &transfer);
}

struct ft_op *ft_post_to(struct ft_agent *agent, enum ft_kind kind, size_t size,
			 uint64_t tag)
{
	struct ft_op *op;

	FT_UNTIL((op = ft_try_post_to(agent, kind, size, tag)));
	return op;
}
