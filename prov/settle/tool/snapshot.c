/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/snapshot.h"

#include <stdio.h>
#include <unistd.h>

#include "status/layout.h"
#include "tool/tool.h"

#define TRIES 5
/* Several full domains. A file that claims more is not telling the truth. */
#define MOST_RECORDS ((size_t)4 * SETTLE_SLABS * SETTLE_SLAB)

struct reader {
	int fd;
	uint64_t now;
	struct settle_status_header header;
	size_t records_left;
	bool torn;
};

/* Copies rather than maps, so that a shrinking file raises no signal. */
static bool fetch(const struct reader *reader, const void *pointer, void *to,
		  size_t size)
{
	uint64_t address = (uintptr_t)pointer;

	for (uint64_t i = 0; i < reader->header.segment_count; i++) {
		const struct settle_segment *segment =
			&reader->header.segments[i];
		uint64_t within = address - segment->address;
		uint64_t offset = segment->offset + within;

		if (within < segment->size && size <= segment->size - within)
			return offset <= INT64_MAX - size &&
			       pread(reader->fd, to, size, (off_t)offset) ==
				       (ssize_t)size;
	}
	return false;
}

static bool fetch_record(struct reader *reader, const void *pointer, void *to,
			 size_t size)
{
	if (!reader->records_left)
		return false;
	reader->records_left--;
	return fetch(reader, pointer, to, size);
}

static struct settle_name name_of(const struct reader *reader,
				  const struct settle_ep_status *status,
				  uint32_t addr)
{
	struct settle_names names;
	struct settle_name name;

	if (fetch(reader, status->names, &names, sizeof(names)) &&
	    addr < names.capacity &&
	    fetch(reader,
		  (void *)((uintptr_t)names.by_addr + addr * sizeof(name)),
		  &name, sizeof(name)))
		return name;
	return status->peer_name;
}

/* UINT32_MAX where the provider ignores the address that was passed. */
static uint32_t addr_of(const struct settle_ep_status *status,
			const struct settle_op *op)
{
	bool ignored =
		settle_kind_receives(op->kind) ?
			status->type != FI_EP_RDM || status->ignores_source :
			status->type == FI_EP_MSG;

	return ignored ? UINT32_MAX : op->addr;
}

static void add_operation(const struct reader *reader,
			  const struct settle_ep_status *status,
			  struct endpoint *endpoint, const struct settle_op *op)
{
	uint64_t since = op->state & SETTLE_OP_STAMPED ?
				 settle_stamp_time(op->stamp, reader->now) :
				 status->posting_since;
	uint32_t addr = addr_of(status, op);
	size_t count = endpoint->count++;
	struct operation *operation;

	if (!(count & (count - 1)))
		endpoint->operations = must_resize(
			endpoint->operations, 2 * count, sizeof(*operation));
	operation = &endpoint->operations[count];
	*operation = (struct operation){
		.kind = op->kind,
		.state = op->state,
		.addr = addr,
		.peer = name_of(reader, status, addr),
		.size = settle_op_size(op),
		.tag = op->tag,
		.ignore = op->kind == SETTLE_TRECV ? op->ignore : 0,
		/* The process may have stamped it after we read the clock. */
		.age_ms = since > reader->now || reader->now - since >
							 UINT32_MAX - 60000 ?
				  0 :
				  reader->now - since,
		.position = count,
	};
}

/* Each entry must point back at the one before, which also rules out loops. */
static bool
read_list(struct reader *reader, const struct settle_ep_status *status,
	  struct endpoint *endpoint, const struct settle_queue *owner,
	  const struct settle_op *first, const struct settle_op *end)
{
	const struct settle_op *before = NULL;
	struct settle_op op;

	for (const struct settle_op *at = first; at != end; at = op.next) {
		if ((before && at == first) ||
		    !fetch_record(reader, at, &op, sizeof(op)) ||
		    (before && op.prev != before) || op.queue != owner ||
		    op.kind >= SETTLE_KINDS ||
		    !(op.state & SETTLE_OP_STAMPED) != !!end)
			return false;
		add_operation(reader, status, endpoint, &op);
		before = at;
	}
	return true;
}

static void add_counts(struct settle_counts *sum,
		       const struct settle_counts *counts)
{
	sum->posted += counts->posted;
	sum->completed += counts->completed;
	sum->failed += counts->failed;
	sum->canceled += counts->canceled;
}

static bool read_queue(struct reader *reader,
		       const struct settle_ep_status *status,
		       struct endpoint *endpoint, const struct settle_queue *at)
{
	struct settle_queue queue, after;

	if (!fetch(reader, at, &queue, sizeof(queue)))
		return false;
	add_counts(&endpoint->counts, &queue.counts);
	return read_list(reader, status, endpoint, at, queue.stamped.first,
			 NULL) &&
	       read_list(reader, status, endpoint, at, queue.oldest,
			 queue.next_free) &&
	       fetch(reader, at, &after, sizeof(after)) &&
	       after.stamped.first == queue.stamped.first &&
	       !memcmp(&after.counts, &queue.counts, sizeof(queue.counts));
}

static int oldest_first(const void *a, const void *b)
{
	const struct operation *left = a, *right = b;

	if (left->age_ms != right->age_ms)
		return left->age_ms > right->age_ms ? -1 : 1;
	return left->position < right->position ? -1 : 1;
}

