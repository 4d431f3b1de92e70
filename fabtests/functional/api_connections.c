/* SPDX-License-Identifier: BSD-2-Clause */
/* Connection management: events name the application's own objects. */
#include <netinet/in.h>
#include <string.h>

#include "fabtest.h"

union cm_event {
	struct fi_eq_cm_entry entry;
	char bytes[sizeof(struct fi_eq_cm_entry) + 256];
};

static const char hello[] = "hello from the client";
static const char answer[] = "answer from the server";

/* Reading an EQ is what drives a connection, so the far one is peeked at. */
static ssize_t next_event(struct ft_node *node, struct ft_node *far,
			  uint32_t *type, union cm_event *event)
{
	union cm_event peeked;
	ssize_t ret;

	FT_REPEAT((ft_progress(),
		   fi_eq_read(far->eq, type, &peeked, sizeof(peeked), FI_PEEK)),
		  (ret = fi_eq_sread(node->eq, type, event, sizeof(*event), 5,
				     0)) != -FI_EAGAIN);
	return ret;
}

static struct fi_info *await_event(struct ft_node *node, struct ft_node *far,
				   uint32_t wanted, struct fid *fid,
				   const char *data)
{
	size_t length = data ? strlen(data) + 1 : 0;
	union cm_event event = { 0 };
	uint32_t type;

	FT_CHECK(next_event(node, far, &type, &event) >=
		 (ssize_t)(sizeof(event.entry) + length));
	FT_EQ(type, wanted);
	FT_CHECK(event.entry.fid == fid);
	FT_CHECK(!data || !memcmp(event.entry.data, data, length));
	return event.entry.info;
}

/* A passive endpoint can hand its address over to an active one. */
static struct ft_ep *client_of(struct ft_node *server, bool from_passive)
{
	struct ft_node *node = ft_node_open(NULL);
	struct ft_name name = ft_listen(server);
	struct fi_info *info = ft_info_towards(node, name.bytes);
	struct ft_ep *ep;

	if (from_passive) {
		FT_OK(fi_passive_ep(node->fabric, node->info, &node->pep,
				    node));
		info->handle = &node->pep->fid;
	}
	ep = ft_ep_open_with(node, info);
	FT_CHECK(!from_passive || info->handle == &node->pep->fid);
	fi_freeinfo(info);
	FT_CLOSE(node->pep);
	return ep;
}

static struct fi_info *request_from(struct ft_ep *client,
				    struct ft_node *server)
{
	struct ft_name name = ft_listen(server);
	union cm_event event;
	struct fi_info *info;
	uint32_t type;

	FT_OK(fi_connect(client->ep, name.bytes, hello, sizeof(hello)));
	FT_EQ(fi_eq_sread(client->node->eq, &type, &event, sizeof(event), 20,
			  0),
	      -FI_EAGAIN);
	info = await_event(server, client->node, FI_CONNREQ, &server->pep->fid,
			   hello);
	FT_CHECK(server->pep->fid.context == server);
	return info;
}

static void check_peer_port(struct ft_ep *client, struct ft_node *server)
{
	struct sockaddr_in6 peer, listener;
	size_t size = sizeof(peer);

	FT_OK(fi_getpeer(client->ep, &peer, &size));
	size = sizeof(listener);
	FT_OK(fi_getname(&server->pep->fid, &listener, &size));
	FT_EQ(peer.sin6_port, listener.sin6_port);
}

static void live_and_shut_down(bool from_passive)
{
	struct ft_node *server = ft_node_open(NULL);
	struct ft_ep *client = client_of(server, from_passive);
	struct fi_info *info = request_from(client, server);
	const char *name = info->fabric_attr->prov_name;
	struct ft_ep *accepted = ft_ep_open_with(server, info);

	/* A fabric opened from the request must have the layer too. */
	if (name && strcmp(name, server->info->fabric_attr->prov_name) != 0)
		FT_FAIL("the request names provider %s", name);
	FT_OK(fi_accept(accepted->ep, answer, sizeof(answer)));
	fi_freeinfo(info);
	await_event(client->node, server, FI_CONNECTED, &client->ep->fid,
		    answer);
	await_event(server, client->node, FI_CONNECTED, &accepted->ep->fid,
		    NULL);
	FT_CHECK(accepted->ep->fid.context == accepted);
	check_peer_port(client, server);
	ft_ping(client, accepted);

	FT_OK(fi_shutdown(client->ep, 0));
	await_event(server, client->node, FI_SHUTDOWN, &accepted->ep->fid,
		    NULL);
	ft_close_pair_counted((struct ft_pair){ client, accepted });
}

