/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The close, read and wake protocol of one completion queue, for Spin. Each
 * inline is named after the function that it stands for, and each atomic
 * variable of the code is read or written in a step of its own.
 *
 * Two operations are pending. Two threads each want one completion, and sleep
 * with no timeout: one in fi_cq_sread, one on the descriptor. The device may
 * finish any operation at any time, and a third thread ends the rest in one of
 * several ways. So a lost wake-up or completion is an invalid end state.
 *
 * Left out: counters, a second queue, RDM timers, and the merging of engines.
 * -DALIKE lets both threads sleep in the same way too. -DFAULT=NAME puts in one
 * of the faults below. Beside each is what contrib/check expects Spin to say of
 * it, and whether only with --full.
 */
#define NONE 0
#define NO_WAKE_AT_CLOSE 1 /* invalid end state */
#define NO_WAKE_AT_CANCEL 2 /* invalid end state, full */
#define WAKE_AGAIN_FOR_BACKLOG_ONLY 3 /* invalid end state */
#define NO_LOOK_AT_BACKLOG 4 /* invalid end state, full */
#define RESET_AFTER_LOOK 5 /* invalid end state, full */
#define WAKE_BEFORE_ALERT 6 /* invalid end state */
#define NO_ALARM 7 /* invalid end state, full */
#define NO_LOOK_AT_SIGNAL 8 /* invalid end state, full */
#define QUICK_READ_NOT_BARRED 9 /* assertion violated.*quick, full */
#define NO_FIRST_DRAIN 10 /* assertion violated.*owed, full */
#define NO_SECOND_DRAIN 11 /* assertion violated.*owed */
#define REPORT_BEFORE_STOP 12 /* assertion violated.*in_transport, full */
#define NO_GENERATION_CHECK 13 /* assertion violated.*delivered */
#define CLOSE_WITHOUT_LOCK 14 /* assertion violated, full */
#ifndef FAULT
#define FAULT NONE
#endif

mtype = { SUCCESS, FAILURE, ENTRY, EAGAIN, SLEEP };

/* Sets of operations, as the bits 1 and 2. */
byte in_transport = 3, pending = 3, succeeded, delivered;
/* The successes that the close, once it has begun, owes to the application. */
byte owed;

chan inner = [4] of { mtype, byte };
chan backlog = [3] of { mtype, byte };
bool inner_fd;

bool locked, stopping, stopped, repeated;
bool woken, wake_fd, timer_fd_set;
/* The countdown is above zero. Nothing may rely on its running out. */
bool quick = true;
bool alerted, signaled, signal_heard, engine_alarm, time_is_up;

#define READABLE (inner_fd || wake_fd || (timer_fd_set && time_is_up))

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }

/* base/waiter.c */

inline waiter_wake()
{
	if
	:: atomic { !woken -> woken = true }; wake_fd = true
	:: woken
	fi
}

inline waiter_reset()
{
	if
	:: woken ->
		if
		:: atomic { wake_fd -> wake_fd = false }; woken = false
		:: !wake_fd
		fi
	:: !woken
	fi
}

/* track/ */

inline backlog_notify()
{
	quick = quick && FAULT == QUICK_READ_NOT_BARRED;
#if FAULT != NO_WAKE_AT_CLOSE
	waiter_wake()
#endif
}

inline finish(how, which)
{
	assert(!(in_transport & which));
	assert(how == SUCCESS || !(owed & pending & which));
	pending = pending & ~which;
	backlog ! how, which
}

/* With settle_wrap_complete: a stale entry is dropped, and a flush kept back. */
inline fetch()
{
	atomic {
		inner ? result, op;
		if
		:: !(pending & op) && FAULT != NO_GENERATION_CHECK
		:: pending & op && stopping && result == FAILURE
		:: else -> finish(result, op)
		fi;
		result = 0;
		op = 0
	}
}

inline tracker_drain()
{
	if
	:: pending ->
		do
		:: pending && len(inner) -> fetch()
		:: else -> break
		od;
		if :: len(backlog) -> backlog_notify() :: else fi
	:: else
	fi
}

inline fail_if_pending(which)
{
	if
	:: pending & which -> atomic { finish(FAILURE, which) }; backlog_notify()
	:: else
	fi
}

/* The lower provider may flush an operation, forget it, or purge a success. */

inline stop_operation(which)
{
	if
	:: in_transport & which -> inner ! FAILURE, which
	:: inner ?? [SUCCESS, which] -> inner ?? SUCCESS, which;
		succeeded = succeeded & ~which
	:: skip
	fi
}

inline stop_transport()
{
	atomic {
		stop_operation(1);
		stop_operation(2);
		in_transport = 0;
		owed = owed | succeeded
	}
}

/* wrap/close.c: a close, a shutdown and a lost connection share this. */

inline stop_locked()
{
	owed = succeeded;
#if FAULT != NO_FIRST_DRAIN
	tracker_drain();
#endif
	stopping = true;
#if FAULT != REPORT_BEFORE_STOP
	stop_transport();
#endif
#if FAULT != NO_SECOND_DRAIN
	tracker_drain();
#endif
	fail_if_pending(1);
	fail_if_pending(2);
	atomic { stopping = false; stopped = true }
}

