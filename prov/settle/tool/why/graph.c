/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/graph.h"

#include "tool/tool.h"

struct address {
	struct settle_table_link link;
	struct settle_name name;
	/* Each host has a loopback of its own. */
	const char *host;
	struct node *node;
};

static struct node *add_node(struct graph *graph)
{
	struct node *node = must_resize(NULL, 1, sizeof(*node));

	*node = (struct node){ .identity.rank = -1,
			       .condition = UNSEEN,
			       .age_ms = UNKNOWN,
			       .parent = node,
			       .job_name = "" };
	*APPEND(graph->nodes, graph->count) = node;
	return node;
}

static bool is_loopback(const struct settle_name *name)
{
	return name->family == AF_INET ? name->host[0] == IN_LOOPBACKNET :
					 !memcmp(name->host, &in6addr_loopback,
						 sizeof(name->host));
}

/* A new entry has no node yet. */
static struct address *entry_for(struct graph *graph,
				 const struct process *process,
				 struct settle_name name)
{
	const char *host = is_loopback(&name) ? process->host : "";
	struct settle_table_link *link;
	struct address *entry;

	/* As it is once it has been through a file. */
	if (name.family != AF_INET)
		name.family = AF_INET6;
	for (link = settle_table_find(&graph->addresses,
				      settle_name_hash(&name));
	     link; link = settle_table_next(link)) {
		entry = settle_container(link, struct address, link);
		if (settle_name_equal(&entry->name, &name) &&
		    !strcmp(entry->host, host))
			return entry;
	}
	entry = must_resize(NULL, 1, sizeof(*entry));
	*entry = (struct address){ .name = name, .host = host };
	settle_table_insert(&graph->addresses, &entry->link,
			    settle_name_hash(&name));
	*APPEND(graph->entries, graph->entry_count) = entry;
	return entry;
}

static void add_process(struct graph *graph, const struct process *process)
{
	struct node *node = add_node(graph);

	node->process = process;
	node->job_name = process->job;
	node->identity.pid = (uint32_t)process->pid;
	node->identity.rank = (int32_t)process->rank;
	memcpy(node->identity.host, process->host, sizeof(node->identity.host));
	for (size_t i = 0; i < process->snapshot.count; i++) {
		const struct endpoint *endpoint =
			&process->snapshot.endpoints[i];

		if (endpoint->name.family)
			entry_for(graph, process, endpoint->name)->node = node;
		if (!node->format)
			node->format = tag_format_of(process, endpoint);
	}
}

static struct node *root_of(struct node *node)
{
	while (node->parent != node)
		node = node->parent = node->parent->parent;
	return node;
}

/* Two named jobs stay apart, even if they use one server. */
static void join(struct node *a, struct node *b)
{
	a = root_of(a);
	b = root_of(b);
	if (*a->job_name && *b->job_name &&
	    strcmp(a->job_name, b->job_name) != 0)
		return;
	if (*a->job_name)
		b->parent = a;
	else
		a->parent = b;
}

static struct node *peer_of(struct graph *graph, struct node *node,
			    const struct settle_name *name)
{
	struct address *entry;

	if (!name->family)
		return NULL;
	entry = entry_for(graph, node->process, *name);
	if (!entry->node) {
		entry->node = add_node(graph);
		entry->node->address = *name;
	}
	join(node, entry->node);
	return entry->node;
}

/* Both ends of an idle MSG connection have receives posted. */
static void add_waits(struct graph *graph, struct node *node,
		      const struct endpoint *endpoint,
		      const struct operations *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct operation *operation = &list->all[i];
		struct edge wait = { operation, NULL };

		if (operation->standing ||
		    (endpoint->type != FI_EP_RDM &&
		     settle_kind_receives(operation->kind)))
			continue;
		/* Only MPICH is known to mean the address that it passes. */
		if (!operation->undirected ||
		    tag_decode(node->format, operation).source >= 0)
			wait.peer = peer_of(graph, node, &operation->peer);
		*APPEND(node->waits, node->wait_count) = wait;
	}
}

static void add_edges(struct graph *graph, struct node *node,
		      const struct endpoint *endpoint)
{
	for (size_t i = 0; i < endpoint->peer_count; i++) {
		struct link link = { &endpoint->peers[i],
				     peer_of(graph, node,
					     &endpoint->peers[i].name) };

		if (!link.peer)
			continue;
		*APPEND(node->links, node->link_count) = link;
		if (!link.peer->process)
			node_hear(link.peer, link.status);
	}
	add_waits(graph, node, endpoint, &endpoint->attempts);
	add_waits(graph, node, endpoint, &endpoint->pending);
	for (size_t i = 0; i < endpoint->unexpected.count; i++) {
		struct edge message = {
			&endpoint->unexpected.all[i],
			peer_of(graph, node, &endpoint->unexpected.all[i].peer)
		};

		if (message.peer)
			*APPEND(node->messages, node->message_count) = message;
	}
}

static int by_job_name(const void *a, const void *b)
{
	return strcmp((*(struct node *const *)a)->job_name,
		      (*(struct node *const *)b)->job_name);
}

