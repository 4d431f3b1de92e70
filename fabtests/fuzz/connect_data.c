/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The data of rxm's connects, accepts and rejects, as the tap reads it. This
 * file plays rxm, which ignores the data's length and reuses its buffer.
 *
 * The input is a series of steps: a byte for what happens, one for the host or
 * connection, one for the length of the data, and the data.
 */
#include <netinet/in.h>

#include "core.h"
#include "fuzz.h"

#define CONNECTIONS 4
#define HOSTS 3
#define DATA_SIZE 24
#define EAGER_LIMIT 16384
#define MOST_ROUNDS 16

static struct rxm {
	struct fid_ep *eps[CONNECTIONS];
	bool connected[CONNECTIONS];
	/* Requests that the core provider has given, and rxm has yet to see. */
	int requests_owed;
	_Alignas(void *)
		uint8_t buffer[sizeof(struct fi_eq_cm_entry) + DATA_SIZE];
} rxm;

static struct fi_eq_cm_entry *const entry = (void *)rxm.buffer;

static struct sockaddr_storage address_of(unsigned int host)
{
	static const uint16_t families[HOSTS] = { AF_INET, AF_INET6, AF_IB };
	struct sockaddr_storage address;

	memset(&address, 1, sizeof(address));
	address.ss_family = families[host % HOSTS];
	return address;
}

/* By offset, as rxm lays them out, and not through the tap's own structs. */
static uint64_t field(size_t offset, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, entry->data + offset, size);
	return value;
}

static int slot_of(const struct fid *fid)
{
	for (int i = 0; i < CONNECTIONS; i++) {
		if ((struct fid *)rxm.eps[i] == fid)
			return i;
	}
	return -1;
}

static void close_connection(int slot)
{
	FUZZ_CHECK(slot >= 0 && !fi_close(&rxm.eps[slot]->fid));
	rxm.eps[slot] = NULL;
	rxm.connected[slot] = false;
}

/* A restarted peer's old connection is gone before rxm hears of the new one. */
static void check_no_older_life(const struct settle_conn *conn)
{
	const struct settle_conn *other;

	settle_list_for_each(&conn->peer->conns, struct settle_conn, other,
			     peer_link)
		FUZZ_CHECK(other->state == SETTLE_CONN_CONNECTING ||
			   other->remote_pid == conn->remote_pid);
}

static void handle_request(void)
{
	const struct sockaddr *from = entry->info->dest_addr;
	int slot = slot_of(NULL);
	uint64_t reply[2] = { (uint64_t)slot };
	const struct settle_conn *conn;

	FUZZ_CHECK(rxm.requests_owed--);
	if (field(0, 1) != 1 || field(2, 1) != 4 || field(3, 1) != 3 ||
	    field(8, 4) != EAGER_LIMIT || slot < 0)
		return;
	rxm.eps[slot] = core_endpoint();
	FUZZ_CHECK(!fi_accept(rxm.eps[slot], reply, sizeof(reply)));
	FUZZ_CHECK(settle_tap_active(core.tap));
	conn = settle_conn_of(&rxm.eps[slot]->fid);
	FUZZ_CHECK(conn->peer->name.family == from->sa_family);
	FUZZ_CHECK(conn->peer->name.port == field(4, 2));
	FUZZ_CHECK(conn->remote_pid == field(16, 8) >> 32);
	FUZZ_CHECK(settle_tap_eager_limit(core.tap) == EAGER_LIMIT);
	check_no_older_life(conn);
}

static void handle_event(uint32_t type, bool we_connected)
{
	if (type == FI_CONNREQ) {
		FUZZ_CHECK(!memcmp(entry->data, core.event.data,
				   settle_min(core.event.size, DATA_SIZE)));
		handle_request();
	} else if (type == FI_SHUTDOWN) {
		close_connection(slot_of(entry->fid));
	} else if (we_connected) {
		FUZZ_CHECK(settle_conn_of(entry->fid)->remote_pid ==
			   field(0, 8) >> 32);
	}
}

static void handle_error(void)
{
	struct fi_eq_err_entry error = { 0 };

	FUZZ_CHECK(fi_eq_readerr(&core.eq, &error, 0) > 0);
	FUZZ_CHECK(error.err_data_size == core.event.size);
	FUZZ_CHECK(!memcmp(error.err_data, core.event.data, core.event.size));
	close_connection(slot_of(error.fid));
}

/* Whatever arrived, the tap comes to rest, with nothing kept from rxm. */
static void progress(bool we_connected)
{
	struct fi_cq_data_entry completions[2];
	ssize_t ret = 1;
	uint32_t type;

	for (int i = 0; ret != -FI_EAGAIN || settle_tap_busy(core.tap); i++) {
		FUZZ_CHECK(i < MOST_ROUNDS);
		FUZZ_CHECK(fi_cq_read(&core.cq, completions, 2) == -FI_EAGAIN);
		ret = fi_eq_read(&core.eq, &type, entry, sizeof(rxm.buffer), 0);
		if (ret > 0)
			handle_event(type, we_connected);
		else if (ret == -FI_EAVAIL)
			handle_error();
	}
	FUZZ_CHECK(!rxm.requests_owed && settle_tap_active(core.tap));
}

static void request(unsigned int host)
{
	struct sockaddr_storage from = address_of(host);
	struct fi_info info = { .dest_addr = &from };

	core.event.type = FI_CONNREQ;
	core.event.info = &info;
	rxm.requests_owed++;
	progress(false);
}

static void connect_to(unsigned int host)
{
	struct sockaddr_storage to = address_of(host);
	uint8_t data[DATA_SIZE] = { 1, 1, 4, 3, [9] = EAGER_LIMIT >> 8 };
	int slot = slot_of(NULL);

	if (slot < 0)
		return;
	data[16] = (uint8_t)slot;
	rxm.eps[slot] = core_endpoint();
	if (fi_connect(rxm.eps[slot], &to, data, sizeof(data)))
		close_connection(slot);
}

static void answer(int slot, uint32_t type, int err)
{
	if (!rxm.eps[slot] || (type == FI_CONNECTED && rxm.connected[slot]))
		return;
	rxm.connected[slot] = true;
	core.event.fid = &rxm.eps[slot]->fid;
	core.event.type = type;
	core.event.err = err;
	progress(settle_conn_of(core.event.fid)->state ==
		 SETTLE_CONN_CONNECTING);
}

static void step(struct fuzz_input *input)
{
	uint8_t what = fuzz_byte(input), which = fuzz_byte(input);

	core.event = (struct core_event){
		.size = fuzz_byte(input) % (CORE_LONGEST_DATA + 1),
	};
	fuzz_take(input, core.event.data, core.event.size);
	if (what % 5 == 0)
		request(which);
	else if (what % 5 == 1)
		connect_to(which);
	else if (what % 5 == 2)
		answer(which % CONNECTIONS, FI_CONNECTED, 0);
	else if (what % 5 == 3)
		answer(which % CONNECTIONS, FI_SHUTDOWN, 0);
	else
		answer(which % CONNECTIONS, 0, FI_ECONNREFUSED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };

	rxm = (struct rxm){ 0 };
	core_open();
	while (input.left)
		step(&input);
	for (int i = 0; i < CONNECTIONS; i++) {
		if (rxm.eps[i])
			close_connection(i);
	}
	core_close();
	return 0;
}