static void accept_and_shut_down(void)
{
	live_and_shut_down(false);
}

static void endpoint_from_passive(void)
{
	if (ft_provider_has("verbs") &&
	    FI_VERSION_GE(fi_version(), FI_VERSION(1, 22)))
		ft_skip("stock verbs resolves the address twice, and fails");
	live_and_shut_down(true);
}

static void reject(void)
{
	struct ft_node *server = ft_node_open(NULL);
	struct ft_ep *client = client_of(server, false);
	struct fid_eq *eq = client->node->eq;
	struct fi_info *info = request_from(client, server);
	char data[256] = "";
	struct fi_eq_err_entry error = { .err_data = data,
					 .err_data_size = sizeof(data) };
	union cm_event event;
	uint32_t type;

	ft_recv_small(client);
	FT_OK(fi_reject(server->pep, info->handle, answer, sizeof(answer)));
	fi_freeinfo(info);
	FT_EQ(next_event(client->node, server, &type, &event), -FI_EAVAIL);
	FT_CHECK(fi_eq_readerr(eq, &error, 0) > 0);
	FT_EQ(error.err, FI_ECONNREFUSED);
	FT_CHECK(error.fid == &client->ep->fid);
	/* Providers may leave the context out, but it is never another's. */
	FT_CHECK(!error.context || error.context == client);
	FT_CHECK(error.err_data_size >= sizeof(answer));
	FT_OK(memcmp(error.err_data, answer, sizeof(answer)));
	FT_CHECK(fi_eq_strerror(eq, error.prov_errno, error.err_data, NULL, 0));
	ft_close_counted(client);
}

static void peek_at_event(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_node *node = pair.b->node;
	union cm_event event;
	uint32_t type;

	FT_OK(fi_shutdown(pair.a->ep, 0));
	for (int i = 0; i < 2; i++) {
		FT_UNTIL(fi_eq_read(node->eq, &type, &event, sizeof(event),
				    FI_PEEK) > 0);
		FT_EQ(type, FI_SHUTDOWN);
		FT_CHECK(event.entry.fid == &pair.b->ep->fid);
	}
	await_event(node, pair.a->node, FI_SHUTDOWN, &pair.b->ep->fid, NULL);
	FT_EQ(fi_eq_read(node->eq, &type, &event, sizeof(event), 0),
	      -FI_EAGAIN);
	ft_close_pair_counted(pair);
}

static void write_and_read_back(struct fid_eq *eq, struct fid *fid)
{
	const struct fi_eq_entry written = { fid, eq, FT_CQ_DATA };
	const uint64_t flags[] = { FI_PEEK, 0 };
	struct fi_eq_entry read;
	uint32_t type;

	FT_EQ(fi_eq_write(eq, FI_NOTIFY, &written, sizeof(written), 0),
	      sizeof(written));
	for (size_t i = 0; i < FT_COUNT(flags); i++) {
		FT_EQ(fi_eq_sread(eq, &type, &read, sizeof(read),
				  ft_timeout_ms(), flags[i]),
		      sizeof(read));
		FT_EQ(type, FI_NOTIFY);
		FT_OK(memcmp(&read, &written, sizeof(read)));
	}
}

static void own_events_are_untouched(void)
{
	struct fi_eq_attr attr = { .wait_obj = FI_WAIT_FD, .flags = FI_WRITE };
	struct ft_node *node = ft_node_open(NULL);
	struct fid foreign = { 0 };
	struct fid *fid;
	int fd = -1;

	FT_CLOSE(node->eq);
	FT_OK(fi_eq_open(node->fabric, &attr, &node->eq, node));
	fid = &node->eq->fid;
	FT_OK(fi_control(fid, FI_GETWAIT, &fd));
	FT_CHECK(fd >= 0);
	write_and_read_back(node->eq, NULL);
	write_and_read_back(node->eq, &foreign);
	write_and_read_back(node->eq, &ft_ep_open(node)->ep->fid);
	FT_UNTIL(!fi_trywait(node->fabric, &fid, 1));
}

static const struct ft_case cases[] = {
	{ .name = "accept_and_shut_down", .run = accept_and_shut_down },
	{ .name = "reject", .run = reject },
	{ .name = "peek_at_event", .run = peek_at_event },
	{ .name = "own_events_are_untouched", .run = own_events_are_untouched },
	{ .name = "endpoint_from_passive", .run = endpoint_from_passive },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
