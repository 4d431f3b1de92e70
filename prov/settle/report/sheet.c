/* SPDX-License-Identifier: BSD-2-Clause */
#include "report/sheet.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/shared.h"

struct settle_counts settle_sheet_counts(const struct settle_sheet *sheet)
{
	const struct settle_counts *tx = &sheet->sends->counts;
	const struct settle_counts *rx = &sheet->receives->counts;

	return (struct settle_counts){
		.posted = tx->posted + rx->posted,
		.completed = tx->completed + rx->completed,
		.failed = tx->failed + rx->failed,
		.canceled = tx->canceled + rx->canceled,
	};
}

void settle_sheet_post(struct settle_sheet *sheet)
{
	static uint32_t opened;
	struct settle_board *board = settle_board_lock();

	sheet->serial = ++opened;
	sheet->next = board->sheets;
	if (sheet->next)
		sheet->next->prev = sheet;
	board->sheets = sheet;
	settle_board_unlock();
}

static void unlink_locked(struct settle_board *board,
			  struct settle_sheet *sheet,
			  const struct settle_counts *counts)
{
	if (sheet->next)
		sheet->next->prev = sheet->prev;
	if (sheet->prev)
		sheet->prev->next = sheet->next;
	/* A child's board never had the sheets that it inherited. */
	if (!board || (!sheet->prev && board->sheets != sheet))
		return;
	if (!sheet->prev)
		board->sheets = sheet->next;
	board->closed_posted += counts->posted;
	board->closed_completed += counts->completed;
	board->closed_failed += counts->failed;
	board->closed_canceled += counts->canceled;
	board->closed_peers_lost += settle_peek(&sheet->peers_lost);
}

void settle_sheet_withdraw(struct settle_sheet *sheet)
{
	struct settle_counts counts = settle_sheet_counts(sheet);

	unlink_locked(settle_board_lock(), sheet, &counts);
	settle_board_unlock();
	if (settle_settings()->summary)
		settle_say("endpoint=%u type=%s posted=%" PRIu64
			   " completed=%" PRIu64 " failed=%" PRIu64
			   " canceled=%" PRIu64,
			   sheet->serial, settle_type_name(sheet->type),
			   counts.posted, counts.completed, counts.failed,
			   counts.canceled);
}
