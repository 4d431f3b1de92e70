/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/kept.h"

/* In a buffer, `size` is how much is used, and `number` that of its last. */

static size_t padded(size_t bytes)
{
	return (bytes + 7) & ~(size_t)7;
}

static size_t room_of(const struct settle_header *packet)
{
	return padded(sizeof(*packet) + settle_packet_payload(packet));
}

static struct settle_header *packet_at(const struct settle_work *buffer,
				       size_t offset)
{
	return (void *)((char *)buffer->packet + offset);
}

static struct settle_work *buffer_of(struct settle_list *link)
{
	return settle_container(link, struct settle_work, link);
}

/* It is not used again until the peer has the packet, so the post is safe. */
static struct settle_work *take_over(struct settle_kept *kept,
				     struct settle_works *works,
				     struct settle_work *work)
{
	struct settle_work *buffer = settle_work_take(works, SETTLE_WORK_KEPT);
	struct settle_header *packet = work->packet;
	void *desc = work->desc;

	work->packet = buffer->packet;
	work->desc = buffer->desc;
	buffer->packet = packet;
	buffer->desc = desc;
	buffer->size = 0;
	settle_list_append(&kept->buffers, &buffer->link);
	kept->count++;
	works->kept++;
	return buffer;
}

void settle_kept_add(struct settle_kept *kept, struct settle_works *works,
		     struct settle_work *work, size_t bytes)
{
	struct settle_work *last = buffer_of(kept->buffers.prev);

	if (kept->count && bytes <= works->packet_size - last->size)
		memcpy(packet_at(last, last->size), work->packet, bytes);
	else
		last = take_over(kept, works, work);
	last->size += padded(bytes);
	last->number = kept->resent = ++kept->sent;
}

static void release_first(struct settle_kept *kept, struct settle_works *works)
{
	settle_work_release(works, buffer_of(kept->buffers.next));
	kept->count--;
	works->kept--;
}

void settle_kept_acknowledge(struct settle_kept *kept,
			     struct settle_works *works, uint32_t number)
{
	kept->acknowledged = number;
	while (kept->count &&
	       !settle_is_after(buffer_of(kept->buffers.next)->number, number))
		release_first(kept, works);
}

void settle_kept_destroy(struct settle_kept *kept, struct settle_works *works)
{
	while (kept->count)
		release_first(kept, works);
}

static struct settle_work *locate(const struct settle_kept *kept,
				  uint32_t number, size_t *offset)
{
	struct settle_work *buffer;

	if (!settle_is_after(number, kept->acknowledged))
		return NULL;
	settle_list_for_each(&kept->buffers, struct settle_work, buffer, link) {
		if (settle_is_after(number, buffer->number))
			continue;
		*offset = 0;
		while (packet_at(buffer, *offset)->number != number)
			*offset += room_of(packet_at(buffer, *offset));
		return buffer;
	}
	return NULL;
}

struct settle_header *settle_kept_find(const struct settle_kept *kept,
				       uint32_t number)
{
	size_t offset = 0;
	const struct settle_work *buffer = locate(kept, number, &offset);

	return buffer ? packet_at(buffer, offset) : NULL;
}

bool settle_kept_rewind(struct settle_kept *kept, struct settle_works *works,
			uint32_t number)
{
	if (number - kept->acknowledged > kept->sent - kept->acknowledged)
		return false;
	settle_kept_acknowledge(kept, works, number);
	kept->resent = number;
	kept->cursor = locate(kept, number + 1, &kept->offset);
	return true;
}

const struct settle_header *settle_kept_next(const struct settle_kept *kept)
{
	return kept->resent == kept->sent ?
		       NULL :
		       packet_at(kept->cursor, kept->offset);
}

void settle_kept_advance(struct settle_kept *kept)
{
	kept->offset += room_of(packet_at(kept->cursor, kept->offset));
	if (++kept->resent != kept->cursor->number)
		return;
	kept->cursor = kept->resent == kept->sent ?
			       NULL :
			       buffer_of(kept->cursor->link.next);
	kept->offset = 0;
}
