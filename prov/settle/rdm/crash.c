/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/crash.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/socket.h"
#include "rdm/cm.h"
#include "rdm/mpi.h"
#include "rdm/target.h"

/* After these, one line for each tenfold, until a quiet minute has passed. */
#define CRASHES_NAMED 4
#define QUIET_TIME 60000
/* A goodbye names a crash that may be the reason for it. */
#define RECENT_TIME 10000

static const char *who(const struct settle_crash *crash,
		       char text[SETTLE_PEER_TEXT])
{
	const struct settle_process *process = &crash->process;

	if (!process->pid)
		return settle_name_text(&crash->name, text);
	if (process->rank < 0)
		snprintf(text, SETTLE_PEER_TEXT, "pid %u on %s", process->pid,
			 process->host);
	else
		snprintf(text, SETTLE_PEER_TEXT, "rank %d (pid %u on %s)",
			 process->rank, process->pid, process->host);
	return text;
}

static const char *fate(const struct settle_crash *crash)
{
	return crash->silent ? "its host does not answer" :
			       "it crashed or was killed";
}

/* False for those of a burst that are only counted. */
static bool is_named(uint64_t now)
{
	static _Atomic uint64_t count, latest;
	uint64_t number, round = 10;

	if (now - atomic_exchange(&latest, now) > QUIET_TIME)
		count = 0;
	number = ++count;
	while (round < number)
		round *= 10;
	if (number == CRASHES_NAMED + 1)
		settle_say(
			"more peers are lost; fi_settle pending %d lists them",
			getpid());
	else if (number == round)
		settle_say("%" PRIu64 " peers are lost", number);
	return number <= CRASHES_NAMED;
}

static uint64_t failures(const struct settle_rdm *rdm)
{
	return rdm->ep.track.rq_list.counts.failed;
}

void settle_crash_report(struct settle_rdm *rdm, struct settle_peer *peer,
			 uint64_t failed, bool may_have_gap)
{
	char text[SETTLE_PEER_TEXT], own[32] = "";
	uint64_t before = failures(rdm);
	struct settle_process self;

	peer->crashed = rdm->crash_time = settle_now();
	rdm->crash = (struct settle_crash){ peer->process, peer->name,
					    peer->lost == FI_EHOSTUNREACH };
	settle_peer_status_update(peer);
	settle_dump_loss(&rdm->ep.dump);
	if (settle_mpi_fail_receives(rdm, peer))
		settle_peer_report_loss(rdm, peer, peer->lost);
	failed += failures(rdm) - before;
	if (!is_named(peer->crashed))
		return;
	settle_process_self(&self);
	if (self.rank >= 0)
		snprintf(own, sizeof(own), "rank %d ", self.rank);
	settle_say("%slost %s: %s; %" PRIu64 " operation%s failed%s", own,
		   who(&rdm->crash, text), fate(&rdm->crash), failed,
		   failed == 1 ? "" : "s",
		   may_have_gap ? ", and messages between the two may be lost" :
				  "");
}

/* Our own connection to that peer knows better, and will tell soon enough. */
void settle_crash_hear(struct settle_conn *conn, const void *crash)
{
	struct settle_rdm *rdm = conn->rdm;
	uint64_t before = failures(rdm);
	struct settle_crash heard;
	struct settle_peer *peer;
	fi_addr_t addr;

	memcpy(&heard, crash, sizeof(heard));
	heard.process.host[sizeof(heard.process.host) - 1] = '\0';
	if (rdm->closing || !rdm->has_rank ||
	    settle_name_equal(&heard.name, &rdm->name))
		return;
	if (!rdm->crash_time) {
		rdm->crash = heard;
		rdm->crash_time = settle_now();
	}
	addr = settle_av_table_find(&rdm->ep.av->table, &heard.name).addr;
	if (addr == FI_ADDR_NOTAVAIL || settle_peer_at(rdm, addr, &peer) ||
	    peer->was_connected || peer->crashed)
		return;
	peer->process = heard.process;
	peer->lost = heard.silent ? FI_EHOSTUNREACH : FI_ECONNRESET;
	if (!rdm->keeps_receives &&
	    settle_receives_fail(rdm, peer, UINT64_MAX, peer->lost))
		settle_peer_report_loss(rdm, peer, peer->lost);
	settle_crash_report(rdm, peer, failures(rdm) - before, false);
}

const struct settle_crash *settle_crash_recent(const struct settle_rdm *rdm)
{
	return rdm->has_rank && rdm->crash_time &&
			       settle_now() < rdm->crash_time + RECENT_TIME ?
		       &rdm->crash :
		       NULL;
}

/* Not by exit(3): a handler there may wait for the peer, or want our lock. */
void settle_crash_exit_if_due(struct settle_rdm *rdm)
{
	char text[SETTLE_PEER_TEXT];
	struct settle_conn *conn;

	if (!rdm->crash_time || !settle_settings()->exit_on_crash ||
	    rdm->closing)
		return;
	settle_say("ending pid %d with status %d, as "
		   "FI_OFI_SETTLE_EXIT_ON_CRASH asks: %s is lost, %s",
		   getpid(), SETTLE_CRASH_STATUS, who(&rdm->crash, text),
		   fate(&rdm->crash));
	fflush(stdout);
	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link)
		settle_conn_say_goodbye(conn);
	rdm->closing = true;
	if (rdm->protocol->flush)
		rdm->protocol->flush(rdm);
	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link)
		settle_socket_prepare_close(settle_conn_socket(conn));
	_exit(SETTLE_CRASH_STATUS);
}

static uint64_t successes(const struct settle_rdm *rdm)
{
	return settle_tracker_counts(&rdm->ep.track).completed;
}

/* A rank cannot start late. It may have finished early, so we must be stuck. */
static bool watch_neighbor(struct settle_rdm *rdm, fi_addr_t addr, bool stuck)
{
	struct settle_peer *peer;

	if (!settle_av_table_uses(&rdm->ep.av->table, addr) ||
	    settle_peer_at(rdm, addr, &peer))
		return false;
	if (peer->conn)
		peer->conn->wanted |= peer->conn->was_up && stuck;
	if (peer->said_goodbye || peer->crashed || peer->behind_firewall ||
	    (peer->was_connected && !peer->conn))
		return false;
	if (peer->lost && peer->refusing_since && stuck)
		settle_crash_report(rdm, peer, 0, false);
	else if (!peer->conn)
		settle_cm_connect(rdm, peer, false);
	return true;
}

bool settle_crash_watch_neighbors(struct settle_rdm *rdm)
{
	uint64_t now;
	fi_addr_t own;
	bool stuck;

	if (!settle_settings()->exit_on_crash || !rdm->ep.enabled ||
	    !rdm->identity || !rdm->has_rank)
		return false;
	own = settle_av_table_find(&rdm->ep.av->table, &rdm->name).addr;
	if (own == FI_ADDR_NOTAVAIL)
		return false;
	now = settle_now();
	if (!rdm->last_success_time || rdm->successes != successes(rdm)) {
		rdm->successes = successes(rdm);
		rdm->last_success_time = now;
	}
	stuck = now >= settle_after(rdm->last_success_time,
				    settle_settings()->keepalive);
	return (int)watch_neighbor(rdm, own - 1, stuck) |
	       (int)watch_neighbor(rdm, own + 1, stuck);
}
