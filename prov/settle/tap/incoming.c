/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Messages that arrive in several steps. If the connection ends first, rxm
 * loses the receive, or crashes: on a partly segmented message at once, and on
 * an unexpected rendezvous request when a receive matches it. We let each run
 * to its end instead, flagged as lost.
 */
#include "tap/state.h"

/* A rendezvous request, in the receive buffer that is its context. */
struct incoming {
	struct settle_marker marker;
	struct settle_conn *conn;
	struct settle_list link;
	uint64_t msg_id;
	/* A receive has matched; its first buffer starts here. */
	bool reading;
	const char *target;
	/* A bit for each region that rxm has not set out to read. */
	unsigned int unasked;
};

static void *context_of(const struct incoming *incoming)
{
	return (void *)(uintptr_t)incoming->marker.link.key;
}

static struct settle_rxm_packet *packet_of(const struct incoming *incoming)
{
	return settle_packet_at(incoming->conn->tap, context_of(incoming));
}

static struct settle_rxm_header *header_of(const struct incoming *incoming)
{
	return &packet_of(incoming)->header;
}

static void flag_as_lost(struct settle_conn *conn,
			 struct settle_rxm_header *header)
{
	header->flags |= SETTLE_MESSAGE_LOST;
	if (conn->err == FI_EHOSTUNREACH)
		header->flags |= SETTLE_MESSAGE_HOST_SILENT;
	settle_peer_harm_locked(conn->tap, conn->peer);
}

void settle_incoming_segment_locked(struct settle_conn *conn,
				    const struct settle_rxm_header *header)
{
	/*
	 * A sender whose post failed halfway has left its last message open.
	 * The rest of the batch still needs its room in the relay.
	 */
	if (conn->in_segments && settle_rxm_starts_operation(header) &&
	    settle_relay_reserve(&conn->tap->relay, SETTLE_RELAY_BATCH + 1))
		settle_incoming_play_locked(conn);
	conn->in_segments = (header->ctrl_data & SETTLE_RXM_SEGMENT_MASK) !=
			    SETTLE_RXM_SEGMENT_LAST;
	conn->last_segment = *header;
	settle_conn_stir_locked(conn);
}

/* An empty last segment: rxm reports the message as truncated. */
bool settle_incoming_play_locked(struct settle_conn *conn)
{
	struct settle_rxm_packet *packet;

	if (!conn->in_segments)
		return false;
	packet = settle_carrier_forge_locked(conn);
	if (packet) {
		packet->header = conn->last_segment;
		packet->header.segment_size = 0;
		packet->header.segment_number++;
		packet->header.ctrl_data |= SETTLE_RXM_SEGMENT_LAST;
		flag_as_lost(conn, &packet->header);
		conn->in_segments = false;
	}
	return true;
}

static void forget_locked(struct incoming *incoming)
{
	struct settle_tap *tap = incoming->conn->tap;

	incoming->conn->reading -= incoming->reading;
	tap->in_flight -= incoming->reading;
	settle_table_remove(&tap->markers, &incoming->marker.link);
	settle_list_move(&tap->unused_incoming, &incoming->link);
}

static struct incoming *find_locked(struct settle_tap *tap, const void *context)
{
	struct settle_marker *marker = settle_marker_find_locked(tap, context);

	if (!marker || marker->kind != SETTLE_IS_INCOMING)
		return NULL;
	return settle_container(marker, struct incoming, marker);
}

/*
 * Makes a packet an empty eager message. If it has matched already, rxm copies
 * nothing, and the size accounts for its room in a multi-receive buffer.
 */
void settle_incoming_lose_locked(struct settle_conn *conn, void *context)
{
	struct settle_tap *tap = conn->tap;
	struct settle_rxm_header *header =
		&settle_packet_at(tap, context)->header;

	header->type = SETTLE_RXM_EAGER;
	if (settle_compat_rxm_holding(tap->quirks, context,
				      tap->packet_offset) !=
	    SETTLE_RXM_HOLDS_RECEIVE)
		header->size = 0;
	flag_as_lost(conn, header);
}

