/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/output.h"

#include <stdio.h>

/* Within a quoted label, where Graphviz also expands entities. */
static void print_line(const char *first, const char *second)
{
	for (const char *const *part =
		     (const char *const[]){ first, second, NULL };
	     *part; part++) {
		for (const char *at = *part; *at; at++) {
			if (*at == '&')
				fputs("&amp;", stdout);
			else
				printf("%s%c", strchr("\"\\", *at) ? "\\" : "",
				       *at);
		}
	}
	fputs("\\n", stdout);
}

static void print_answer(const struct answer *answer, size_t job)
{
	printf("\tsubgraph cluster_%zu {\n\t\tlabel=\"", job);
	for (size_t i = 0; i < answer->sentences.count; i++)
		print_line(answer->sentences.all[i], "");
	print_line("Job ", answer->title);
	puts("\";");
	for (size_t i = 0; i < answer->groups.count; i++) {
		const struct group *group = &answer->groups.all[i];

		printf("\t\tj%zug%zu [label=\"", job, i);
		print_line(group->name, group->hosts);
		print_line(group->state, "");
		printf("\"%s];\n",
		       group->culprit ?
			       ", color=red3, fillcolor=mistyrose, penwidth=3" :
			       "");
		for (size_t j = 0; j < group->edge_count; j++)
			printf("\t\tj%zug%zu -> j%zug%zu;\n", job, i, job,
			       group->edges[j]);
	}
	puts("\t}");
}

void output_dot(const struct answers *answers)
{
	fputs("digraph waits {\n\trankdir=BT;\n\tnode [shape=box, "
	      "style=\"rounded,filled\", fillcolor=white];\n\tlabel=\"",
	      stdout);
	for (size_t i = 0; i < answers->notes.count; i++)
		print_line(answers->notes.all[i], "");
	puts("\";");
	for (size_t i = 0; i < answers->count; i++)
		print_answer(&answers->all[i], i);
	puts("}");
}
