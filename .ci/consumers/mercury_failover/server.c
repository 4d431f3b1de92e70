// SPDX-License-Identifier: BSD-2-Clause
/* The server: fetches and checks each payload, then replies. */
#include "failover.h"

#include <stdlib.h>

struct update {
	struct job *job;
	hg_handle_t handle;
	struct request request;
	hg_bulk_t landing;
};

static void release(struct update *update)
{
	MUST(HG_Bulk_free(update->landing));
	MUST(HG_Free_input(update->handle, &update->request));
	MUST(HG_Destroy(update->handle));
	free(update);
}

static hg_return_t on_replied(const struct hg_cb_info *info)
{
	release(info->arg);
	return HG_SUCCESS;
}

static void reply(struct update *update)
{
	struct request *request = &update->request;

	if (!payload_is_intact(request->data, request->size, request->seed))
		update->job->corrupt_requests++;
	if (HG_Respond(update->handle, on_replied, update, &request->id))
		release(update);
}

/* A pull fails when its client has cut the connection. */
static hg_return_t on_pulled(const struct hg_cb_info *info)
{
	if (info->ret == HG_SUCCESS)
		reply(info->arg);
	else
		release(info->arg);
	return HG_SUCCESS;
}

static void pull(struct update *update)
{
	const struct hg_info *origin = HG_Get_info(update->handle);
	void *data = update->request.data;
	hg_size_t size = update->request.size;

	MUST(HG_Bulk_create(origin->hg_class, 1, &data, &size,
			    HG_BULK_WRITE_ONLY, &update->landing));
	if (HG_Bulk_transfer(origin->context, on_pulled, update, HG_BULK_PULL,
			     origin->addr, update->request.bulk, 0,
			     update->landing, 0, size, HG_OP_ID_IGNORE))
		release(update);
}

static hg_return_t on_request(hg_handle_t handle)
{
	struct update *update = allocate(sizeof(*update));

	update->job = HG_Context_get_data(HG_Get_info(handle)->context);
	update->handle = handle;
	MUST(HG_Get_input(handle, &update->request));
	if (update->request.bulk != HG_BULK_NULL)
		pull(update);
	else
		reply(update);
	return HG_SUCCESS;
}

static void publish_address(struct job *job, int index, hg_class_t *class)
{
	hg_size_t size = sizeof(job->published_address[index]);
	hg_addr_t self;

	MUST(HG_Addr_self(class, &self));
	MUST(HG_Addr_to_string(class, job->published_address[index], &size,
			       self));
	MUST(HG_Addr_free(class, self));
	job->server_ready = true;
}

void run_server(struct job *job, int index)
{
	struct transport transport =
		transport_open(job->server_address[index], on_request);

	MUST(HG_Context_set_data(transport.context, job, NULL));
	publish_address(job, index, transport.class);
	while (!job->stop_server)
		transport_progress(&transport);
	transport_close(&transport);
}