/* A request that we cannot follow is lost, and a cut tells its sender so. */
static void give_up_locked(struct settle_conn *conn, void *context)
{
	settle_incoming_lose_locked(conn, context);
	atomic_store(&conn->tap->troubled, true);
	settle_conn_wish_locked(conn, &conn->wants_cut);
}

void settle_incoming_request_locked(struct settle_conn *conn, void *context)
{
	struct settle_tap *tap = conn->tap;
	struct incoming *incoming = find_locked(tap, context);

	/* The buffer's last request was discarded, which we do not see. */
	if (incoming)
		forget_locked(incoming);
	if (settle_list_empty(&tap->unused_incoming)) {
		incoming = malloc(sizeof(*incoming));
		if (!incoming) {
			give_up_locked(conn, context);
			return;
		}
	} else {
		incoming = settle_list_first(&tap->unused_incoming,
					     struct incoming, link);
		settle_list_remove(&incoming->link);
	}
	*incoming = (struct incoming){
		.conn = conn,
		.msg_id = settle_packet_at(tap, context)->header.msg_id,
	};
	settle_list_append(&conn->incoming, &incoming->link);
	settle_marker_add_locked(tap, &incoming->marker, SETTLE_IS_INCOMING,
				 context);
}

static void begin_reading_locked(struct incoming *incoming,
				 struct settle_conn *conn,
				 const struct iovec *iov, size_t count)
{
	struct settle_tap *tap = conn->tap;

	incoming->reading = true;
	incoming->unasked =
		(1U << settle_min(packet_of(incoming)->request.count,
				  (uint8_t)SETTLE_RXM_IOV_LIMIT)) -
		1;
	incoming->target = count ? iov->iov_base : NULL;
	/* Only now do we learn which end of a loopback it came to. */
	incoming->conn = conn;
	settle_list_move(&conn->incoming, &incoming->link);
	conn->reading++;
	tap->in_flight++;
	/* The close had not seen this transfer when it chose whom to cut. */
	if (tap->stopping && !settle_conn_dying(conn))
		settle_conn_wish_locked(conn, &conn->wants_cut);
	settle_core_cq_choose_locked(tap);
}

static void note_asked(struct incoming *incoming, uint64_t addr, uint64_t key)
{
	const struct settle_rxm_region *regions =
		packet_of(incoming)->request.regions;

	for (unsigned int i = 0; i < SETTLE_RXM_IOV_LIMIT; i++) {
		if (incoming->unasked & 1U << i && regions[i].addr == addr &&
		    regions[i].key == key) {
			incoming->unasked &= ~(1U << i);
			return;
		}
	}
}

void settle_incoming_reading_locked(struct settle_conn *conn, void *context,
				    const struct iovec *iov, size_t count,
				    uint64_t addr, uint64_t key)
{
	struct incoming *incoming = find_locked(conn->tap, context);

	if (!incoming)
		return;
	if (!incoming->reading)
		begin_reading_locked(incoming, conn, iov, count);
	note_asked(incoming, addr, key);
}

/*
 * rxm waits for a read of every region, even of those that a short receive
 * does not reach. It has asked for all that it wants before one completes.
 */
static void skip_unasked_locked(struct incoming *incoming)
{
	struct settle_relay *relay = &incoming->conn->tap->relay;
	const struct settle_core_entry success = {
		.entry = { .op_context = context_of(incoming),
			   .flags = FI_RMA | FI_READ },
	};

	if (!incoming->unasked ||
	    !settle_relay_reserve(relay,
				  SETTLE_RXM_IOV_LIMIT + SETTLE_RELAY_BATCH))
		return;
	for (; incoming->unasked; incoming->unasked &= incoming->unasked - 1)
		settle_relay_push(relay, &success);
}

