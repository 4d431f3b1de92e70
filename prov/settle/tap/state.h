/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The tap's own state. Its lock covers all of it. Only calls that come from
 * rxm, and so hold rxm's lock too, may call the core provider or change a
 * connection's state.
 */
#ifndef SETTLE_TAP_STATE_H
#define SETTLE_TAP_STATE_H

#include "base/list.h"
#include "base/lock.h"
#include "base/table.h"
#include "compat/compat.h"
#include "tap/grants.h"
#include "tap/relay.h"
#include "tap/tap.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

/* What a context in the core completion queue stands for. */
struct settle_marker {
	struct settle_table_link link;
	enum {
		SETTLE_IS_PROBE,
		SETTLE_IS_SEND,
		SETTLE_IS_INCOMING
	} kind;
};

/* One of rxm's receive buffers, kept back to carry packets of our making. */
struct settle_carrier {
	void *buf;
	size_t len;
	void *desc;
	void *context;
};

enum settle_conn_state {
	SETTLE_CONN_NEW,
	SETTLE_CONN_CONNECTING,
	SETTLE_CONN_ACCEPTING,
	SETTLE_CONN_UP,
	/* Shut down; the device's last completions are still to come. */
	SETTLE_CONN_FLUSHING,
	/* We answer in the peer's place. */
	SETTLE_CONN_PLAYING,
	/* Ready for rxm to hear of the shutdown. */
	SETTLE_CONN_PLAYED,
	SETTLE_CONN_CLOSING,
};

struct settle_conn {
	struct fi_ops fid_ops, *real_fid_ops;
	struct fid_ep *ep;
	struct settle_tap *tap;
	struct settle_peer *peer;
	struct settle_list peer_link;
	struct settle_list tap_link;
	/* On the tap's `working` list while it has a wish or is dying. */
	struct settle_list work_link;
	/* On the tap's `expecting` list while a transfer waits on the peer. */
	struct settle_list quiet_link;
	/* By rxm's number for it, which incoming packets carry. */
	struct settle_table_link by_number;
	bool numbered;
	/* By its endpoint, which events name. */
	struct settle_table_link by_address;
	uint64_t fences_before;
	/*
	 * The table that the core provider will free; NULL until we take over.
	 */
	struct fi_ops_msg *own_msg_ops;
	bool was_up;
	enum settle_conn_state state;
	uint32_t remote_pid;

	bool wants_cut;
	bool wants_probe;
	/* The peer ended it, and so holds none of our keys any more. */
	bool peer_closed;
	/* The core provider has seen its end. */
	bool heard_shutdown;
	/* We ended it, which says nothing about the peer's health. */
	bool cut;
	int err;

	struct settle_marker probe;
	unsigned int probes_out;
	/* The probe in flight was prompted by silence, not by an error. */
	bool probing_silence;
	bool flush_probe_sent;
	bool flushed;
	/* If the device never flushed: our own, which wait for the close. */
	struct settle_relay late_flushes;
	uint64_t flush_limit;
	unsigned int flush_looks;
	uint64_t work_round;
	unsigned int quiet_rounds;
	/*
	 * rxm must have read this many entries before it closes the endpoint.
	 */
	uint64_t entries_needed;

	bool stirred;
	uint64_t quiet_since;
	uint64_t last_probe;

	struct settle_list sends;
	struct settle_list played_sends;
	struct settle_list incoming;
	unsigned int reading;
	/* A peer sends one segmented message at a time. */
	bool in_segments;
	struct settle_rxm_header last_segment;
	struct settle_carrier carrier;
};

struct settle_peer {
	struct settle_table_link by_name;
	struct settle_name name;
	struct settle_list conns;
	/* While it has no connection: on the tap's list of remembered peers. */
	struct settle_list idle_link;
	struct settle_list news_link;
	unsigned int news;

	/* Why its last connection ended, or is about to. */
	int err;
	bool lost;
	bool was_up;
	/* A loss is told of once it has failed an operation. */
	bool harmed;
	bool untold;
	int told_err;
	struct settle_list loss_link;

