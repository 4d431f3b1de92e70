/* SPDX-License-Identifier: BSD-2-Clause */
/* Where stock rxm departs from libfabric's manual. */
#ifndef INTEROP_FAULTS_H
#define INTEROP_FAULTS_H

#include <stdbool.h>

/* What is going on when a value is compared. A mask of these is a situation. */
enum circumstance {
	EAGER = 1 << 0,
	SEGMENTED = 1 << 1,
	RENDEZVOUS = 1 << 2,
	UNTAGGED = 1 << 3,
	WITH_DATA = 1 << 4,
	SENDING = 1 << 5,
	RECEIVING = 1 << 6,
	UNEXPECTED = 1 << 7,
	TRUNCATED = 1 << 8,
	MULTI = 1 << 9,
	RELEASE = 1 << 10,
	PEEK = 1 << 11,
	MISS = 1 << 12,
	CLAIM = 1 << 13,
	DISCARD = 1 << 14,
	CANCEL = 1 << 15,
	SILENT = 1 << 16,
	INJECTED = 1 << 17,
	RMA = 1 << 18,
	REMOTE_WRITE = 1 << 19,
	ATOMIC = 1 << 20,
	AHEAD_OF_MULTI = 1 << 21, /* a younger one would match too */
	ADDRESSES = 1 << 22,
	STAYS_POSTED = 1 << 23,
	EXPECTED = 1 << 24,
	DIRECTED = 1 << 25,
	SOURCES = 1 << 26, /* waiting messages from several would match */
	RIVALS = 1 << 27,  /* a directed receive and a wildcard would match */
};

enum field {
	F_RETURN = 1 << 0,
	F_PRESENT = 1 << 1, /* whether there is such a completion */
	F_FLAGS = 1 << 2,
	F_LEN = 1 << 3,
	F_DATA = 1 << 4,
	F_TAG = 1 << 5,
	F_OLEN = 1 << 6,
	F_ERR = 1 << 7,
	F_SOURCE = 1 << 8,
	F_BYTES = 1 << 9,
	F_COUNTER = 1 << 10,
	F_STRAYS = 1 << 11, /* completions that nothing explains */
	/*
	 * Stock crashes, hangs or loses step: it is never put in the situation.
	 */
	F_FATAL = 1 << 12,
};

/* Whether the table has this for the libfabric and core provider in use. */
bool stock_is_wrong(unsigned int situation, enum field field);

#endif