ssize_t settle_incoming_readv(struct fid_ep *ep, const struct iovec *iov,
			      void **desc, size_t count, fi_addr_t source,
			      uint64_t addr, uint64_t key, void *context)
{
	struct settle_tap *tap = settle_conn_of(&ep->fid)->tap;

	settle_lock(&tap->lock);
	settle_incoming_reading_locked(settle_conn_of(&ep->fid), context, iov,
				       count, addr, key);
	settle_unlock(&tap->lock);
	return tap->real_rma_ops->readv(ep, iov, desc, count, source, addr, key,
					context);
}

/* On an error rxm would leak the buffer and its regions, so it sees none. */
void settle_incoming_done_locked(struct settle_marker *marker,
				 struct settle_core_entry *result)
{
	struct incoming *incoming =
		settle_container(marker, struct incoming, marker);
	struct settle_conn *conn = incoming->conn;
	bool acknowledged = result->entry.flags & FI_SEND;

	if (!result->err && !acknowledged && conn->state == SETTLE_CONN_CLOSING)
		result->err = FI_ECANCELED;
	if (result->err) {
		settle_teardown_begin_locked(
			conn, settle_core_error(conn->tap, result));
		if (!acknowledged)
			flag_as_lost(conn, header_of(incoming));
		/*
		 * rxm would answer a success on the endpoint that it has
		 * closed.
		 */
		if (conn->state < SETTLE_CONN_PLAYED || acknowledged)
			result->err = 0;
	}
	if (acknowledged || result->err)
		forget_locked(incoming);
	else
		skip_unasked_locked(incoming);
}

ssize_t settle_incoming_fake_locked(struct settle_conn *conn, void *context,
				    uint64_t flags)
{
	struct settle_core_entry success = {
		.entry = { .op_context = context, .flags = flags },
	};
	struct incoming *incoming = find_locked(conn->tap, context);

	if (!settle_relay_reserve(&conn->tap->relay, 1))
		return -FI_EAGAIN;
	if (flags & FI_READ)
		flag_as_lost(conn,
			     &settle_packet_at(conn->tap, context)->header);
	else if (incoming)
		forget_locked(incoming);
	settle_relay_push(&conn->tap->relay, &success);
	if (incoming && flags & FI_READ)
		skip_unasked_locked(incoming);
	return 0;
}

/* For the requests that no receive has matched. */
void settle_incoming_spoil_locked(struct settle_conn *conn)
{
	struct incoming *incoming;

	settle_list_for_each_safe(&conn->incoming, struct incoming, incoming,
				  link) {
		struct settle_rxm_header *header = header_of(incoming);

		if (incoming->reading)
			continue;
		if (header->type == SETTLE_RXM_REQUEST &&
		    header->msg_id == incoming->msg_id)
			settle_incoming_lose_locked(conn, context_of(incoming));
		forget_locked(incoming);
	}
}

void settle_incoming_release_locked(struct settle_conn *conn)
{
	struct incoming *incoming;

	settle_incoming_spoil_locked(conn);
	settle_list_for_each_safe(&conn->incoming, struct incoming, incoming,
				  link)
		forget_locked(incoming);
}

static bool conn_writes_to(struct settle_conn *conn, const char *buf,
			   size_t size)
{
	struct incoming *incoming;

	/* We do not see where segments go, but they do not take long. */
	if (conn->in_segments)
		return true;
	settle_list_for_each(&conn->incoming, struct incoming, incoming, link) {
		if (incoming->reading && incoming->target >= buf &&
		    incoming->target < buf + size)
			return true;
	}
	return false;
}

bool settle_tap_writes_to(struct settle_tap *tap, const void *buf, size_t size)
{
	struct settle_conn *conn;
	bool writes;

	settle_lock(&tap->lock);
	writes = tap->relay.read < tap->relay.last_success;
	settle_list_for_each(&tap->all_conns, struct settle_conn, conn,
			     tap_link)
		writes = writes || conn_writes_to(conn, buf, size);
	settle_unlock(&tap->lock);
	return writes;
}

void settle_incoming_destroy(struct settle_tap *tap)
{
	struct incoming *incoming;

	settle_list_for_each_safe(&tap->unused_incoming, struct incoming,
				  incoming, link)
		free(incoming);
}