	uint64_t last_attempt;
	uint64_t refused_since;
	/* Since when it has claimed to be connected to us already. */
	uint64_t already_since;

	/* The hard error that the next post gets. */
	int verdict;
};

struct settle_send {
	struct settle_tap *tap;
	struct settle_conn *conn;
	/* On its connection's list, or the tap's lost or unused list. */
	struct settle_list link;
	uint64_t wr_id;
	size_t result_len;
	bool posting;
	enum settle_rxm_type type;
	/* While rxm waits for the peer's reply: by the packet's msg_id. */
	bool awaiting;
	struct settle_table_link by_id;
	bool marked;
	struct settle_marker marker;
	bool doomed;
	int err;
	/* What rxm registered for it, and will close if it finishes it. */
	struct fid_mr *mrs[SETTLE_RXM_IOV_LIMIT];
	unsigned int mr_count;
	struct settle_grant grants[SETTLE_RXM_IOV_LIMIT];
};

struct settle_tap {
	/* The data path reads only these. */
	struct fi_ops_cq cq_ops, *real_cq_ops;
	ssize_t (*real_read)(struct fid_cq *cq, void *buf, size_t count);
	size_t packet_offset;

	struct settle_lock lock;
	atomic_bool active;
	atomic_bool troubled;
	_Atomic size_t eager_limit;
	const struct settle_quirks *quirks;
	bool stopping;
	bool hurry;
	/* rxm posts too few receives to spare one. */
	bool short_of_receives;
	void (*alert)(void *owner);
	void *owner;
	_Atomic uint64_t *loss_count;

	struct fid_fabric *fabric;
	struct fid_cq *cq;
	struct fid_eq *eq;
	struct settle_keys *keys;
	struct fi_ops_eq eq_ops, *real_eq_ops;
	struct fi_ops listener_ops, *real_listener_ops;
	/* The last look at the event queue, by rxm or a wait, found one. */
	atomic_bool events_unread;
	/* A connection was closed since the last fence or empty read. */
	bool may_have_stale_events;
	uint64_t fences_written, fences_read;
	struct settle_table bound_conns;

	/* The connections share these tables. */
	struct fi_ops_cm cm_ops, *real_cm_ops;
	struct fi_ops_msg msg_ops, opening_msg_ops, real_msg_ops;
	struct fi_ops_rma rma_ops, *real_rma_ops;
	struct fi_ops_msg srx_ops, *real_srx_ops;
	struct settle_carrier srx_carrier;
	/* Posts in progress that want to see their packets go out. */
	unsigned int watching;

	struct settle_relay relay;
	/* The relay ran empty: rxm gets a round without entries. */
	bool round_ended;
	bool batch_fits;
	bool wants_arming;
	bool armed;
	/* rxm is reading the queue dry after a close, and must get it all. */
	bool closing_conn;
	uint64_t work_round;
	struct settle_table markers;
	/* Probes and reads in flight: successes need a closer look. */
	unsigned int in_flight;

	struct settle_table conns;
	struct settle_list all_conns;
	/* Those whose probes have not come back, by work_link. */
	struct settle_list closed_conns;
	struct settle_list working;
	struct settle_list expecting;

	struct settle_table peers;
	struct settle_list idle_peers;
	size_t idle_count;
	size_t lost_count;
	struct settle_list news;
	struct settle_list losses;

	struct settle_table awaited;
	struct settle_list lost_sends;
	bool abandoned_sends;
	struct settle_list unused_sends;
	struct settle_list unused_incoming;

	/* The connection request that rxm is about to see, or is handling. */
	struct {
		bool held;
		bool known;
		uint32_t eager_limit;
		struct settle_name name;
		uint32_t pid;
		size_t size;
		_Alignas(void *) char event[sizeof(struct fi_eq_cm_entry) +
					    sizeof(struct settle_rxm_connect)];
	} request;
	bool has_event_error;
	struct fi_eq_err_entry event_error;
};

