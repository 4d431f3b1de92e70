/* SPDX-License-Identifier: BSD-2-Clause */
/* Making and ending connections. Each event spends time in an inbox first. */
#include "internal.h"

/* In rxm's data. Changing it makes an endpoint seem to be another process. */
#define PID_IN_REQUEST 20
#define PID_IN_ACCEPT 4
#define STOCK_REQUEST_SIZE 24
#define VERBS_CM_DATA 55

/* The handle of a connection request. It lasts until its answer. */
struct sp_request {
	struct fid fid;
	/* NULL if that end has closed, or has not been opened. */
	struct sp_ep *client, *server;
};

struct sp_event *sp_send_event(struct sp_ep *to, uint32_t type,
			       const void *data, size_t size)
{
	struct sp_event *event = sp_alloc(sizeof(*event));

	FT_CHECK(size <= sizeof(event->data));
	event->type = type;
	event->fid = &to->fid.fid;
	event->size = size;
	if (size)
		memcpy(event->data, data, size);
	settle_list_append(&to->inbox, &event->link);
	return event;
}

static void forget_request(struct sp_request *request)
{
	if (request->client)
		request->client->request = NULL;
	if (request->server)
		request->server->request = NULL;
	sp_release(&request->fid);
}

static void refuse(struct sp_request *request, const void *data, size_t size)
{
	if (request->client) {
		struct sp_event *event =
			sp_send_event(request->client, 0, data, size);

		event->err = FI_ECONNREFUSED;
		event->prov_errno = size ? SP_REJECTED : SP_NO_LISTENER;
	}
	forget_request(request);
}

void sp_event_discard(struct sp_event *event)
{
	if (event->info)
		refuse((struct sp_request *)event->info->handle, NULL, 0);
	fi_freeinfo(event->info);
	free(event);
}

void sp_adopt_request(struct sp_ep *ep, struct fid *handle)
{
	ep->request = (struct sp_request *)handle;
	ep->request->server = ep;
}

void sp_hear_shutdown(struct sp_ep *ep)
{
	if (!ep->heard_shutdown)
		sp_send_event(ep, FI_SHUTDOWN, NULL, 0);
	ep->heard_shutdown = true;
}

void sp_time_out(void)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (!ep->verbs && ep->linked && !ep->peer)
			sp_hear_shutdown(ep);
	}
}

void sp_hang_up(struct sp_ep *ep)
{
	if (ep->peer && !ep->isolated && !ep->peer->isolated)
		sp_hear_shutdown(ep->peer);
}

bool sp_move_event(struct sp_ep *ep)
{
	struct sp_event *event;

	if (settle_list_empty(&ep->inbox))
		return false;
	event = settle_list_first(&ep->inbox, struct sp_event, link);
	settle_list_remove(&event->link);
	/* A queue pair runs on until its owner disconnects it too. */
	if (event->type == FI_SHUTDOWN && !ep->verbs)
		sp_stop(ep);
	sp_eq_write(ep->eq, event);
	return true;
}

void sp_disconnect(struct sp_ep *ep)
{
	struct sp_event *event;

	if (sp_script.shutdown_at_close && ep->linked) {
		sp_send_event(ep, FI_SHUTDOWN, NULL, 0);
		while (sp_move_event(ep))
			continue;
	}
	sp_hang_up(ep);
	if (ep->peer)
		ep->peer->peer = NULL;
	if (ep->request)
		*(ep->request->client == ep ? &ep->request->client :
					      &ep->request->server) = NULL;
	settle_list_for_each_safe(&ep->inbox, struct sp_event, event, link)
		sp_event_discard(event);
	if (ep->eq)
		sp_eq_purge(ep->eq, ep);
}

static struct sp_ep *listener_at(const struct sockaddr_in *name)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (ep->listening && !ep->isolated &&
		    ep->name.sin_port == name->sin_port)
			return ep;
	}
	return NULL;
}

static struct fi_info *request_info(const struct sp_ep *listener,
				    struct sp_request *request)
{
	struct fi_info *info = fi_dupinfo(listener->info);

	FT_CHECK(info);
	free(info->dest_addr);
	info->dest_addrlen = sizeof(struct sockaddr_in);
	info->dest_addr = memcpy(sp_alloc(info->dest_addrlen),
				 &request->client->name, info->dest_addrlen);
	info->handle = &request->fid;
	return info;
}

