/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Preloaded, this makes Soft-RoCE give up on a silent host as a real NIC does.
 * libfabric asks for 7 retries, which Soft-RoCE reads as "for ever".
 */
#include <dlfcn.h>
#include <stdint.h>

#define RETRIES 2 /* of about two seconds each */

/* The start of struct rdma_conn_param, so that its header is not needed. */
struct conn_param {
	const void *private_data;
	uint8_t private_data_len;
	uint8_t responder_resources;
	uint8_t initiator_depth;
	uint8_t flow_control;
	uint8_t retry_count;
};

/* The accepting side takes its retry count from the connection request. */
int rdma_connect(void *id, struct conn_param *param)
{
	int (*next)(void *, struct conn_param *) =
		dlsym(dlopen("librdmacm.so.1", RTLD_NOW), "rdma_connect");

	if (param && param->retry_count > RETRIES)
		param->retry_count = RETRIES;
	return next(id, param);
}