static inline bool settle_conn_dying(const struct settle_conn *conn)
{
	return conn->state >= SETTLE_CONN_FLUSHING;
}

static inline struct settle_conn *settle_conn_of(const struct fid *fid)
{
	return settle_container(fid->ops, struct settle_conn, fid_ops);
}

static inline struct settle_rxm_packet *
settle_packet_at(const struct settle_tap *tap, void *context)
{
	return (struct settle_rxm_packet *)((char *)context +
					    tap->packet_offset);
}

/* rxm's other threads may be reading the slot. */
#define settle_set_slot(slot, function) \
	__atomic_store_n(&(slot), function, __ATOMIC_RELAXED)

/* tap.c */
void settle_tap_step_back(struct settle_tap *tap, const char *reason);
struct settle_marker *settle_marker_find_locked(struct settle_tap *tap,
						const void *context);
void settle_marker_add_locked(struct settle_tap *tap,
			      struct settle_marker *marker, int kind,
			      const void *context);

/* install.c */
/* False without the memory for another connection. */
bool settle_tap_prepare_accept(struct settle_tap *tap);

/* core_cq.c */
void settle_core_cq_patch(struct settle_tap *tap, struct fid_cq *cq);
void settle_core_cq_choose_locked(struct settle_tap *tap);
/* Takes all that the core queue has. False if memory ran out first. */
bool settle_core_cq_empty_locked(struct settle_tap *tap);

/* core_eq.c */
void settle_core_eq_reject_held_locked(struct settle_tap *tap);
void settle_core_eq_patch(struct settle_tap *tap, struct fid_eq *eq);
void settle_core_eq_patch_listener(struct settle_tap *tap, struct fid_pep *pep);
/* NULL unless it is a tapped event queue. */
struct settle_tap *settle_core_eq_tap(struct fid *fid);

/* conn.c */
void settle_conn_patch(struct settle_conn *conn, struct fid_ep *ep);
/* NULL unless it is a tapped endpoint. */
struct settle_conn *settle_conn_from(struct fid *fid);
struct settle_conn *settle_conn_numbered_locked(struct settle_tap *tap,
						uint64_t number);
/* Puts it on the tap's `working` list. */
void settle_conn_attend_locked(struct settle_conn *conn);
void settle_conn_wish_locked(struct settle_conn *conn, bool *wish);
/* After a transfer that waits on the peer has begun, moved or ended. */
void settle_conn_stir_locked(struct settle_conn *conn);

/* carrier.c */
void settle_carrier_patch_srx(struct settle_tap *tap, struct fid_ep *srx);
ssize_t settle_carrier_recv(struct fid_ep *ep, void *buf, size_t len,
			    void *desc, fi_addr_t source, void *context);
/* A zeroed packet that rxm will take as the peer's, or NULL for now. */
struct settle_rxm_packet *settle_carrier_forge_locked(struct settle_conn *conn);
void settle_carrier_give_back(struct settle_conn *conn);

/* teardown.c */
/* What a core error means for the operations on its connection. */
int settle_core_error(const struct settle_tap *tap,
		      const struct settle_core_entry *result);
/* Records the end of a connection; begin also stops it and plays it out. */
void settle_teardown_note_locked(struct settle_conn *conn, int err);
void settle_teardown_begin_locked(struct settle_conn *conn, int err);
/* True while this end, or the other end of a loopback, is being flushed. */
bool settle_teardown_flushing(const struct settle_conn *conn);
/* Grants wishes and moves the dying connections along. */
void settle_teardown_work_locked(struct settle_tap *tap);
void settle_teardown_end_round_locked(struct settle_tap *tap);
struct settle_conn *settle_teardown_ready_locked(struct settle_tap *tap);

/* dying.c */
void settle_dying_patch(struct fid_ep *ep);
void settle_dying_release_locked(struct settle_conn *conn);

