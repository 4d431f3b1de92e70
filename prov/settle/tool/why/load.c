/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/load.h"

#include <dirent.h>
#include <errno.h>
#include <json.h>
#include <stdio.h>
#include <sys/stat.h>

#include "snapshot/json.h"
#include "tool/tool.h"

/* The first fault in the object that is being read, or empty. */
static char flaw[128];

static void note_flaw(const char *key, const char *what)
{
	if (!*flaw)
		snprintf(flaw, sizeof(flaw), "\"%s\" %s", key, what);
}

/* NULL if it is absent or null, as any may be that a later release added. */
static json_object *optional(json_object *object, const char *key,
			     json_type type)
{
	json_object *value = json_object_object_get(object, key);

	if (!value || json_object_is_type(value, type))
		return value;
	note_flaw(key, "has the wrong type");
	return NULL;
}

static json_object *required(json_object *object, const char *key,
			     json_type type)
{
	json_object *value = optional(object, key, type);

	if (!value)
		note_flaw(key, "is missing");
	return value;
}

static uint64_t number(json_object *object, const char *key, uint64_t absent,
		       uint64_t most)
{
	json_object *value = optional(object, key, json_type_int);

	if (!value)
		return absent;
	if (json_object_get_int64(value) >= 0 &&
	    json_object_get_uint64(value) <= most)
		return json_object_get_uint64(value);
	note_flaw(key, "is out of range");
	return absent;
}

static uint64_t amount(json_object *object, const char *key)
{
	return number(object, key, 0, UINT64_MAX);
}

static long rank_of(json_object *object)
{
	return (long)number(object, "rank", UINT64_MAX, INT32_MAX);
}

static bool is_set(json_object *object, const char *key)
{
	return json_object_get_boolean(
		optional(object, key, json_type_boolean));
}

static const char *string(json_object *object, const char *key)
{
	return json_object_get_string(optional(object, key, json_type_string));
}

static void copy_string(char *to, size_t room, json_object *object,
			const char *key)
{
	const char *text = string(object, key);

	snprintf(to, room, "%s", text ? text : "");
}

/* Its place among the names; the first if it is absent. */
static int choice(json_object *object, const char *key,
		  const char *const *names, int count)
{
	const char *text = string(object, key);

	for (int i = 0; text && i < count; i++) {
		if (names[i] && !strcmp(text, names[i]))
			return i;
	}
	if (text)
		note_flaw(key, "has an unknown value");
	return 0;
}

static struct settle_name name_of(json_object *object, const char *key)
{
	const char *text = string(object, key);
	struct settle_name name = { 0 };

	if (text && strcmp(text, "unknown") != 0 &&
	    !settle_name_parse(&name, text))
		note_flaw(key, "is not an address");
	return name;
}

static uint8_t kind_of(json_object *object)
{
	const char *text = json_object_get_string(
		required(object, "kind", json_type_string));

	for (uint8_t kind = 0; text && kind < (uint8_t)SETTLE_KINDS; kind++) {
		if (!strcmp(text, settle_kind_name(kind)))
			return kind;
	}
	note_flaw("kind", "has an unknown value");
	return 0;
}