static void join_by_name(struct graph *graph)
{
	qsort(graph->nodes, graph->count, sizeof(struct node *), by_job_name);
	for (size_t i = 1; i < graph->count; i++) {
		if (*graph->nodes[i]->job_name &&
		    !by_job_name(&graph->nodes[i - 1], &graph->nodes[i]))
			join(graph->nodes[i - 1], graph->nodes[i]);
	}
}

static void form_jobs(struct graph *graph)
{
	for (size_t i = 0; i < graph->count; i++) {
		struct node *node = graph->nodes[i], *root = root_of(node);
		struct job *job;

		if (!root->mark) {
			APPEND(graph->jobs, graph->job_count);
			root->mark = graph->job_count;
		}
		job = &graph->jobs[root->mark - 1];
		*APPEND(job->nodes, job->count) = node;
	}
}

/* Its own waits are its own job's business, so it may yet answer. */
static struct node *within(struct graph *graph, struct job *job,
			   struct node *peer)
{
	struct node *root = root_of(job->nodes[0]), *copy;

	if (!peer || root_of(peer) == root)
		return peer;
	if (peer->stand_in && peer->stand_in->parent == root)
		return peer->stand_in;
	copy = peer->stand_in = add_node(graph);
	copy->parent = root;
	copy->address = peer->address;
	copy->identity = peer->identity;
	copy->identity.rank = -1;
	copy->condition = peer->condition == BLOCKED ? RECENT : peer->condition;
	copy->age_ms = peer->age_ms;
	*APPEND(job->nodes, job->count) = copy;
	return copy;
}

/* The first release shows a large message only at its sender. */
static void add_wait_to_peer(struct node *node, const struct edge *wait)
{
	struct node *peer = wait->peer;

	if (!peer->waiter_count ||
	    peer->waiters[peer->waiter_count - 1] != node)
		*APPEND(peer->waiters, peer->waiter_count) = node;
	if (wait->operation->kind <= SETTLE_TSEND &&
	    wait->operation->state == AWAITING_PEER && !peer->link_count)
		*APPEND(peer->messages, peer->message_count) =
			(struct edge){ wait->operation, node };
}

static int by_rank(const void *a, const void *b)
{
	const struct settle_process
		*left = &(*(struct node *const *)a)->identity,
		*right = &(*(struct node *const *)b)->identity;
	int order = strcmp(left->host, right->host);

	if (left->rank != right->rank)
		return (uint32_t)left->rank < (uint32_t)right->rank ? -1 : 1;
	return order ? order :
		       (left->pid > right->pid) - (left->pid < right->pid);
}

static void close_job(struct graph *graph, struct job *job)
{
	enum tag_format format = PLAIN_TAGS;

	for (size_t i = 0; i < job->count; i++) {
		struct node *node = job->nodes[i];

		format = format ? format : node->format;
		for (size_t j = 0; j < node->message_count; j++)
			node->messages[j].peer =
				within(graph, job, node->messages[j].peer);
		for (size_t j = 0; j < node->wait_count; j++) {
			node->waits[j].peer =
				within(graph, job, node->waits[j].peer);
			if (node->waits[j].peer)
				add_wait_to_peer(node, &node->waits[j]);
		}
	}
	job->is_mpi = format;
	for (size_t i = 0; i < job->count; i++) {
		if (!job->nodes[i]->format && job->nodes[i]->identity.rank >= 0)
			job->nodes[i]->format = format;
	}
	qsort(job->nodes, job->count, sizeof(struct node *), by_rank);
}

void graph_build(struct graph *graph, const struct processes *processes,
		 uint64_t patience)
{
	bool from_stalls = false;

	for (size_t i = 0; i < processes->count; i++) {
		add_process(graph, &processes->all[i]);
		from_stalls |= processes->all[i].occasion == ON_STALL;
	}
	for (size_t i = 0; i < processes->count; i++) {
		const struct snapshot *snapshot = &processes->all[i].snapshot;

		for (size_t j = 0; j < snapshot->count; j++)
			add_edges(graph, graph->nodes[i],
				  &snapshot->endpoints[j]);
	}
	for (size_t i = 0; i < graph->count; i++)
		node_judge(graph->nodes[i], patience, from_stalls);
	if (graph->count)
		join_by_name(graph);
	form_jobs(graph);
	for (size_t i = 0; i < graph->job_count; i++)
		close_job(graph, &graph->jobs[i]);
	for (size_t i = 0; i < graph->count; i++)
		graph->nodes[i]->mark = 0;
}

void graph_free(struct graph *graph)
{
	for (size_t i = 0; i < graph->count; i++) {
		free(graph->nodes[i]->waits);
		free(graph->nodes[i]->messages);
		free(graph->nodes[i]->links);
		free(graph->nodes[i]->waiters);
		free(graph->nodes[i]);
	}
	for (size_t i = 0; i < graph->job_count; i++)
		free(graph->jobs[i].nodes);
	for (size_t i = 0; i < graph->entry_count; i++)
		free(graph->entries[i]);
	free(graph->nodes);
	free(graph->jobs);
	free(graph->entries);
	settle_table_destroy(&graph->addresses);
}