/* probe.c */
/* Frees a closed connection, now or when its probes are back. */
void settle_probe_release_locked(struct settle_conn *conn);
void settle_probe_destroy(struct settle_tap *tap);
bool settle_probe_send_locked(struct settle_conn *conn);
void settle_probe_done_locked(struct settle_marker *marker,
			      const struct settle_core_entry *result);
/* Returns when to look again. */
uint64_t settle_probe_if_quiet_locked(struct settle_conn *conn, uint64_t since,
				      uint64_t now);

/* peer.c */
struct settle_peer *settle_peer_find_locked(struct settle_tap *tap,
					    const struct settle_name *name);
int settle_peer_attach_locked(struct settle_conn *conn,
			      const struct settle_name *name);
void settle_peer_detach_locked(struct settle_conn *conn);
void settle_peer_connected_locked(struct settle_conn *conn);
void settle_peer_dying_locked(struct settle_conn *conn);
void settle_peer_harm_locked(struct settle_tap *tap, struct settle_peer *peer);
void settle_peer_set_lost_locked(struct settle_tap *tap,
				 struct settle_peer *peer, int err);
void settle_peer_destroy_all(struct settle_tap *tap);

/* refusal.c */
void settle_refusal_note_locked(struct settle_conn *conn,
				const struct fi_eq_err_entry *error);
/* 0 if the attempt to connect may go ahead. */
int settle_refusal_check_locked(struct settle_conn *conn);
bool settle_refusal_needs_restart_locked(struct settle_peer *peer);

/* salvage.c */
/* Turns a failed receive into a success, if rxm would lose something by it. */
void settle_salvage_locked(struct settle_tap *tap,
			   struct settle_core_entry *result);

/* stale.c */
/* These two are false without the memory for a fence. */
bool settle_stale_fence_locked(struct settle_tap *tap);
bool settle_stale_conn_bound_locked(struct settle_conn *conn);
void settle_stale_conn_closed_locked(struct settle_conn *conn);
/* Of an FI_NOTIFY that has been read. */
bool settle_stale_is_fence_locked(struct settle_tap *tap,
				  const struct fid *fid);
/* The connection that an event is about, or NULL if it has been closed. */
struct settle_conn *settle_stale_filter_locked(struct settle_tap *tap,
					       const struct fid *fid);

/* send.c */
extern const struct settle_key_hooks settle_send_key_hooks;
/* False if nobody is waiting for this reply. */
bool settle_send_replied_locked(struct settle_tap *tap,
				const struct settle_rxm_header *reply);
void settle_send_failed_locked(struct settle_marker *marker, int err);
void settle_send_choose_locked(struct settle_tap *tap);
/* These and the one in incoming.c return true while there is more to play. */
bool settle_send_play_locked(struct settle_conn *conn);
void settle_send_release_locked(struct settle_conn *conn);

/* incoming.c */
void settle_incoming_reading_locked(struct settle_conn *conn, void *context,
				    const struct iovec *iov, size_t count,
				    uint64_t addr, uint64_t key);
void settle_incoming_segment_locked(struct settle_conn *conn,
				    const struct settle_rxm_header *header);
void settle_incoming_request_locked(struct settle_conn *conn, void *context);
ssize_t settle_incoming_readv(struct fid_ep *ep, const struct iovec *iov,
			      void **desc, size_t count, fi_addr_t source,
			      uint64_t addr, uint64_t key, void *context);
void settle_incoming_done_locked(struct settle_marker *marker,
				 struct settle_core_entry *result);
/* Makes rxm's read or acknowledgement succeed without the peer. */
ssize_t settle_incoming_fake_locked(struct settle_conn *conn, void *context,
				    uint64_t flags);
bool settle_incoming_play_locked(struct settle_conn *conn);
void settle_incoming_lose_locked(struct settle_conn *conn, void *context);
void settle_incoming_spoil_locked(struct settle_conn *conn);
void settle_incoming_release_locked(struct settle_conn *conn);
void settle_incoming_destroy(struct settle_tap *tap);

#endif
