/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/notes.h"

static void take_slot(struct settle_rdm *rdm, struct settle_message *message)
{
	message->note =
		&rdm->status.notes[rdm->free_notes[--rdm->free_note_count]];
	*message->note =
		(struct settle_note){ message->match.peer->status,
				      message->match.tag, message->size,
				      rdm->notes_taken++, message->tagged };
}

void settle_note_add(struct settle_rdm *rdm, struct settle_message *message)
{
	rdm->status.traffic++;
	rdm->status.waiting++;
	message->note = NULL;
	if (rdm->free_note_count)
		take_slot(rdm, message);
}

void settle_note_remove(struct settle_rdm *rdm, struct settle_message *message)
{
	rdm->status.waiting--;
	if (!message->note)
		return;
	message->note->peer = NULL;
	rdm->free_notes[rdm->free_note_count++] =
		(uint8_t)(message->note - rdm->status.notes);
}

void settle_notes_catch_up(struct settle_rdm *rdm)
{
	struct settle_message *message;

	for (size_t i = 0; i < settle_count_of(rdm->matchers); i++) {
		settle_list_for_each(&rdm->matchers[i].unexpected,
				     struct settle_message, message,
				     match.link) {
			if (!rdm->free_note_count)
				return;
			if (!message->note)
				take_slot(rdm, message);
		}
	}
}
