/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The session protocol between two RDM endpoints, for Spin. Each inline is named
 * after the function that it stands for. An endpoint works under one lock, so
 * each step is indivisible.
 *
 * Both ends start unconnected, and send messages that succeed once posted. A
 * break is one end closing its transport, at any time. The other notices when
 * it likes, and each loses what it has not read. Requests arrive in any order,
 * even after their senders have left them.
 *
 * Left out: RMA, segments, rendezvous by write, keys and a cancel's grace period,
 * credits, lone ACKs, goodbyes, restarts, counts that wrap, and time. So an
 * endless exchange of requests would go unnoticed. An acceptor is up at once.
 *
 * -DFAULT=NAME puts in one of the faults below. Beside each is what
 * contrib/check expects Spin to say of it, and whether only with --full.
 */
#define NONE 0
#define ACK_OF_NEXT 1 /* assertion violated.*ack<= */
#define NO_DUPLICATE_CHECK 2 /* assertion violated.*id>.*latest, full */
#define ASKING_SURVIVES 3 /* invalid end state */
#define NO_REWIND 4 /* invalid end state, full */
#define NO_SERIAL_CHECK 5 /* assertion violated.*given_up */
#define NO_HOLD 6 /* assertion violated.*excused, full */
#define NO_GAP 7 /* assertion violated.*excused */
#define DROP_AFTER_MATCH 8 /* assertion violated.*matched */
#define NO_ASK_AGAIN 9 /* invalid end state, full */
#ifndef FAULT
#define FAULT NONE
#endif

/*
 * -DCASE=NAME chooses what may happen: the messages of each end, which of end
 * 0's is a rendezvous, the size of the store, and the number of each mishap.
 */
#define STORE sends[0] = 3; sends[1] = 1; most_kept = 2; breaks = 1; shared = 1 /* case */
#define CROSSING sends[0] = 1; sends[1] = 1; breaks = 2 /* case */
#define CANCEL sends[0] = 2; large = 1; breaks = 2 /* case */
#define GIVE_UP sends[0] = 2; sends[1] = 1; large = 2; breaks = 1; give_ups = 1 /* case */
#define MORE_STORE STORE; breaks = 2 /* case, full */
#define MORE_CROSSING CROSSING; breaks = 3 /* case, full */
#define MORE_CANCEL CANCEL; sends[1] = 1 /* case, full */
#define MORE_GIVE_UP GIVE_UP; large = 0; breaks = 2 /* case, full */
#ifdef CASE
#elif FAULT >= DROP_AFTER_MATCH
#define CASE CANCEL
#elif FAULT >= NO_HOLD
#define CASE GIVE_UP
#else
#define CASE STORE
#endif
byte sends[2], large, most_kept = 255, breaks, give_ups, shared;

/* contrib/check wants each of these printed, or the search proves too little. */
#define reached(what) c_code { static int n; if (!n++) puts("reached " #what); }

mtype = { CONNECTING, UP, SUSPENDED, ACCEPT, ALREADY, UNKNOWN, WAIT };
mtype = { INTRODUCTION, EAGER, RENDEZVOUS, READ_DONE, WITHDRAW, DROPPED,
	  ASK_AGAIN, OFFER_AGAIN, QUESTION, ANSWER };
mtype = { OFFERED, WITHDRAWN, READING, ASKED_AGAIN };

typedef Hello { byte serial, session, received; bool resumes, acceptor }
typedef Packet { mtype type; byte id, number, ack }
typedef Endpoint {
	/* Zero without a connection. A link is named after its request. */
	mtype state;
	byte link, hellos, session, serial;
	bool accepted, met, interrupted, asking, gap;
	byte arrived, acknowledged, resent, sent, queued;
	mtype kept[10];
	byte kept_id[10];
	/* Its requests that are under way, and what a shared receive holds. */
	Hello out[2];
	Packet late;
	/* Its last post, its last before an error, and the last to come in. */
	byte posted, excused, latest
}
Endpoint ep[2];
/* On its present link. An accept has its serial and `received` as number and ack. */
chan inbox[2] = [8] of { mtype, byte, byte, byte };