/* fabric/polling.c */

inline pollable_alert()
{
#if FAULT == WAKE_BEFORE_ALERT
	waiter_wake();
#endif
	alerted = true;
	quick = false;
#if FAULT != WAKE_BEFORE_ALERT
	waiter_wake()
#endif
}

inline pollable_tick_locked()
{
	quick = (len(backlog) == 0);
	if
	:: atomic { alerted || (engine_alarm && time_is_up) -> alerted = false };
		stop_locked();
		atomic { engine_alarm = false; timer_fd_set = false }
	:: else
	fi
}

/* The inner trywait clears its descriptor, and then looks at its queue. */
inline pollable_trywait_locked()
{
#if FAULT != RESET_AFTER_LOOK
	waiter_reset();
#endif
	pollable_tick_locked();
	timer_fd_set = engine_alarm;
	if
	:: len(backlog) && FAULT != NO_LOOK_AT_BACKLOG -> ret = EAGAIN
	:: else ->
		inner_fd = false;
		ret = (len(inner) -> EAGAIN : SLEEP);
		ret = (alerted -> EAGAIN : ret)
	fi;
#if FAULT == RESET_AFTER_LOOK
	waiter_reset();
#endif
	if
	:: ret == EAGAIN &&
	   (len(backlog) || FAULT != WAKE_AGAIN_FOR_BACKLOG_ONLY) -> waiter_wake()
	:: else
	fi
}

/* fabric/cq.c and wrap/cq.c */

inline deliver()
{
	atomic {
		backlog ? _, op;
		assert(!(delivered & op));
		delivered = delivered | op;
		op = 0;
		ret = ENTRY
	}
}

/* An error's fi_cq_readerr follows at once, which leaves out no state. */
inline read_entries()
{
	lock();
	if :: !quick -> pollable_tick_locked() :: else fi;
	do
	:: len(backlog) -> deliver(); break
	:: !len(backlog) && len(inner) -> fetch()
	:: else -> ret = EAGAIN; break
	od;
	quick = quick && !len(backlog);
	unlock()
}

/* It goes straight to the inner queue, so it must not pass the backlog by. */
inline cq_read()
{
	lock();
	assert(!quick || !len(backlog));
	ret = (quick && !len(inner) -> EAGAIN : 0);
	unlock();
	if :: ret != EAGAIN -> read_entries() :: else fi
}

inline take_signal()
{
	atomic {
		if
		:: signaled && FAULT != NO_LOOK_AT_SIGNAL ->
			signaled = false; signal_heard = true; ret = EAGAIN
		:: else
		fi
	}
}

proctype reader(bool in_sread)
{
	mtype ret, result;
	byte op;

	do
	:: if :: in_sread -> read_entries() :: else -> cq_read() fi;
		if :: ret == ENTRY -> break :: else fi;
		lock();
		pollable_trywait_locked();
		unlock();
		if :: in_sread || ret == SLEEP -> take_signal() :: else fi;
		if :: ret == SLEEP -> READABLE :: else fi
	od
}

inline complete_below(which, how)
{
	in_transport = in_transport & ~which;
	inner ! how, which
}

/* It need never finish anything, and may repeat one completion. */
proctype device()
{
	byte op;

end:	do
	:: atomic {
		if :: in_transport & 1 -> op = 1 :: in_transport & 2 -> op = 2 fi;
		complete_below(op, SUCCESS);
		succeeded = succeeded | op;
		op = 0;
		inner_fd = true
	}
	:: atomic {
		!repeated && !stopped && !(pending & 1) ->
		repeated = true;
		inner ! FAILURE, 1;
		inner_fd = true
	}
	:: break
	od
}

/* wrap/cancel.c: the provider writes the entry, and need not wake anyone. */
inline cancel_withdraw(which)
{
	lock();
	if
	:: atomic { in_transport & which -> complete_below(which, FAILURE) };
#if FAULT != NO_WAKE_AT_CANCEL
		backlog_notify()
#endif
	:: else
	fi;
	unlock()
}

inline ep_close()
{
#if FAULT != CLOSE_WITHOUT_LOCK
	lock();
#endif
	stop_locked();
	assert(!pending);
#if FAULT != CLOSE_WITHOUT_LOCK
	unlock()
#endif
}

proctype ender()
{
	mtype result;
	byte op;

	if
	:: ep_close()
	:: cancel_withdraw(1); cancel_withdraw(2)
	:: cancel_withdraw(1); ep_close()
	/* A peer's death, as another thread reads it from the event queue. */
	:: pollable_alert()
	/* A deadline: settle_timers_start_locked sets it, and then time passes. */
	:: lock();
		engine_alarm = true;
#if FAULT != NO_ALARM
		timer_fd_set = true;
#endif
		unlock();
		time_is_up = true
	/* fi_cq_signal releases some sleeper, if there is still one. */
	:: signaled = true;
		waiter_wake();
		signal_heard || delivered == 3;
		ep_close()
	fi
}

init {
	atomic {
		if
		:: run reader(true); run reader(false)
#ifdef ALIKE
		:: run reader(true); run reader(true)
		:: run reader(false); run reader(false)
#endif
		fi;
		run device();
		run ender()
	}
}