static int cm_connect(struct fid_ep *fid, const void *addr, const void *data,
		      size_t size)
{
	static struct fi_ops ops = { .size = sizeof(ops) };
	struct sp_ep *ep = (struct sp_ep *)fid, *listener = listener_at(addr);
	int ret = sp_verdict(SP_CONNECT);
	struct sp_event *event;

	if (ret)
		return ret;
	ep->peer_name = *(const struct sockaddr_in *)addr;
	ep->request =
		sp_object(sizeof(*ep->request), FI_CLASS_CONNREQ, &ops, NULL);
	ep->request->client = ep;
	if (!listener) {
		refuse(ep->request, NULL, 0);
		return 0;
	}
	if (sp_script.hides_hellos)
		size = settle_min(size, (size_t)STOCK_REQUEST_SIZE);
	event = sp_send_event(listener, FI_CONNREQ, data, size);
	event->size += sp_script.more_cm_data;
	event->info = request_info(listener, ep->request);
	event->data[PID_IN_REQUEST] ^= ep->eq->process;
	return 0;
}

static int cm_accept(struct fid_ep *fid, const void *data, size_t size)
{
	struct sp_ep *ep = (struct sp_ep *)fid, *client = ep->request->client;
	int ret = sp_verdict(SP_CONNECT);
	struct sp_event *event;

	FT_CHECK(!ep->verbs || size <= VERBS_CM_DATA);
	if (ret)
		return ret;
	forget_request(ep->request);
	if (!client) {
		sp_send_event(ep, 0, NULL, 0)->err = FI_ECONNREFUSED;
		return 0;
	}
	ep->peer = client;
	ep->peer_name = client->name;
	client->peer = ep;
	ep->linked = client->linked = true;
	event = sp_send_event(client, FI_CONNECTED, data, size);
	event->size += sp_script.more_cm_data;
	event->data[PID_IN_ACCEPT] ^= ep->eq->process;
	sp_send_event(ep, FI_CONNECTED, NULL, 0);
	return 0;
}

static void retry(struct sp_ep *listener, struct sp_request *request)
{
	sp_send_event(listener, FI_CONNREQ, NULL, 0)->info =
		request_info(listener, request);
	sp_move_event(listener);
	sp_script.retries--;
}

static int cm_reject(struct fid_pep *listener, struct fid *handle,
		     const void *data, size_t size)
{
	struct sp_request *request = (struct sp_request *)handle;

	if (sp_script.retries && request->client)
		retry((struct sp_ep *)listener, request);
	else
		refuse(request, data, size);
	return 0;
}

static int cm_listen(struct fid_pep *fid)
{
	int ret = sp_verdict(SP_CONNECT);

	((struct sp_ep *)fid)->listening = !ret;
	return ret;
}

/* A call that fails stops nothing, unless the connection was ending anyway. */
static int cm_shutdown(struct fid_ep *fid, uint64_t flags settle_unused)
{
	struct sp_ep *ep = (struct sp_ep *)fid;
	int ret = sp_verdict(SP_SHUTDOWN);

	if (ret && !ep->heard_shutdown && !ep->linked)
		return ret;
	sp_stop(ep);
	sp_hang_up(ep);
	if (!ret && ep->peer)
		sp_hear_shutdown(ep);
	return ret;
}

static int give_name(const struct sockaddr_in *name, void *addr, size_t *len)
{
	bool fits = *len >= sizeof(*name);

	*len = sizeof(*name);
	if (!fits)
		return -FI_ETOOSMALL;
	memcpy(addr, name, sizeof(*name));
	return sp_verdict(SP_CONTROL);
}

static int cm_getname(struct fid *fid, void *addr, size_t *len)
{
	return give_name(&((struct sp_ep *)fid)->name, addr, len);
}

static int cm_getpeer(struct fid_ep *fid, void *addr, size_t *len)
{
	return give_name(&((struct sp_ep *)fid)->peer_name, addr, len);
}

static int cm_setname(struct fid *fid, void *addr, size_t len settle_unused)
{
	((struct sp_ep *)fid)->name = *(struct sockaddr_in *)addr;
	return sp_verdict(SP_CONTROL);
}

struct fi_ops_cm sp_cm_ops = {
	.size = sizeof(sp_cm_ops),
	.setname = cm_setname,
	.getname = cm_getname,
	.getpeer = cm_getpeer,
	.connect = cm_connect,
	.listen = cm_listen,
	.accept = cm_accept,
	.reject = cm_reject,
	.shutdown = cm_shutdown,
};
