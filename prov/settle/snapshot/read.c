/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a status file, while its process may be changing it. */
#include "snapshot/snapshot.h"

#include <stdio.h>
#include <unistd.h>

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

/* An attempt, or a pending operation, with only its peer filled in. */
static struct operation *add(struct reader *reader,
			     const struct settle_ep_status *status,
			     struct operations *list, unsigned int kind,
			     uint32_t addr)
{
	bool receives = settle_kind_receives(kind);
	struct operation *operation =
		snapshot_append(&list->all, &list->count, sizeof(*operation));

	reader->torn |= !operation;
	if (!operation)
		return NULL;
	if (receives ? status->type != FI_EP_RDM : status->type == FI_EP_MSG)
		addr = UINT32_MAX;
	operation->kind = (uint8_t)kind;
	operation->addr = addr;
	operation->undirected = receives && status->ignores_source;
	operation->peer = name_of(reader, status, addr);
	operation->position = (uint32_t)list->count;
	return operation;
}

/* The process may have read the clock after we did. */
static uint64_t age_of(const struct reader *reader, uint64_t since)
{
	return since > reader->now || reader->now - since > UINT32_MAX - 60000 ?
		       0 :
		       reader->now - since;
}

static enum operation_state state_of(const struct settle_op *op)
{
	if (op->state & SETTLE_OP_CANCELED)
		return CANCELING;
	if (op->state & SETTLE_OP_EXPIRED)
		return EXPIRED;
	if (op->state & SETTLE_OP_LOST)
		return PEER_LOST;
	if (settle_kind_receives(op->kind))
		return AWAITING_MESSAGE;
	return op->state & SETTLE_OP_AWAITS_PEER ? AWAITING_PEER : IN_FLIGHT;
}

static void add_operation(struct reader *reader,
			  const struct settle_ep_status *status,
			  struct endpoint *endpoint, const struct settle_op *op)
{
	struct operation *operation =
		add(reader, status, &endpoint->pending, op->kind, op->addr);

	if (!operation)
		return;
	operation->state = (uint8_t)state_of(op);
	operation->size = settle_op_size(op);
	operation->tag = op->tag;
	operation->ignore = op->kind == SETTLE_TRECV ? op->ignore : 0;
	operation->age_ms = age_of(
		reader, op->state & SETTLE_OP_STAMPED ?
				settle_stamp_time(op->stamp, reader->now) :
				status->posting_since);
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

/* The endpoint that is being read, in the file and in the snapshot. */
struct own_endpoint {
	const struct settle_ep_status *status;
	struct settle_rdm_status rdm;
	struct endpoint *endpoint;
};

/* One that the process has gone on polling without is over. */
static void add_attempt(struct reader *reader, const struct own_endpoint *own,
			const struct settle_attempt *attempt,
			enum operation_state state)
{
	struct operation *operation = NULL;

	if (attempt->since && attempt->kind < SETTLE_KINDS &&
	    own->rdm.last_call < attempt->latest + SETTLE_ATTEMPT_GAP)
		operation = add(reader, own->status, &own->endpoint->attempts,
				attempt->kind, attempt->addr);
	if (!operation)
		return;
	operation->state = (uint8_t)state;
	operation->size = attempt->size;
	operation->tag = attempt->tag;
	operation->ignore = attempt->ignore;
	operation->age_ms = age_of(reader, attempt->since);
}

static bool add_peer(const struct reader *reader, struct endpoint *endpoint,
		     const struct settle_peer_status *status)
{
	struct peer *peer = snapshot_append(
		&endpoint->peers, &endpoint->peer_count, sizeof(*peer));

	if (!peer)
		return false;
	*peer = (struct peer){
		status->name, status->state,	age_of(reader, status->since),
		status->sent, status->received, status->process
	};
	peer->process.host[sizeof(peer->process.host) - 1] = '\0';
	return true;
}

static bool read_peers(struct reader *reader, const struct own_endpoint *own,
		       const struct settle_list *list)
{
	const struct settle_list *head = (void *)((uintptr_t)own->status->rdm +
						  (uintptr_t)list -
						  (uintptr_t)&own->rdm),
				 *before = head;
	struct settle_peer_status status;

	for (const struct settle_list *at = list->next; at != head;
	     before = at, at = status.link.next) {
		if (!fetch_record(reader, at, &status, sizeof(status)) ||
		    status.link.prev != before ||
		    status.state >= SETTLE_PEER_STATES ||
		    (status.state && !add_peer(reader, own->endpoint, &status)))
			return false;
		add_attempt(reader, own, &status.retry, RETRYING);
	}
	return true;
}

static bool add_note(struct reader *reader, struct operations *list,
		     const struct settle_note *note)
{
	struct settle_peer_status sender;
	struct operation *message = NULL;

	if (fetch(reader, note->peer, &sender, sizeof(sender)))
		message = snapshot_append(&list->all, &list->count,
					  sizeof(*message));
	if (message)
		*message = (struct operation){ .kind = note->tagged ?
							       SETTLE_TSEND :
							       SETTLE_SEND,
					       .state = UNEXPECTED,
					       .addr = UINT32_MAX,
					       .position = note->order,
					       .peer = sender.name,
					       .size = note->size,
					       .tag = note->tag,
					       .age_ms = UNKNOWN };
	return message;
}

/* The process is as lively as its liveliest endpoint. */
static void add_activity(const struct reader *reader,
			 const struct own_endpoint *own,
			 struct activity *activity)
{
	const struct settle_rdm_status *rdm = &own->rdm;
	uint64_t call = rdm->last_call > own->status->posting_since ?
				rdm->last_call :
				own->status->posting_since;
	bool is_counted =
		rdm->news == own->endpoint->counts.completed + rdm->traffic;

