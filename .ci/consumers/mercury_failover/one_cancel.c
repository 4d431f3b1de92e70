// SPDX-License-Identifier: BSD-2-Clause
/* Of a hundred requests to a stopped server, one is cancelled. */
#include "failover.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	REQUESTS = 100,
	CANCELED = 50
};

static struct call {
	hg_handle_t handle;
	struct request request;
	bool done;
	hg_return_t result;
} calls[REQUESTS + 1];

static hg_return_t on_callback(const struct hg_cb_info *info)
{
	struct call *call = info->arg;

	if (call->done)
		fail("a forward got a second callback");
	call->done = true;
	call->result = info->ret;
	return HG_SUCCESS;
}

static void forward(const struct job *job, const struct transport *transport,
		    hg_addr_t server, struct call *call)
{
	uint32_t id = (uint32_t)(call - calls);

	call->request = (struct request){ .id = id,
					  .seed = id,
					  .size = job->size,
					  .data = allocate(job->size) };
	payload_fill(call->request.data, job->size, id);
	MUST(HG_Create(transport->context, server, transport->rpc,
		       &call->handle));
	MUST(HG_Forward(call->handle, on_callback, call, &call->request));
}

static void await(const struct job *job, const struct transport *transport,
		  const struct call *call, hg_return_t result)
{
	double start = now();

	while (!call->done) {
		if (now() - start > job->patience)
			fail("request %d has no callback", (int)(call - calls));
		transport_progress(transport);
	}
	if (call->result != result)
		fail("request %d ended with %s", (int)(call - calls),
		     HG_Error_to_string(call->result));
}

void cancel_one_of_many(const struct job *job, pid_t server_pid)
{
	struct transport transport = transport_open(job->client_address, NULL);
	hg_addr_t server;

	MUST(HG_Addr_lookup2(transport.class, job->published_address[VICTIM],
			     &server));
	forward(job, &transport, server, &calls[REQUESTS]);
	await(job, &transport, &calls[REQUESTS], HG_SUCCESS);
	kill(server_pid, SIGSTOP);
	for (int i = 0; i < REQUESTS; i++)
		forward(job, &transport, server, &calls[i]);
	transport_progress(&transport);
	MUST(HG_Cancel(calls[CANCELED].handle));
	await(job, &transport, &calls[CANCELED], HG_CANCELED);
	kill(server_pid, SIGCONT);
	for (int i = 0; i <= REQUESTS; i++) {
		await(job, &transport, &calls[i],
		      i == CANCELED ? HG_CANCELED : HG_SUCCESS);
		MUST(HG_Destroy(calls[i].handle));
		free(calls[i].request.data);
	}
	MUST(HG_Addr_free(transport.class, server));
	transport_close(&transport);
	printf("client: one request was cancelled, and %d answered\n",
	       REQUESTS - 1);
}
