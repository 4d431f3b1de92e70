/* SPDX-License-Identifier: BSD-2-Clause */
/* One page, with no script and nothing to fetch. */
#include "tool/why/output.h"

#include "tool/tool.h"
#include "tool/why/picture.h"
#include "tool/why/words.h"

/* Operations on the whole page, so that a browser can open that of a large job.
 */
#define MOST_LINES 50000
#define FEWEST_EACH 3
#define MOST_EACH 1000
/* Beyond this, a group opens into lists of so many processes. */
#define SHEAF 100

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
	"'none'; style-src 'unsafe-inline'\">\n"
	"<title>fi_settle why</title>\n<style>\n"
	":root { color-scheme: light dark; --bad: #c62828; --line: #80868c }\n"
	"body { font: 15px/1.45 system-ui, sans-serif; max-width: 78em; "
	"margin: 2em auto; padding: 0 1em }\n"
	"h1 { font-size: 1.3em; border-left: 6px solid #2e7d32; padding-left: "
	".6em }\n"
	"h1.stuck { border-color: var(--bad) }\n"
	"h1.cannot_tell { border-color: #e0a000 }\n"
	"h2 { font-size: 1em; margin-top: 1.5em }\n"
	"svg { display: block; margin: auto; max-width: 100% }\n"
	"rect { fill: Canvas; stroke: var(--line); stroke-width: 1.5 }\n"
	"a:hover rect { stroke-width: 3 }\n"
	"path { fill: none; stroke: var(--line); stroke-width: 2 }\n"
	"polygon { fill: var(--line) }\n"
	"text { fill: CanvasText; text-anchor: middle; font-size: 12px }\n"
	"text.name { font-weight: bold; font-size: 13px }\n"
	"text.hosts { opacity: .75 }\n"
	".culprit rect { fill: var(--bad); stroke: var(--bad) }\n"
	".culprit text { fill: white }\n"
	"summary { cursor: pointer; padding: .15em 0 }\n"
	"summary.culprit b { background: var(--bad); color: white; padding: "
	".1em .4em; border-radius: 4px }\n"
	"details details { margin-left: 1.4em }\n"
	"details ul { margin: .2em 0 .6em }\n"
	"</style>\n";

static void print_element(const char *open, const char *text, const char *close)
{
	fputs(open, stdout);
	print_markup(text, SIZE_MAX);
	fputs(close, stdout);
}

static void print_text(const char *open, struct text *text, const char *close)
{
	print_element(open, text_close(text), close);
	free(text->bytes);
}

static void print_list(const char *prefix, const struct lines *lines)
{
	if (!lines->count)
		return;
	puts("<ul>");
	for (size_t i = 0; i < lines->count; i++)
		print_element(prefix, lines->all[i], "</li>\n");
	puts("</ul>");
}

static void print_node(const struct node *node, size_t most, bool open)
{
	size_t waits = settle_min(node->wait_count, most),
	       messages = settle_min(node->message_count, most);
	size_t hidden =
		node->wait_count + node->message_count - waits - messages;
	struct text text;

	printf("<details%s>", open ? " open" : "");
	say_full_name(text_open(&text), node);
	print_text("<summary>", &text, "</summary><ul>");
	for (size_t i = 0; i < waits; i++) {
		say_whole_wait(text_open(&text), node, &node->waits[i]);
		print_text("<li>waits ", &text, "</li>");
	}
	for (size_t i = 0; i < messages; i++) {
		say_message(text_open(&text), node, &node->messages[i]);
		print_text("<li>has no receive for ", &text, "</li>");
	}
	if (hidden)
		printf("<li>and %zu more: see fi_settle pending --all %u</li>",
		       hidden, node->identity.pid);
	if (!waits && !messages)
		fputs(node->process ? "<li>waits for nothing</li>" :
				      "<li>is known only from its peers</li>",
		      stdout);
	puts("</ul></details>");
}

static void print_members(const struct group *group, size_t most)
{
	const struct nodes *members = &group->members;

	if (group->culprit && members->count <= SHEAF)
		most = MOST_EACH;
	for (size_t first = 0; first < members->count; first += SHEAF) {
		struct nodes sheaf = { members->all + first,
				       settle_min(members->count - first,
						  (size_t)SHEAF) };
		struct text text;

		if (members->count > SHEAF) {
			say_names(text_open(&text), &sheaf);
			print_text("<details><summary>", &text, "</summary>\n");
		}
		for (size_t i = 0; i < sheaf.count; i++)
			print_node(sheaf.all[i], most, members->count == 1);
		if (members->count > SHEAF)
			puts("</details>");
	}
}

static void print_answer(const struct answer *answer, size_t job, size_t most)
{
	for (size_t i = 0; i < answer->sentences.count; i++) {
		printf("<h1 class=\"%s\">",
		       verdict_names[answer->diagnosis.verdict]);
		print_element("", answer->sentences.all[i], "</h1>\n");
		print_list("<li>", &answer->evidence[i]);
	}
	print_list("<li>Blind spot: ", &answer->blind_spots);
	print_element("<h2>Job ", answer->title,
		      "</h2>\n<p>An arrow leads to what is waited for. Select "
		      "a box for its operations.</p>\n");
	picture_print(&answer->groups, job);
	for (size_t i = 0; i < answer->groups.count; i++) {
		const struct group *group = &answer->groups.all[i];

		printf("<details><summary%s>",
		       group->culprit ? " class=\"culprit\"" : "");
		print_element("<b>", group->name, "</b>");
		print_element("", group->hosts, " ");
		print_element("", group->state, "");
		if (group->awaited)
			print_element(", for ", group->awaited, "");
		/* A link to what is inside opens it. */
		printf("</summary><div id=\"j%zug%zu\">\n", job, i);
		print_members(group, most);
		puts("</div></details>");
	}
}

void output_html(const struct answers *answers)
{
	size_t processes = 1, most;

	for (size_t i = 0; i < answers->count; i++)
		processes += answers->all[i].diagnosis.job->count;
	most = settle_min(MOST_LINES / processes + FEWEST_EACH,
			  (size_t)MOST_EACH);
	fputs(head, stdout);
	for (size_t i = 0; i < answers->count; i++)
		print_answer(&answers->all[i], i, most);
	print_list("<li>", &answers->notes);
	puts("</html>");
}