static void read_endpoint(struct reader *reader,
			  const struct settle_ep_status *status,
			  struct endpoint *endpoint)
{
	*endpoint = (struct endpoint){
		.serial = status->serial,
		.type = status->type,
		.name = status->own_name,
		.incidents = { settle_peek(&status->peers_lost),
			       settle_peek(&status->breaks),
			       settle_peek(&status->resumes) },
	};
	memcpy(endpoint->provider, status->provider, sizeof(status->provider));
	reader->torn |= !read_queue(reader, status, endpoint, status->sends);
	reader->torn |= !read_queue(reader, status, endpoint, status->receives);
	if (endpoint->count)
		qsort(endpoint->operations, endpoint->count,
		      sizeof(*endpoint->operations), oldest_first);
}

static int by_serial(const void *a, const void *b)
{
	const struct endpoint *left = a, *right = b;

	return (left->serial > right->serial) - (left->serial < right->serial);
}

static void add_up(struct snapshot *snapshot, const struct endpoint *endpoint)
{
	add_counts(&snapshot->counts, &endpoint->counts);
	snapshot->incidents.peers_lost += endpoint->incidents.peers_lost;
	snapshot->incidents.breaks += endpoint->incidents.breaks;
	snapshot->incidents.resumes += endpoint->incidents.resumes;
	snapshot->pending += endpoint->count;
	if (endpoint->count &&
	    endpoint->operations->age_ms > snapshot->oldest_age_ms)
		snapshot->oldest_age_ms = endpoint->operations->age_ms;
}

static void read_endpoints(struct reader *reader, struct snapshot *snapshot)
{
	const struct settle_status_header *header = &reader->header;
	const struct settle_ep_status *before = NULL;
	struct settle_ep_status status;

	snapshot->counts = (struct settle_counts){ header->closed_posted,
						   header->closed_completed,
						   header->closed_failed,
						   header->closed_canceled };
	snapshot->incidents = (struct incidents){ header->closed_peers_lost,
						  header->closed_breaks,
						  header->closed_resumes };
	for (const struct settle_ep_status *at = header->endpoints; at;
	     at = status.next) {
		size_t count = snapshot->count;

		if (!fetch_record(reader, at, &status, sizeof(status)) ||
		    status.prev != before) {
			reader->torn = true;
			break;
		}
		if (!(count & (count - 1)))
			snapshot->endpoints =
				must_resize(snapshot->endpoints, 2 * count,
					    sizeof(*snapshot->endpoints));
		read_endpoint(reader, &status,
			      &snapshot->endpoints[snapshot->count++]);
		add_up(snapshot, &snapshot->endpoints[count]);
		before = at;
	}
	if (snapshot->count)
		qsort(snapshot->endpoints, snapshot->count,
		      sizeof(*snapshot->endpoints), by_serial);
}

static bool read_header(struct reader *reader, struct snapshot *snapshot)
{
	struct settle_status_header *header = &reader->header;
	ssize_t size = pread(reader->fd, header, sizeof(*header), 0);
	const char *error = NULL;

	if (size < (ssize_t)offsetof(struct settle_status_header, endpoints) ||
	    memcmp(header->magic, SETTLE_STATUS_MAGIC, sizeof(header->magic)) !=
		    0) {
		error = "its state is damaged, or not set up yet";
	} else if (header->version != SETTLE_STATUS_VERSION) {
		header->release[sizeof(header->release) - 1] = '\0';
		header->release[strspn(
			header->release,
			"0123456789.abcdefghijklmnopqrstuvwxyz-")] = '\0';
		snprintf(snapshot->error, sizeof(snapshot->error),
			 "it runs another version of the layer (%s, state "
			 "format %u); use that version's fi_settle",
			 header->release, header->version);
		return false;
	} else if (size != sizeof(*header) ||
		   header->segment_count > SETTLE_STATUS_SEGMENTS) {
		error = "its state is damaged";
	}
	if (error)
		snprintf(snapshot->error, sizeof(snapshot->error), "%s", error);
	return !error;
}

bool snapshot_read(struct snapshot *snapshot, int fd, uint64_t now)
{
	struct reader reader = { .fd = fd, .now = now };
	off_t size = lseek(fd, 0, SEEK_END);

	*snapshot = (struct snapshot){ 0 };
	for (int i = 0; i < TRIES && (!i || reader.torn); i++) {
		snapshot_free(snapshot);
		if (!read_header(&reader, snapshot))
			return false;
		reader.torn = false;
		reader.records_left = settle_min(
			(size_t)size / sizeof(struct settle_op), MOST_RECORDS);
		read_endpoints(&reader, snapshot);
	}
	snapshot->torn = reader.torn;
	return true;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->count; i++)
		free(snapshot->endpoints[i].operations);
	free(snapshot->endpoints);
	*snapshot = (struct snapshot){ 0 };
}

const char *operation_state(const struct operation *operation)
{
	if (operation->state & SETTLE_OP_CANCELED)
		return "canceling";
	if (operation->state & SETTLE_OP_EXPIRED)
		return "expired";
	if (operation->state & SETTLE_OP_LOST)
		return "peer_lost";
	if (settle_kind_receives(operation->kind))
		return "awaiting_message";
	return operation->state & SETTLE_OP_AWAITS_PEER ? "awaiting_peer" :
							  "in_flight";
}

bool operation_is_tagged(const struct operation *operation)
{
	return settle_kind_flags(operation->kind) & FI_TAGGED;
}

const char *operation_peer(const struct operation *operation,
			   char text[SETTLE_NAME_TEXT])
{
	if (operation->peer.family)
		return settle_name_text(&operation->peer, text);
	if (operation->addr == UINT32_MAX)
		snprintf(text, SETTLE_NAME_TEXT, "any");
	else
		snprintf(text, SETTLE_NAME_TEXT, "fi_addr %u", operation->addr);
	return text;
}