static size_t length_of(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static json_object *element(json_object *array, size_t index, const char *key)
{
	json_object *value = json_object_array_get_idx(array, index);

	if (!json_object_is_type(value, json_type_object))
		note_flaw(key, "holds something other than objects");
	return value;
}

static void read_operation(struct operation *operation, json_object *object,
			   bool ignores_source)
{
	const char *hex = string(object, "tag_hex");

	operation->kind = kind_of(object);
	operation->state =
		(uint8_t)choice(object, "state", state_names, STATES);
	operation->undirected =
		ignores_source && settle_kind_receives(operation->kind);
	operation->peer =
		name_of(object, operation->undirected ? "named_peer" : "peer");
	operation->addr =
		(uint32_t)number(object, "fi_addr", UINT32_MAX, UINT32_MAX);
	operation->size = amount(object, "size");
	operation->tag = hex ? strtoull(hex, NULL, 16) : amount(object, "tag");
	operation->ignore = amount(object, "ignore");
	operation->age_ms = number(object, "age_ms", UNKNOWN, UINT64_MAX);
}

static struct operations read_operations(json_object *endpoint, const char *key)
{
	json_object *array = optional(endpoint, key, json_type_array);
	struct operations list = { .count = length_of(array) };
	bool ignores_source = is_set(endpoint, "ignores_source");

	list.all = list.count ?
			   must_resize(NULL, list.count, sizeof(*list.all)) :
			   NULL;
	for (size_t i = 0; i < list.count; i++) {
		list.all[i] = (struct operation){ .position = (uint32_t)i };
		read_operation(&list.all[i], element(array, i, key),
			       ignores_source);
	}
	return list;
}

static void read_peer(struct peer *peer, json_object *object)
{
	peer->name = name_of(object, "address");
	peer->state = choice(object, "connection", peer_state_names,
			     SETTLE_PEER_STATES);
	peer->age_ms = amount(object, "age_ms");
	peer->sent = (uint32_t)amount(object, "sent");
	peer->received = (uint32_t)amount(object, "received");
	peer->process.pid = (uint32_t)number(object, "pid", 0, UINT32_MAX);
	peer->process.rank = (int32_t)rank_of(object);
	copy_string(peer->process.host, sizeof(peer->process.host), object,
		    "host");
}

static void read_endpoint(struct endpoint *endpoint, json_object *object)
{
	json_object *peers = optional(object, "peers", json_type_array);
	const char *type = string(object, "type");

	required(object, "operations", json_type_array);
	endpoint->serial = (uint32_t)amount(object, "endpoint");
	endpoint->type = type && !strcmp(type, "rdm") ? FI_EP_RDM : FI_EP_MSG;
	copy_string(endpoint->provider, sizeof(endpoint->provider), object,
		    "provider");
	endpoint->name = name_of(object, "address");
	endpoint->ignores_source = is_set(object, "ignores_source");
	endpoint->pending = read_operations(object, "operations");
	endpoint->attempts = read_operations(object, "attempts");
	endpoint->unexpected = read_operations(object, "unexpected");
	endpoint->unexpected_total = amount(object, "unexpected_total");
	for (size_t i = 0; i < length_of(peers); i++)
		read_peer(APPEND(endpoint->peers, endpoint->peer_count),
			  element(peers, i, "peers"));
	endpoint_arrange(endpoint);
}

static void read_process(struct process *process, json_object *object)
{
	json_object *endpoints = optional(object, "endpoints", json_type_array);
	struct snapshot *snapshot = &process->snapshot;

	required(object, "pid", json_type_int);
	process->pid = (int)number(object, "pid", 0, INT32_MAX);
	copy_string(process->name, sizeof(process->name), object, "command");
	copy_string(process->host, sizeof(process->host), object, "host");
	copy_string(process->job, sizeof(process->job), object, "job");
	process->rank = rank_of(object);
	process->state = choice(object, "state", run_state_names, RUN_STATES);
	process->library = choice(object, "mpi", library_names, LIBRARIES);
	process->occasion =
		choice(object, "occasion", occasion_names, OCCASIONS);
	process->shares_memory = is_set(object, "shares_memory");
	snapshot->pending = amount(object, "pending");
	snapshot->torn = is_set(object, "torn");
	snapshot->activity = (struct activity){
		number(object, "quiet_ms", UNKNOWN, UINT64_MAX),
		number(object, "unpolled_ms", UNKNOWN, UINT64_MAX),
		amount(object, "completed")
	};
	for (size_t i = 0; i < length_of(endpoints); i++)
		read_endpoint(APPEND(snapshot->endpoints, snapshot->count),
			      element(endpoints, i, "endpoints"));
}

/* Takes the object over. A damaged one adds nothing. */
static const char *load_object(struct processes *processes, json_object *object)
{
	size_t before = processes->count;
	json_object *list;

	*flaw = '\0';
	required(object, "version", json_type_int);
	if (amount(object, "version") != JSON_FORMAT_VERSION)
		note_flaw("version",
			  "is not 1, which is all that this release reads");
	list = optional(object, "processes", json_type_array);
	if (!list)
		read_process(APPEND(processes->all, processes->count), object);
	for (size_t i = 0; i < length_of(list); i++)
		read_process(APPEND(processes->all, processes->count),
			     element(list, i, "processes"));
	while (*flaw && processes->count > before)
		snapshot_free(&processes->all[--processes->count].snapshot);
	json_object_put(object);
	return *flaw ? flaw : NULL;
}

const char *load_text(struct processes *processes, const char *text)
{
	enum json_tokener_error error;
	json_object *object = json_tokener_parse_verbose(text, &error);

	return error ? json_tokener_error_desc(error) :
		       load_object(processes, object);
}

struct source {
	const char *path;
	json_tokener *tokener;
	size_t line;
	size_t objects;
	bool within_object;
	bool sound;
};

/* An object may take many lines. After a fault, the next line starts anew. */
static void load_line(struct processes *processes, struct source *source,
		      const char *at, const char *end)
{
	while ((at += strspn(at, " \t\r\n")) < end) {
		json_object *object = json_tokener_parse_ex(
			source->tokener, at,
			(int)settle_min(end - at, INT32_MAX));
		enum json_tokener_error error =
			json_tokener_get_error(source->tokener);
		const char *fault;

		source->within_object = error == json_tokener_continue;
		if (source->within_object)
			return;
		at += json_tokener_get_parse_end(source->tokener);
		fault = error ? json_tokener_error_desc(error) :
				load_object(processes, object);
		json_tokener_reset(source->tokener);
		source->objects++;
		if (fault && source->sound)
			complain("%s, line %zu: not a snapshot: %s",
				 source->path, source->line, fault);
		source->sound &= !fault;
		if (fault)
			return;
	}
}

static bool load_file(struct processes *processes, const char *path, FILE *file)
{
	struct source source = { path, json_tokener_new(), .sound = true };
	const char *fault = NULL;
	char *line = NULL;
	size_t room = 0;
	ssize_t size;

	while (file && (size = getline(&line, &room, file)) > 0) {
		bool has_mark =
			!source.line++ && !strncmp(line, "\xef\xbb\xbf", 3);

		load_line(processes, &source, line + (has_mark ? 3 : 0),
			  line + size);
	}
	if (!file || ferror(file))
		fault = strerror(errno);
	else if (source.within_object)
		fault = "it ends in the middle of a snapshot";
	else if (!source.objects)
		fault = "it is empty";
	if (fault && source.sound)
		complain("%s: %s", path, fault);
	free(line);
	json_tokener_free(source.tokener);
	return source.sound && !fault;
}

static bool load_named(struct processes *processes, const char *path)
{
	FILE *file = fopen(path, "re");
	bool sound = load_file(processes, path, file);

	if (file)
		fclose(file);
	return sound;
}

static int is_json(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return dot && !strcmp(dot, ".json") && entry->d_type != DT_FIFO;
}

static bool load_directory(struct processes *processes, const char *path)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_json, alphasort);
	bool sound = count > 0;

	if (!sound)
		complain("%s: %s", path,
			 count ? strerror(errno) :
				 "it has no .json file, so nothing has stalled "
				 "or lost a peer");
	for (int i = 0; i < count; i++) {
		char *file = must_format("%s/%s", path, entries[i]->d_name);

		sound &= load_named(processes, file);
		free(file);
		free(entries[i]);
	}
	free(entries);
	return sound;
}

bool load_path(struct processes *processes, const char *path)
{
	struct stat status;

	if (!strcmp(path, "-"))
		return load_file(processes, "standard input", stdin);
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return load_directory(processes, path);
	return load_named(processes, path);
}
