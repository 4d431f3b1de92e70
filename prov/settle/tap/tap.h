/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The tap: our view of the core provider's objects beneath one rxm endpoint.
 * rxm gets the real objects, each with its own copy of an ops table.
 *
 * rxm tells nobody when it drops a connection, and forgets the transfers that
 * were waiting on it, with their credits and registrations. So when a
 * connection ends, the tap holds the news back, stops the transport, and plays
 * the peer's part until rxm has finished each transfer in the usual way. The
 * engine turns those completions into errors. None of this reaches the wire.
 *
 * The tap runs inside rxm's calls, perhaps in rxm's own thread, so it never
 * touches an operation. It alerts the engine, which then collects the news.
 */
#ifndef SETTLE_TAP_TAP_H
#define SETTLE_TAP_TAP_H

#include "base/name.h"
#include "base/waiter.h"
#include "compat/quirks.h"

struct settle_tap;
struct settle_send;

/* On rxm's core fabric, before rxm opens anything on it. */
int settle_tap_install(struct fid_fabric *core,
		       const struct settle_quirks *quirks);

/* `alert` may be called from any thread, with rxm's lock held. */
struct settle_tap *settle_tap_create(const struct fi_info *info,
				     const struct settle_quirks *quirks,
				     void (*alert)(void *owner), void *owner,
				     _Atomic uint64_t *loss_count);
/* After rxm's endpoint has closed. Takes NULL. */
void settle_tap_destroy(struct settle_tap *tap);

/* What rxm opens in this thread from now on belongs to this tap, or to none. */
void settle_tap_expect(struct settle_tap *tap);

/* False once it has stepped back from an rxm that it does not recognise. */
bool settle_tap_active(struct settle_tap *tap);
/* Whether anything has failed, so that rxm's counters may be off. */
bool settle_tap_troubled(struct settle_tap *tap);
/* Whether it needs rxm to make progress, events or not. */
bool settle_tap_busy(struct settle_tap *tap);
/* Rises for as long as a busy tap gets anywhere. */
uint64_t settle_tap_entries_read(struct settle_tap *tap);
/* Whether a message is on its way into that memory. */
bool settle_tap_writes_to(struct settle_tap *tap, const void *buf, size_t size);

/* Makes a sleeper on `waiter` wake for the core provider's events. */
int settle_tap_join_wait(struct settle_tap *tap, struct settle_waiter *waiter);
/* Before and after rxm's own trywait, in which the core queue is armed. */
void settle_tap_prepare_wait(struct settle_tap *tap);
int settle_tap_trywait(struct settle_tap *tap);

/* Probes quiet connections. Returns when to call again. */
uint64_t settle_tap_keep_alive(struct settle_tap *tap, uint64_t now);

/*
 * Before rxm's endpoint closes: accepts no more messages, and tears down the
 * connections with unfinished transfers. Drive progress while the tap is busy.
 * With `hurry`, it stops waiting for the device to flush.
 */
void settle_tap_stop(struct settle_tap *tap, bool hurry);

/* Peers */

enum settle_news {
	SETTLE_NEWS_DYING = 1,
	SETTLE_NEWS_CLOSED = 2,
	SETTLE_NEWS_LOST = 4
};

/* Returns the news bits of one peer, or 0 if there is no news. */
unsigned int settle_tap_news(struct settle_tap *tap, struct settle_name *name);
void settle_tap_cut(struct settle_tap *tap, const struct settle_name *name);

/*
 * An operation with that peer has failed. `err` is what its own error implies.
 * Returns the code to report, and has the connection checked.
 */
int settle_tap_blame(struct settle_tap *tap, const struct settle_name *name,
		     int err);

/*
 * A receive has waited for that peer since `since`. Returns true if it should
 * fail; otherwise lowers `next` to when the engine should ask again.
 */
bool settle_tap_await(struct settle_tap *tap, const struct settle_name *name,
		      uint64_t since, uint64_t now, uint64_t *next);
/* Bounds the record of unconnected peers, by the size of the address vector. */
void settle_tap_forget_peers(struct settle_tap *tap, size_t addresses);
bool settle_tap_has_lost_peers(struct settle_tap *tap);
/* Returns the error of the oldest loss not read yet, or 0. */
int settle_tap_read_loss(struct settle_tap *tap, struct settle_name *name);

/* Sends that rxm can lose: those beyond one packet, and atomics */

size_t settle_tap_eager_limit(struct settle_tap *tap);

/*
 * Around the post. A zero wr_id is for an inject, whose record the tap keeps.
 */
struct settle_send *settle_send_begin(struct settle_tap *tap, uint64_t wr_id,
				      size_t result_len);
void settle_send_end(struct settle_send *send, bool accepted);

/* True if rxm's completion of it is our doing, and must not be reported. */
bool settle_send_doomed(struct settle_send *send);
/*
 * False if a cut would leave the peer able to read the buffer, or is too late.
 */
bool settle_send_worth_cutting(struct settle_send *send);
void settle_send_forget(struct settle_send *send);

/*
 * Fills in sends whose connection has closed and whose buffers are out of the
 * peer's reach. Each comes up once. Sets `holding` if others are not yet.
 */
struct settle_lost_send {
	uint64_t wr_id;
	int err;
};

size_t settle_tap_lost_sends(struct settle_tap *tap,
			     struct settle_lost_send *lost, size_t room,
			     bool *holding);

#endif