	activity->news += rdm->traffic;
	activity->quiet_ms = settle_earlier(
		activity->quiet_ms,
		age_of(reader, is_counted ? rdm->last_news : call));
	activity->unpolled_ms = settle_earlier(
		activity->unpolled_ms, rdm->asleep ? 0 : age_of(reader, call));
}

static bool read_rdm(struct reader *reader,
		     const struct settle_ep_status *status,
		     struct endpoint *endpoint, struct activity *activity)
{
	struct own_endpoint own = { .status = status, .endpoint = endpoint };
	bool whole = true;

	if (!fetch_record(reader, status->rdm, &own.rdm, sizeof(own.rdm)))
		return false;
	add_activity(reader, &own, activity);
	add_attempt(reader, &own, &own.rdm.probe, PROBING);
	endpoint->unexpected_total = own.rdm.waiting;
	for (int i = 0; i < SETTLE_NOTES; i++) {
		if (own.rdm.notes[i].peer)
			whole &= add_note(reader, &endpoint->unexpected,
					  &own.rdm.notes[i]);
	}
	return read_peers(reader, &own, &own.rdm.peers) &&
	       read_peers(reader, &own, &own.rdm.former_peers) && whole;
}

static void read_endpoint(struct reader *reader,
			  const struct settle_ep_status *status,
			  struct endpoint *endpoint, struct activity *activity)
{
	*endpoint = (struct endpoint){
		.serial = status->serial,
		.type = status->type,
		.ignores_source = status->ignores_source,
		.name = status->own_name,
		.incidents = { settle_peek(&status->peers_lost),
			       settle_peek(&status->breaks),
			       settle_peek(&status->resumes) },
	};
	memcpy(endpoint->provider, status->provider, sizeof(status->provider));
	if (!read_queue(reader, status, endpoint, status->sends))
		reader->torn = true;
	if (!read_queue(reader, status, endpoint, status->receives))
		reader->torn = true;
	if (status->rdm && !read_rdm(reader, status, endpoint, activity))
		reader->torn = true;
	endpoint_arrange(endpoint);
}

static int by_serial(const void *a, const void *b)
{
	const struct endpoint *left = a, *right = b;

	return (left->serial > right->serial) - (left->serial < right->serial);
}

static void add_up(struct snapshot *snapshot, const struct endpoint *endpoint)
{
	const struct operation *oldest = endpoint->pending.all;

	add_counts(&snapshot->counts, &endpoint->counts);
	snapshot->incidents.peers_lost += endpoint->incidents.peers_lost;
	snapshot->incidents.breaks += endpoint->incidents.breaks;
	snapshot->incidents.resumes += endpoint->incidents.resumes;
	snapshot->activity.news += endpoint->counts.completed;
	snapshot->pending += endpoint->pending.count;
	if (oldest && !oldest->standing &&
	    oldest->age_ms > snapshot->oldest_age_ms)
		snapshot->oldest_age_ms = oldest->age_ms;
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
	snapshot->activity =
		(struct activity){ UNKNOWN, UNKNOWN, header->closed_completed };
	for (const struct settle_ep_status *at = header->endpoints; at;
	     at = status.next) {
		struct endpoint *endpoint = NULL;

		if (fetch_record(reader, at, &status, sizeof(status)) &&
		    status.prev == before)
			endpoint = snapshot_append(&snapshot->endpoints,
						   &snapshot->count,
						   sizeof(*endpoint));
		if (!endpoint) {
			reader->torn = true;
			break;
		}
		read_endpoint(reader, &status, endpoint, &snapshot->activity);
		add_up(snapshot, endpoint);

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
