// SPDX-License-Identifier: BSD-2-Clause
/*
 * A client keeps a window of requests in flight. Like DAOS, it cancels one that
 * times out, and cannot reuse that handle until the callback has run.
 */
#include "failover.h"

#include <stdio.h>
#include <stdlib.h>

static const double timeout_seconds = 2;

struct slot {
	struct client *client;
	hg_handle_t handle;
	struct request request;
	enum {
		IDLE,
		FORWARDED,
		CANCELED
	} state;
	double since;
};

struct client {
	struct job *job;
	struct client_counts *counts;
	struct transport transport;
	hg_addr_t server;
	struct slot slots[WINDOW];
	int forwards, callbacks, canceled, errors;
};

static void check_reply(struct slot *slot)
{
	uint64_t id;

	MUST(HG_Get_output(slot->handle, &id));
	if (id != slot->request.id)
		fail("a request got another's reply");
	MUST(HG_Free_output(slot->handle, &id));
	slot->client->counts->answers++;
}

static hg_return_t on_callback(const struct hg_cb_info *info)
{
	struct slot *slot = info->arg;

	if (slot->state == IDLE)
		fail("a forward got a second callback");
	slot->state = IDLE;
	slot->client->callbacks++;
	if (info->ret == HG_SUCCESS)
		check_reply(slot);
	else if (info->ret == HG_CANCELED)
		slot->client->canceled++;
	else
		slot->client->errors++;
	return HG_SUCCESS;
}

static void forward(struct slot *slot)
{
	struct request *request = &slot->request;

	request->id = slot->client->forwards;
	/* Bulk data stays: a server may pull it after the request's cancel. */
	if (request->bulk == HG_BULK_NULL)
		payload_fill(request->data, request->size, ++request->seed);
	if (HG_Forward(slot->handle, on_callback, slot, request))
		return;
	slot->client->forwards++;
	slot->state = FORWARDED;
	slot->since = now();
}

static void cancel(struct slot *slot)
{
	slot->state = CANCELED;
	slot->since = now();
	slot->client->counts->timeouts++;
	MUST(HG_Cancel(slot->handle));
}

static void advance(struct slot *slot)
{
	struct client *client = slot->client;
	double age = now() - slot->since;

	if (slot->state == IDLE && !client->job->stop_clients)
		forward(slot);
	else if (slot->state == FORWARDED && age > timeout_seconds)
		cancel(slot);
	else if (slot->state == CANCELED && age > client->job->patience)
		fail("no callback %.0f s after HG_Cancel; %d of %d forwards "
		     "have none",
		     age, client->forwards - client->callbacks,
		     client->forwards);
}

static void slot_open(struct slot *slot, struct client *client)
{
	const struct transport *transport = &client->transport;
	hg_size_t size = client->job->size;
	void *data = allocate(size);

	slot->client = client;
	slot->request = (struct request){ .seed = slot - client->slots,
					  .size = size,
					  .data = data };
	payload_fill(data, size, slot->request.seed);
	MUST(HG_Create(transport->context, client->server, transport->rpc,
		       &slot->handle));
	if (client->job->bulk)
		MUST(HG_Bulk_create(transport->class, 1, &data, &size,
				    HG_BULK_READ_ONLY, &slot->request.bulk));
}

static void slot_close(struct slot *slot)
{
	MUST(HG_Destroy(slot->handle));
	MUST(HG_Bulk_free(slot->request.bulk));
	free(slot->request.data);
}

void run_client(struct job *job, int index)
{
	struct client client = {
		.job = job,
		.counts = &job->clients[index],
		.transport = transport_open(job->client_address, NULL),
	};

	MUST(HG_Addr_lookup2(client.transport.class, job->published_address,
			     &client.server));
	for (int i = 0; i < WINDOW; i++)
		slot_open(&client.slots[i], &client);
	while (!job->stop_clients || client.callbacks < client.forwards) {
		for (int i = 0; i < WINDOW; i++)
			advance(&client.slots[i]);
		transport_progress(&client.transport);
	}
	for (int i = 0; i < WINDOW; i++)
		slot_close(&client.slots[i]);
	MUST(HG_Addr_free(client.transport.class, client.server));
	transport_close(&client.transport);
	printf("client %d: forwards=%d callbacks=%d answered=%d canceled=%d "
	       "errors=%d\n",
	       index, client.forwards, client.callbacks, client.counts->answers,
	       client.canceled, client.errors);
}
