/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef FAILOVER_H
#define FAILOVER_H

#include <mercury.h>
#include <mercury_bulk.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	CLIENT_COUNT = 2,
	/* One server is disturbed, and the other must never notice. */
	VICTIM = 0,
	BYSTANDER = 1,
	SERVER_COUNT = 2,
	WINDOW = 8,
	SMALL_SIZE = 64,
	LARGE_SIZE = 200 * 1000, /* rxm sends this by rendezvous */
	BULK_SIZE = 256 * 1024,
};

struct client_counts {
	atomic_int answers;
	atomic_int timeouts;
	atomic_int errors;
	atomic_int in_flight;
};

/* One copy, in memory that all the processes share. */
struct job {
	const char *client_address;
	char server_address[SERVER_COUNT][256];
	char published_address[SERVER_COUNT][256];
	uint32_t size;
	bool bulk;
	double patience; /* seconds to wait for anything that must happen */

	atomic_bool server_ready;
	/* Clients cancel nothing. */
	atomic_bool patient;
	atomic_bool stop_clients;
	atomic_bool stop_server;
	atomic_int corrupt_requests;
	struct client_counts clients[CLIENT_COUNT][SERVER_COUNT];
};

/* The payload is in data, or else the server pulls it from bulk. */
struct request {
	uint64_t id;
	uint32_t seed;
	uint32_t size;
	hg_bulk_t bulk;
	uint8_t *data;
};

struct transport {
	hg_class_t *class;
	hg_context_t *context;
	hg_id_t rpc;
};

#define MUST(call) require_success((call), #call)

_Noreturn void fail(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
void require_success(hg_return_t result, const char *call);
void *allocate(size_t size);
double now(void);

void payload_fill(uint8_t *data, uint32_t size, uint32_t seed);
bool payload_is_intact(const uint8_t *data, uint32_t size, uint32_t seed);

/* With a handler, the transport listens. */
struct transport transport_open(const char *address, hg_rpc_cb_t handler);
void transport_progress(const struct transport *transport);
void transport_close(const struct transport *transport);

void run_server(struct job *job, int index);
void run_client(struct job *job, int index);
void cancel_one_of_many(const struct job *job, pid_t server_pid);

#endif
