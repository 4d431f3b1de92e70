/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The start of the memory file in which a process keeps its operations, and
 * from which fi_settle reads them. The file has no name: it is reached through
 * /proc/PID/fd, so the kernel admits only the same user or root, and it goes
 * away with the process. It holds no message contents.
 *
 * The process takes no notice of readers. Pointers in the file are its own,
 * and `segments` says where in the file each one leads.
 */
#ifndef SETTLE_BASE_BOARD_H
#define SETTLE_BASE_BOARD_H

#include <stdint.h>

#define SETTLE_BOARD_FILE "ofi_settle"
#define SETTLE_BOARD_MAGIC "ofi_settle state"
/* Raise it with any change to a struct that report/sheet.h reaches. */
#define SETTLE_BOARD_VERSION 2
#define SETTLE_BOARD_SEGMENTS 512

struct settle_segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size;
};

struct settle_board {
	/* These three stay in place in every version. */
	char magic[16];
	uint32_t version;
	char release[28];

	/* The endpoints that are open, newest first. */
	struct settle_sheet *sheets;
	/* The sums of those that have closed. */
	uint64_t closed_posted;
	uint64_t closed_completed;
	uint64_t closed_failed;
	uint64_t closed_canceled;
	uint64_t closed_peers_lost;

	uint64_t segment_count;
	struct settle_segment segments[SETTLE_BOARD_SEGMENTS];
};

#endif
