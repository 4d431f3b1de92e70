// SPDX-License-Identifier: BSD-2-Clause
/*
 * A client keeps a window of requests in flight to each server. Like DAOS, it
 * cancels one that times out, and cannot reuse that handle until the callback
 * has run.
 */
#include "failover.h"

#include <stdio.h>
#include <stdlib.h>

static const double timeout_seconds = 2;

enum {
	SLOTS = SERVER_COUNT * WINDOW
};

struct slot {
	struct client *client;
	int server;
	struct client_counts *counts;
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
	struct transport transport;
	hg_addr_t servers[SERVER_COUNT];
	struct slot slots[SLOTS];
	int forwards, callbacks, canceled;
};

static void check_reply(struct slot *slot)
{
	uint64_t id;

	MUST(HG_Get_output(slot->handle, &id));
	if (id != slot->request.id)
		fail("a request got another's reply");
	MUST(HG_Free_output(slot->handle, &id));
	slot->counts->answers++;
}

static hg_return_t on_callback(const struct hg_cb_info *info)
{
	struct slot *slot = info->arg;

	if (slot->state == IDLE)
		fail("a forward got a second callback");
	slot->state = IDLE;
	slot->client->callbacks++;
	slot->counts->in_flight--;
	if (info->ret == HG_SUCCESS)
		check_reply(slot);
	else if (slot->server == BYSTANDER)
		fail("a request to the healthy server ended with %s",
		     HG_Error_to_string(info->ret));
	else if (info->ret == HG_CANCELED)
		slot->client->canceled++;
	else
		slot->counts->errors++;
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
	slot->counts->in_flight++;
	slot->state = FORWARDED;
	slot->since = now();
}

static void cancel(struct slot *slot)
{
	slot->state = CANCELED;
	slot->since = now();
	slot->counts->timeouts++;
	MUST(HG_Cancel(slot->handle));
}

static void advance(struct slot *slot)
{
	struct client *client = slot->client;
	double age = now() - slot->since;

	if (slot->state == IDLE && !client->job->stop_clients)
		forward(slot);
	else if (slot->state == FORWARDED && age > timeout_seconds &&
		 slot->server == VICTIM && !client->job->patient)
		cancel(slot);
	else if (slot->state == CANCELED && age > client->job->patience)
		fail("no callback %.0f s after HG_Cancel; %d of %d forwards "
		     "have none",
		     age, client->forwards - client->callbacks,
		     client->forwards);
}

static void slot_open(struct slot *slot, struct client *client, int index)
{
	const struct transport *transport = &client->transport;
	hg_size_t size = client->job->size;
	void *data = allocate(size);

	slot->client = client;
	slot->server = (int)(slot - client->slots) / WINDOW;
	slot->counts = &client->job->clients[index][slot->server];
	slot->request = (struct request){ .seed = slot - client->slots,
					  .size = size,
					  .data = data };
	payload_fill(data, size, slot->request.seed);
	MUST(HG_Create(transport->context, client->servers[slot->server],
		       transport->rpc, &slot->handle));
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
		.transport = transport_open(job->client_address, NULL),
	};

	for (int i = 0; i < SERVER_COUNT; i++)
		MUST(HG_Addr_lookup2(client.transport.class,
				     job->published_address[i],
				     &client.servers[i]));
	for (int i = 0; i < SLOTS; i++)
		slot_open(&client.slots[i], &client, index);
	while (!job->stop_clients || client.callbacks < client.forwards) {
		for (int i = 0; i < SLOTS; i++)
			advance(&client.slots[i]);
		transport_progress(&client.transport);
	}
	for (int i = 0; i < SLOTS; i++)
		slot_close(&client.slots[i]);
	for (int i = 0; i < SERVER_COUNT; i++)
		MUST(HG_Addr_free(client.transport.class, client.servers[i]));
	transport_close(&client.transport);
	printf("client %d: forwards=%d callbacks=%d answered=%d canceled=%d "
	       "errors=%d bystander=%d\n",
	       index, client.forwards, client.callbacks,
	       job->clients[index][VICTIM].answers, client.canceled,
	       job->clients[index][VICTIM].errors,
	       job->clients[index][BYSTANDER].answers);
}