/* The rendezvous: its state at ends 0 and 1, and what their programs know. */
mtype send, arrival;
bool may_cancel = true, matched, landed, not_delivered, given_up;

hidden byte type, id, number, ack, verdict, i;

#define ME ep[me]
#define PEER ep[1 - me]
#define LINK(serial, from) (2 * (serial) + (from))
#define JOINED (ME.link == PEER.link)
#define HELLO PEER.out[slot]
#define IS_NUMBERED (type != QUESTION && type != ANSWER)

/* rxm/conn.c and rxm/kept.c */

inline post_in_session(kind, which, n) {
	if
	:: JOINED -> assert(nfull(inbox[1 - me]));
		inbox[1 - me] ! kind, which, n,
			ME.arrived + (FAULT == ACK_OF_NEXT && kind == ANSWER)
	:: else
	fi
}

inline queue_packet(kind, which) {
	ME.queued++; ME.kept[ME.queued] = kind; ME.kept_id[ME.queued] = which
}

/* What is to be sent again goes first. */
inline flush() {
	do
	:: ME.state == UP && ME.resent < ME.queued ->
		ME.resent++;
		if :: ME.resent > ME.sent -> ME.sent++ :: else -> reached(resend) fi;
		post_in_session(ME.kept[ME.resent], ME.kept_id[ME.resent], ME.resent)
	:: else -> break
	od; skip
}

inline kept_acknowledge(n) {
	for (i : 1 .. n) { ME.kept[i] = 0; ME.kept_id[i] = 0 }
	ME.acknowledged = n
}

/* rxm/teardown.c, rdm/teardown.c and rdm/resume.c */

inline take_late() {
	type = ME.late.type; id = ME.late.id; number = ME.late.number; ack = ME.late.ack;
	ME.late.type = 0; ME.late.id = 0; ME.late.number = 0; ME.late.ack = 0
}

inline stop_conn() {
	do :: len(inbox[me]) -> inbox[me] ? _, _, _, _ :: else -> break od;
	ME.link = 0;
	ME.asking = ME.asking && FAULT == ASKING_SURVIVES
}

/* For good. Between two endpoints that live, that is always `given_up`. */
inline conn_end() {
	stop_conn();
	/* Promise 9: a session that both ends know ends only if one gives up. */
	assert(!ME.met || given_up);
	if
	:: me == 0 && send || me == 1 && arrival && matched -> ME.excused = ME.posted
	:: else -> ME.gap = ME.gap ||
		ME.met && ME.sent != ME.acknowledged && FAULT != NO_GAP
	fi;
	if :: me == 0 -> send = 0 :: else -> arrival = 0 fi;
	kept_acknowledge(ME.queued);
	take_late();
	ME.state = 0; ME.session = 0; ME.serial = 0;
	ME.accepted = false; ME.met = false; ME.interrupted = false;
	ME.arrived = 0; ME.acknowledged = 0; ME.resent = 0; ME.sent = 0; ME.queued = 0
}

inline conn_break() {
	if
	:: ME.session ->
		if
		:: me == 1 && ME.state == UP && arrival == READING ->
			arrival = ASKED_AGAIN;
			if :: FAULT != NO_ASK_AGAIN -> queue_packet(ASK_AGAIN, 0) :: else fi
		:: else
		fi;
		stop_conn();
		ME.state = SUSPENDED; ME.interrupted = true
	:: else -> stop_conn(); ME.state = 0
	fi
}

/* rxm/cm.c and rdm/cm.c */

inline send_request() {
	i = (ME.out[0].serial > 0);
	ME.hellos++;
	ME.state = CONNECTING; ME.link = LINK(ME.hellos, me);
	ME.out[i].serial = ME.hellos; ME.out[i].received = ME.arrived;
	ME.out[i].resumes = ME.interrupted; ME.out[i].acceptor = ME.accepted;
	ME.out[i].session = (ME.session -> ME.session : ME.link)
}

/* With rewind_to, whose protocol error is the assertion. */
inline come_up(theirs) {
	assert(theirs >= ME.acknowledged && theirs <= ME.sent);
	kept_acknowledge(theirs);
	if :: FAULT != NO_REWIND -> ME.resent = theirs :: else fi;
	ME.state = UP; ME.interrupted = false
}

