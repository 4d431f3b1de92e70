/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/output.h"

#include <json.h>

#include "tool/tool.h"
#include "tool/text.h"
#include "tool/why/words.h"

#define FORMAT_VERSION 1

#define put json_object_object_add

static void put_text(json_object *object, const char *key, const char *text)
{
	put(object, key, text && *text ? json_object_new_string(text) : NULL);
}

static void put_number(json_object *object, const char *key, int64_t number,
		       bool known)
{
	put(object, key, known ? json_object_new_int64(number) : NULL);
}

static json_object *of_lines(const struct lines *lines)
{
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < lines->count; i++)
		json_object_array_add(array,
				      json_object_new_string(lines->all[i]));
	return array;
}

static json_object *of_node(const struct node *node)
{
	json_object *object = json_object_new_object();
	char address[SETTLE_NAME_TEXT];
	struct text host;

	put_number(object, "rank", node->identity.rank,
		   node->identity.rank >= 0);
	put_number(object, "pid", node->identity.pid, node->identity.pid);
	print_escaped(text_open(&host), node->identity.host);
	put_text(object, "host", text_close(&host));
	free(host.bytes);
	if (node->address.family)
		put_text(object, "address",
			 settle_name_text(&node->address, address));
	return object;
}

static json_object *of_nodes(const struct nodes *nodes)
{
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < nodes->count; i++)
		json_object_array_add(array, of_node(nodes->all[i]));
	return array;
}

static json_object *of_cause(const struct answer *answer, size_t index)
{
	const struct finding *finding = &answer->diagnosis.findings[index];
	enum difference difference = finding->miss.difference;
	json_object *object = json_object_new_object();

	put_text(object, "kind", cause_names[finding->cause]);
	put_text(object, "sentence", answer->sentences.all[index]);
	put_text(object, "differs_in",
		 finding->cause != MISMATCH ? NULL :
		 difference == IN_TAG	    ? "tag" :
		 difference == IN_SOURCE    ? "source" :
					      "communicator");
	put(object, "culprits", of_nodes(&finding->culprits));
	put(object, "waiters", of_nodes(&finding->waiters));
	put(object, "evidence", of_lines(&answer->evidence[index]));
	return object;
}

static json_object *of_group(const struct group *group)
{
	json_object *object = json_object_new_object(),
		    *edges = json_object_new_array();

	put_text(object, "name", group->name);
	put_text(object, "condition",
		 condition_names[group->members.all[0]->condition]);
	put_text(object, "text", group->state);
	put(object, "culprit", json_object_new_boolean(group->culprit));
	put(object, "processes", of_nodes(&group->members));
	for (size_t i = 0; i < group->edge_count; i++)
		json_object_array_add(
			edges, json_object_new_int64((int64_t)group->edges[i]));
	put(object, "waits_for", edges);
	return object;
}

static json_object *of_job(const struct answer *answer)
{
	json_object *object = json_object_new_object(),
		    *causes = json_object_new_array(),
		    *groups = json_object_new_array();

	put_text(object, "verdict", verdict_names[answer->diagnosis.verdict]);
	put_text(object, "sentence", answer->sentences.all[0]);
	put_text(object, "job", answer->title);
	for (size_t i = 0; i < answer->diagnosis.count; i++)
		json_object_array_add(causes, of_cause(answer, i));
	put(object, "causes", causes);
	put_number(object, "further_causes", (int64_t)answer->diagnosis.more,
		   true);
	for (size_t i = 0; i < answer->groups.count; i++)
		json_object_array_add(groups, of_group(&answer->groups.all[i]));
	put(object, "groups", groups);
	put(object, "blind_spots", of_lines(&answer->blind_spots));
	return object;
}

void output_json(const struct answers *answers)
{
	json_object *object = json_object_new_object(),
		    *jobs = json_object_new_array();

	put_number(object, "version", FORMAT_VERSION, true);
	put_text(object, "verdict", verdict_names[answers->verdict]);
	for (size_t i = 0; i < answers->count; i++)
		json_object_array_add(jobs, of_job(&answers->all[i]));
	put(object, "jobs", jobs);
	put(object, "notes", of_lines(&answers->notes));
	puts(json_object_to_json_string_ext(object,
					    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}
