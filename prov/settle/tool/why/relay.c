/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Each line is "fi_settle-1 SENDER NUMBER <PIECE>K". K is + if the record goes
 * on, and otherwise its kind: the host's name, a snapshot, or the end with the
 * number of unprotected ranks.
 */
#include "tool/why/relay.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "snapshot/json.h"
#include "tool/tool.h"
#include "tool/why/load.h"
#include "tool/why/look.h"

#define MARK "fi_settle-1 "
/* srun passes on lines of up to 1 KiB whole. */
#define PIECE 900
/* mpirun does not look for lines, so it must find few to read at a time. */
#define PIECES_AT_ONCE 3

enum {
	GOES_ON = '+',
	HOST = 'H',
	SNAPSHOT = 'S',
	END = 'E'
};

static void send_record(uint64_t sender, const char *text, char kind)
{
	static unsigned long pieces;
	size_t left = strcspn(text, "\n");

	do {
		size_t size = settle_min(left, (size_t)PIECE);

		left -= size;
		printf(MARK "%" PRIx64 " %lu <%.*s>%c\n", sender, pieces++,
		       (int)size, text, left ? GOES_ON : kind);
		fflush(stdout);
		text += size;
		if (pieces % PIECES_AT_ONCE == 0)
			pause_for(1);
	} while (left);
}

int relay_send(void)
{
	struct processes processes = { 0 };
	char host[64] = "", *text;
	uint64_t sender;

	if (getentropy(&sender, sizeof(sender)))
		return TOOL_PROBLEM;
	gethostname(host, sizeof(host) - 1);
	send_record(sender, host, HOST);
	look_twice(&processes);
	for (size_t i = 0; i < processes.count; i++) {
		struct text json;

		json_write_process(text_open(&json), &processes.all[i]);
		send_record(sender, text_close(&json), SNAPSHOT);
		free(json.bytes);
	}
	text = must_format("%zu", processes.unprotected_ranks);
	send_record(sender, text, END);
	free(text);
	processes_free(&processes);
	return TOOL_OK;
}

static struct stream *stream_of(struct relay *relay, uint64_t sender)
{
	struct settle_table_link *link =
		settle_table_find(&relay->by_sender, sender);
	struct stream *stream;

	if (link)
		return settle_container(link, struct stream, link);
	stream = must_resize(NULL, 1, sizeof(*stream));
	*stream = (struct stream){ .host = "a host" };
	settle_table_insert(&relay->by_sender, &stream->link, sender);
	*APPEND(relay->streams, relay->count) = stream;
	return stream;
}

static void end_record(struct stream *stream, struct processes *processes,
		       char kind)
{
	if (kind == HOST)
		snprintf(stream->host, sizeof(stream->host), "%s",
			 stream->record);
	else if (kind == END)
		processes->unprotected_ranks +=
			strtoul(stream->record, NULL, 10);
	else if (kind != SNAPSHOT || load_text(processes, stream->record))
		stream->fault = "its answer was damaged on the way";
	stream->ended = kind == END;
	free(stream->record);
	stream->record = NULL;
	stream->size = 0;
}

bool relay_take(struct relay *relay, struct processes *processes,
		const char *line)
{
	const char *mark = strstr(line, MARK), *close = strrchr(line, '>');
	struct stream *stream;
	unsigned long number;
	uint64_t sender;
	size_t size;
	char *piece;

	if (!mark)
		return false;
	sender = strtoull(mark + strlen(MARK), &piece, 16);
	number = strtoul(piece, &piece, 10);
	if (strncmp(piece, " <", 2) != 0 || !close || close < piece)
		return false;
	piece += 2;
	size = (size_t)(close - piece);
	stream = stream_of(relay, sender);
	if (number != stream->pieces)
		stream->fault = "part of its answer was lost on the way";
	stream->pieces = number + 1;
	stream->record =
		must_resize(stream->record, stream->size + size + 1, 1);
	*(char *)mempcpy(stream->record + stream->size, piece, size) = '\0';
	stream->size += size;
	if (close[1] != GOES_ON)
		end_record(stream, processes, close[1]);
	return true;
}

void relay_free(struct relay *relay)
{
	for (size_t i = 0; i < relay->count; i++) {
		free(relay->streams[i]->record);
		free(relay->streams[i]);
	}
	free(relay->streams);
	settle_table_destroy(&relay->by_sender);
}