/* End 0 has the higher address. */
inline cm_weigh() {
	verdict = WAIT;
	if
	:: HELLO.resumes && (HELLO.session != ME.session || HELLO.acceptor == ME.accepted) ->
		verdict = (!ME.session && ME.state == CONNECTING && ME.link == HELLO.session ->
			ALREADY : UNKNOWN)
	:: else ->
		if
		:: !ME.state -> verdict = ACCEPT
		:: HELLO.serial <= ME.serial && FAULT != NO_SERIAL_CHECK ->
			/* Or it would be turned away for ever. */
			assert(PEER.link != LINK(HELLO.serial, 1 - me));
			reached(stale_request); verdict = ALREADY
		:: else ->
			if
			:: HELLO.resumes && ME.state == SUSPENDED -> verdict = ACCEPT
			:: ME.state == CONNECTING && HELLO.resumes && !ME.accepted ->
				reached(crossing_resumptions); verdict = ALREADY
			:: ME.state == CONNECTING && !ME.interrupted && me == 0 ->
				reached(crossing_first_requests); verdict = ALREADY
			:: !HELLO.resumes && ME.interrupted -> reached(replaced); conn_end()
			/* A challenge only turns it away for a while first. */
			:: else -> conn_break()
			fi
		fi
	fi
}

inline forget_request() {
	HELLO.serial = 0; HELLO.session = 0; HELLO.received = 0;
	HELLO.resumes = false; HELLO.acceptor = false
}

inline answer() {
	do :: cm_weigh(); if :: verdict != WAIT -> break :: else fi od;
	if
	:: verdict == ACCEPT ->
		ME.accepted = ME.accepted || !HELLO.resumes;
		ME.session = HELLO.session; ME.serial = HELLO.serial;
		ME.hellos++; ME.link = LINK(HELLO.serial, 1 - me);
		come_up(HELLO.received)
	:: else
	fi;
	if
	:: PEER.link == LINK(HELLO.serial, 1 - me) ->
		inbox[1 - me] ! verdict, 0, (JOINED -> ME.hellos : 0), (JOINED -> ME.arrived : 0)
	:: else
	fi;
	forget_request();
	flush()
}

inline on_answer() {
	if
	:: type == ACCEPT ->
		ME.serial = number;
		if
		:: !ME.session -> ME.session = ME.link; ME.met = true;
			queue_packet(INTRODUCTION, 0)
		:: else
		fi;
		come_up(ack)
	/* Nobody remembers a rejected serial. To reuse it keeps the search finite. */
	:: type == ALREADY -> ME.hellos--; conn_break()
	:: type == UNKNOWN -> ME.hellos--; reached(unknown_session); conn_end()
	fi
}

/* rxm/completion.c, rxm/session.c, rxm/arrival.c and rxm/send.c */

inline dispatch() {
	if
	:: type == EAGER || type == RENDEZVOUS ->
		assert(id > ME.latest);
		assert(id == ME.latest + 1 || id - 1 <= PEER.excused);
		if :: id > ME.latest + 1 -> reached(delivery_after_gap) :: else fi;
		ME.latest = id;
		arrival = (type == RENDEZVOUS -> OFFERED : arrival)
	:: type == INTRODUCTION -> ME.met = true
	:: type == QUESTION && ME.state == UP -> post_in_session(ANSWER, 0, 0)
	:: type == ANSWER -> reached(answer); ME.asking = false
	:: type == WITHDRAW && arrival && (!matched || FAULT == DROP_AFTER_MATCH) ->
		arrival = 0; queue_packet(DROPPED, 0)
	:: type == DROPPED -> assert(send == WITHDRAWN);
		reached(not_delivered); send = 0; not_delivered = true
	:: type == READ_DONE -> assert(send && landed);
		if :: send == WITHDRAWN -> reached(cancel_too_late) :: else fi;
		send = 0
	:: type == ASK_AGAIN -> assert(send); queue_packet(OFFER_AGAIN, 0)
	:: type == OFFER_AGAIN -> assert(arrival == ASKED_AGAIN);
		reached(offer_again); arrival = READING
	:: else
	fi;
	assert(!(not_delivered && matched))
}

