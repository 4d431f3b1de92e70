// SPDX-License-Identifier: BSD-2-Clause
/* What client and server share: Mercury's setup and the request format. */
#include "failover.h"

#include <mercury_proc.h>
#include <mercury_proc_bulk.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	PROGRESS_MILLISECONDS = 20
};

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	printf("failed: ");
	vprintf(format, arguments);
	printf("\n");
	va_end(arguments);
	_exit(EXIT_FAILURE);
}

void require_success(hg_return_t result, const char *call)
{
	if (result != HG_SUCCESS)
		fail("%s: %s", call, HG_Error_to_string(result));
}

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		fail("out of memory");
	return memory;
}

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static uint8_t payload_byte(uint32_t offset, uint32_t seed)
{
	return offset + (offset >> 8) + seed;
}

void payload_fill(uint8_t *data, uint32_t size, uint32_t seed)
{
	for (uint32_t i = 0; i < size; i++)
		data[i] = payload_byte(i, seed);
}

bool payload_is_intact(const uint8_t *data, uint32_t size, uint32_t seed)
{
	for (uint32_t i = 0; i < size; i++)
		if (data[i] != payload_byte(i, seed))
			return false;
	return true;
}

static hg_return_t proc_request(hg_proc_t proc, void *argument)
{
	struct request *request = argument;

	if (hg_proc_get_op(proc) == HG_FREE) {
		free(request->data);
		return hg_proc_hg_bulk_t(proc, &request->bulk);
	}
	MUST(hg_proc_uint64_t(proc, &request->id));
	MUST(hg_proc_uint32_t(proc, &request->seed));
	MUST(hg_proc_uint32_t(proc, &request->size));
	MUST(hg_proc_hg_bulk_t(proc, &request->bulk));
	if (hg_proc_get_op(proc) == HG_DECODE)
		request->data = allocate(request->size);
	if (request->bulk != HG_BULK_NULL)
		return HG_SUCCESS;
	return hg_proc_bytes(proc, request->data, request->size);
}

/* The reply is the request's id. */
static hg_return_t proc_reply(hg_proc_t proc, void *id)
{
	return hg_proc_uint64_t(proc, id);
}

struct transport transport_open(const char *address, hg_rpc_cb_t handler)
{
	struct hg_init_info info = HG_INIT_INFO_INITIALIZER;
	struct transport transport;

	/* Otherwise Mercury would turn a large request into a bulk transfer. */
	info.na_init_info.max_unexpected_size = LARGE_SIZE + 4096;
	info.no_bulk_eager = true;
	info.request_post_init = CLIENT_COUNT * WINDOW;
	info.request_post_incr = WINDOW;
	transport.class =
		HG_Init_opt2(address, handler != NULL, HG_VERSION(2, 4), &info);
	if (!transport.class)
		fail("Mercury cannot open %s", address);
	transport.context = HG_Context_create(transport.class);
	transport.rpc = HG_Register_name(transport.class, "update",
					 proc_request, proc_reply, handler);
	if (!transport.context || !transport.rpc)
		fail("Mercury cannot create a context and register an RPC");
	return transport;
}

void transport_progress(const struct transport *transport)
{
	hg_return_t result;

	result = HG_Progress(transport->context, PROGRESS_MILLISECONDS);
	if (result != HG_TIMEOUT)
		require_success(result, "HG_Progress");
	do
		result = HG_Trigger(transport->context, 0, 1, NULL);
	while (result == HG_SUCCESS);
	if (result != HG_TIMEOUT)
		require_success(result, "HG_Trigger");
}

void transport_close(const struct transport *transport)
{
	MUST(HG_Context_destroy(transport->context));
	MUST(HG_Finalize(transport->class));
}
