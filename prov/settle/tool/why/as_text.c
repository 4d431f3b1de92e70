/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/output.h"

#include "tool/text.h"

static void print_lines(const char *prefix, const struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		printf("%s%s\n", prefix, lines->all[i]);
}

static void print_answer(const struct answer *answer)
{
	static const enum colour colours[VERDICTS] = { RED, YELLOW, GREEN,
						       GREEN };

	for (size_t i = 0; i < answer->sentences.count; i++) {
		set_colour(colours[answer->diagnosis.verdict]);
		fputs(answer->sentences.all[i], stdout);
		set_colour(PLAIN);
		putchar('\n');
		print_lines("  ", &answer->evidence[i]);
	}
	printf("\nJob %s\n", answer->title);
	for (size_t i = 0; i < answer->groups.count; i++) {
		const struct group *group = &answer->groups.all[i];

		printf("%s %s%s %s%s%s\n", group->culprit ? "*" : " ",
		       group->name, group->hosts, group->state,
		       group->awaited ? ", for " : "",
		       group->awaited ? group->awaited : "");
	}
	print_lines("Blind spot: ", &answer->blind_spots);
}

void output_text(const struct answers *answers)
{
	for (size_t i = 0; i < answers->count; i++) {
		fputs(i ? "\n" : "", stdout);
		print_answer(&answers->all[i]);
	}
	fputs(answers->count && answers->notes.count ? "\n" : "", stdout);
	print_lines("", &answers->notes);
}