/* The assertions are the protocol errors of settle_session_admit. */
inline dispatch_in_session() {
	assert(ack <= ME.sent);
	assert(number <= ME.arrived + 1);
	if :: ack > ME.acknowledged && ack <= ME.resent -> kept_acknowledge(ack) :: else fi;
	if
	:: IS_NUMBERED && number <= ME.arrived && FAULT != NO_DUPLICATE_CHECK ->
		reached(duplicate)
	/* A reply acknowledges only the packets before this one. */
	:: else -> dispatch(); flush(); ME.arrived = ME.arrived + IS_NUMBERED
	fi
}

#define WANTS (ME.posted < sends[me])
#define MAY_POST (WANTS && ME.state == UP && !ME.gap && !ME.asking && \
		  (ME.met || FAULT == NO_HOLD))
#define IS_FULL (ME.sent - ME.acknowledged >= most_kept)
/* One for each of the peer's requests. */
proctype listener(bit me, slot) {
end:	do
	:: d_step { HELLO.serial -> answer() }
	:: d_step { HELLO.serial && PEER.link != LINK(HELLO.serial, 1 - me) -> forget_request() }
	od
}

proctype endpoint(bit me) {
end:	do
	:: d_step { WANTS && ME.gap -> ME.gap = false; ME.excused = ME.posted }
	:: d_step { MAY_POST && IS_FULL -> ME.asking = true; post_in_session(QUESTION, 0, 0) }
	:: d_step { MAY_POST && !IS_FULL ->
		ME.posted++;
		if
		:: me == 0 && ME.posted == large -> send = OFFERED; queue_packet(RENDEZVOUS, large)
		:: else -> queue_packet(EAGER, ME.posted)
		fi;
		flush() }
	:: d_step { me == 0 && send == OFFERED && may_cancel ->
		send = WITHDRAWN; queue_packet(WITHDRAW, 0); flush() }
	:: d_step { me == 1 && arrival == OFFERED -> arrival = READING; matched = true }
	:: d_step { me == 1 && arrival == READING && ME.state == UP && JOINED ->
		assert(send); arrival = 0; landed = true; queue_packet(READ_DONE, 0); flush() }

	:: d_step { (ME.state == SUSPENDED || !ME.state && WANTS && !ME.gap) &&
		    !(ME.out[0].serial && ME.out[1].serial) -> send_request() }
	:: d_step { len(inbox[me]) ->
		inbox[me] ? type, id, number, ack;
		if :: ME.state == UP -> dispatch_in_session() :: else -> on_answer(); flush() fi }
	/* hear_accept trusts no packet before the accept. */
	:: d_step { ME.late.type -> take_late();
		if :: ME.state == CONNECTING -> conn_break() :: else -> dispatch_in_session() fi }

	:: d_step { !JOINED && (ME.state == UP || inbox[me] ? [ACCEPT, _, _, _]) -> conn_break() }
	:: d_step { ME.link && breaks -> breaks--;
		if :: ME.interrupted -> reached(break_while_resuming) :: else fi;
		conn_break() }
	:: d_step { shared && ME.state == UP && len(inbox[me]) && (breaks || !JOINED) ->
		shared--; breaks = breaks - JOINED;
		inbox[me] ? ME.late.type, ME.late.id, ME.late.number, ME.late.ack;
		conn_break() }
	:: d_step { ME.interrupted && give_ups -> give_ups--; given_up = true; conn_end() }
	od
}

#define IS_DONE(e) (ep[e].posted == sends[e] && !ep[e].interrupted)
#define IS_TOLD(e) (ep[1 - e].latest == sends[e] || ep[e].excused == sends[e] || ep[e].gap)

init {
	atomic {
		CASE;
		run endpoint(0); run listener(0, 0); run listener(0, 1);
		run endpoint(1); run listener(1, 0); run listener(1, 1)
	}
	/* Nothing may rely on another mishap, or on a cancel, to get it going. */
	d_step { breaks = 0; give_ups = 0; shared = 0; may_cancel = false }
	timeout;
	IS_DONE(0) && IS_DONE(1) && !send && !arrival;
	assert(IS_TOLD(0) && IS_TOLD(1));
	assert(!large || landed || not_delivered || given_up)
}
