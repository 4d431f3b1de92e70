/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/groups.h"

#include "tool/tool.h"
#include "tool/why/words.h"

#define MOST_GROUPS 16

/* Each leaves out more of what tells two processes apart. */
enum grain {
	BY_TAG,
	BY_CALL,
	BY_FINDING,
	BY_CONDITION
};

static const struct edge *shown_wait(const struct node *node, enum grain grain)
{
	return grain <= BY_CALL && (node->condition == BLOCKED ||
				    node->condition == RECENT) ?
		       main_wait(node) :
		       NULL;
}

static char *key_of(const struct diagnosis *diagnosis, const struct node *node,
		    enum grain grain)
{
	const struct edge *wait = shown_wait(node, grain);
	bool is_alone = grain <= BY_CALL && node->culprit &&
			node->finding <= diagnosis->count &&
			diagnosis->findings[node->finding - 1].culprits.count <=
				MOST_GROUPS / 2;
	struct text text;

	fprintf(text_open(&text), "%d %d %zu %p %d:", node->culprit,
		node->condition, grain <= BY_FINDING ? node->finding : 0,
		is_alone ? (const void *)node : NULL,
		wait && wait->peer && wait->peer->culprit);
	if (wait)
		say_wait(text.out, node, wait->operation, grain == BY_TAG);
	return text_close(&text);
}

/* False if that would make too many. */
static bool place(struct groups *groups, const struct diagnosis *diagnosis,
		  struct node *node, enum grain grain)
{
	char *key = key_of(diagnosis, node, grain);

	node->group = 0;
	while (node->group < groups->count &&
	       strcmp(groups->all[node->group].key, key) != 0)
		node->group++;
	if (node->group == groups->count)
		*APPEND(groups->all, groups->count) =
			(struct group){ .culprit = node->culprit, .key = key };
	else
		free(key);
	nodes_add(&groups->all[node->group].members, node);
	return groups->count <= MOST_GROUPS || grain == BY_CONDITION;
}

static bool place_all(struct groups *groups, const struct diagnosis *diagnosis,
		      enum grain grain)
{
	const struct job *job = diagnosis->job;

	for (int culprits = 1; culprits >= 0; culprits--) {
		for (size_t i = 0; i < job->count; i++) {
			if (job->nodes[i]->culprit == culprits &&
			    !place(groups, diagnosis, job->nodes[i], grain))
				return false;
		}
	}
	return true;
}

static void add_edge(struct group *group, size_t to)
{
	for (size_t i = 0; i < group->edge_count; i++) {
		if (group->edges[i] == to)
			return;
	}
	*APPEND(group->edges, group->edge_count) = to;
}

/* Its address is a mark that no search has used. */
static void find_awaited(struct group *group)
{
	struct nodes awaited = { 0 };
	bool any = false;
	struct text text;

	for (size_t i = 0; i < group->members.count; i++) {
		const struct edge *wait =
			shown_wait(group->members.all[i], BY_TAG);

		any |= wait && !wait->peer;
		if (wait && wait->peer) {
			nodes_add_once(&awaited, wait->peer, (uintptr_t)group);
			add_edge(group, wait->peer->group);
		}
	}
	if (awaited.count || any) {
		say_names(text_open(&text), &awaited);
		fputs(!any	    ? "" :
		      awaited.count ? ", or any" :
				      "any peer",
		      text.out);
		group->awaited = text_close(&text);
	}
	free(awaited.all);
}

static void describe(struct group *group)
{
	const struct nodes *members = &group->members;
	const char *wait = strchr(group->key, ':') + 1;
	uint64_t age = UNKNOWN;
	struct text text;

	for (size_t i = 0; i < members->count; i++)
		age = settle_earlier(age, members->all[i]->age_ms);
	find_awaited(group);
	say_names(text_open(&text), members);
	group->name = text_close(&text);
	say_hosts(text_open(&text), members);
	group->hosts = text_close(&text);
	say_condition(text_open(&text),
		      group->awaited ? BLOCKED : members->all[0]->condition,
		      members->count, age);
	fprintf(text.out, "%s%s", *wait ? " " : "", wait);
	group->state = text_close(&text);
}

struct groups groups_form(const struct diagnosis *diagnosis)
{
	struct groups groups = { 0 };

	for (enum grain grain = BY_TAG; !place_all(&groups, diagnosis, grain);
	     grain++)
		groups_free(&groups);
	for (size_t i = 0; i < groups.count; i++)
		describe(&groups.all[i]);
	return groups;
}

void groups_free(struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		struct group *group = &groups->all[i];

		free(group->members.all);
		free(group->name);
		free(group->hosts);
		free(group->state);
		free(group->awaited);
		free(group->edges);
		free(group->key);
	}
	free(groups->all);
	*groups = (struct groups){ 0 };
}
