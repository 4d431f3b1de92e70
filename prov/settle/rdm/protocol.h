/* SPDX-License-Identifier: BSD-2-Clause */
/* What a wire protocol does for an RDM endpoint. rxm/ and tcp/ each have one.
 */
#ifndef SETTLE_RDM_PROTOCOL_H
#define SETTLE_RDM_PROTOCOL_H

#include "base/probe.h"
#include "rdm/config.h"
#include "track/request.h"

#define SETTLE_WAIT_FDS 2

struct settle_arrival;
struct settle_conn;
struct settle_peer;
struct settle_rdm;
struct settle_rdm_op;

struct settle_protocol {
	/* Of its endpoint, which starts with a struct settle_rdm. */
	size_t size;
	void (*read_config)(struct settle_rdm_config *config,
			    const struct settle_quirks *quirks);

	/* `destroy` follows even if this fails. */
	int (*open)(struct settle_rdm *rdm, const struct fi_info *info);
	/* Starts to listen, and sets the endpoint's name. */
	int (*enable)(struct settle_rdm *rdm, bool waits);
	/* Ends the connections of an endpoint that is closing, if it can. */
	void (*stop)(struct settle_rdm *rdm);
	void (*destroy)(struct settle_rdm *rdm);
	int (*set_name)(struct settle_rdm *rdm, void *address, size_t size);
	int (*get_name)(struct settle_rdm *rdm, void *address, size_t *size);
	/* Returns how many there are. */
	int (*wait_fds)(struct settle_rdm *rdm, int fds[SETTLE_WAIT_FDS]);

	/* One round of all that the endpoint does by itself. */
	void (*progress)(struct settle_rdm *rdm);
	/* The same, until nothing more has happened. */
	void (*collect)(struct settle_rdm *rdm);
	int (*trywait)(struct settle_rdm *rdm);

	/* Starts a handshake. */
	int (*connect)(struct settle_rdm *rdm, struct settle_peer *peer,
		       struct settle_conn **conn);
	/* The same for a session. After an error, the caller breaks it. */
	int (*reconnect)(struct settle_conn *conn);
	/* On a connection that is up. */
	ssize_t (*transmit)(struct settle_conn *conn,
			    const struct settle_request *request);
	/* Passes on the sends that it holds, and calls settle_burst_end. */
	void (*send_burst)(struct settle_conn *conn);
	/* A receive has matched it. This may finish and free it. */
	void (*matched)(struct settle_arrival *arrival);
	/*
	 * The timer's look at a watched connection: it ends the transmits that
	 * are aborting. Returns the time until another look is of use.
	 */
	uint64_t (*look)(struct settle_conn *conn);

	/* These three are for sessions. This is false if it is of no use. */
	bool (*withdraw)(struct settle_rdm_op *op);
	/* On a connection that is up, if it can be said without waiting. */
	void (*say_goodbye)(struct settle_conn *conn);
	/* Nothing has come for a while: what is kept for resending can go. */
	void (*tidy)(struct settle_conn *conn);

	/* The rest are optional. This says why an atomic cannot be posted. */
	int (*check_atomic)(const struct settle_rdm *rdm,
			    const struct settle_request *request);
	const char *(*strerror)(struct settle_rdm *rdm, int prov_errno);
	/* Makes progress for a moment, until injects and goodbyes leave. */
	void (*flush)(struct settle_rdm *rdm);
	/* Sets the socket of a connection that the core provider made. */
	void (*find_socket)(struct settle_conn *conn);
	/* On verbs: an empty write, and what the peer's host has to say. */
	void (*probe)(struct settle_conn *conn);
	enum settle_answer (*ask_host)(struct settle_conn *conn);
};

#endif
