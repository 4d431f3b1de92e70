/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/picture.h"

#include "tool/tool.h"

#define WIDTH 250
#define HEIGHT 92
#define GAP 60
#define COLUMNS 4
#define LETTERS 36
#define STATE_LINES 3

struct box {
	size_t level;
	double x;
	double y;
};

void print_markup(const char *text, size_t most)
{
	for (; *text && most; text++, most--) {
		if (strchr("<>&\"'", *text))
			printf("&#%d;", *text);
		else
			putchar(*text);
	}
}

/* Those that wait stand below what they wait for, and the culprits on top. */
static void find_levels(const struct groups *groups, struct box *boxes)
{
	for (size_t i = 0; i < groups->count; i++)
		boxes[i].level =
			groups->all[i].culprit || (!groups->all->culprit &&
						   !groups->all[i].edge_count) ?
				0 :
				groups->count;
	for (size_t level = 0; level < groups->count; level++) {
		for (size_t i = 0; i < groups->count; i++) {
			for (size_t j = 0; boxes[i].level == groups->count &&
					   j < groups->all[i].edge_count;
			     j++) {
				if (boxes[groups->all[i].edges[j]].level ==
				    level)
					boxes[i].level = level + 1;
			}
		}
	}
}

/* Returns the number of rows. The middle of the picture is at x = 0. */
static size_t arrange(struct box *boxes, size_t count, size_t *columns)
{
	size_t rows = 0;

	for (size_t level = 0; level <= count; level++) {
		size_t left = 0, in_row = 0, column = 0;

		for (size_t i = 0; i < count; i++)
			left += boxes[i].level == level;
		for (size_t i = 0; i < count; i++) {
			if (boxes[i].level != level)
				continue;
			if (column == in_row) {
				in_row = settle_min(left, (size_t)COLUMNS);
				*columns =
					in_row > *columns ? in_row : *columns;
				left -= in_row;
				column = 0;
				rows++;
			}
			boxes[i].x =
				((double)column++ - (double)(in_row - 1) / 2) *
				(WIDTH + GAP);
			boxes[i].y = ((double)rows - 0.5) * (HEIGHT + GAP);
		}
	}
	return rows;
}

/* Within a row, an arrow arches above it to the right and below it to the left.
 */
static void print_arrow(const struct box *from, const struct box *to)
{
	double side = from->y == to->y ? (from->x < to->x ? -1 : 1) :
					 (from->y < to->y ? 1 : -1);
	double start = from->y + side * HEIGHT / 2;
	double end = from->y == to->y ? start : to->y - side * HEIGHT / 2;
	double reach = side * GAP * 0.6, shift = (to->x - from->x) / 16;

	if (from == to)
		printf("<path d=\"M%g %g c%d 0 %d 40 0 40\"/>\n",
		       from->x + WIDTH / 2.0, from->y - 20, GAP / 2 + 4,
		       GAP / 2 + 4);
	else
		printf("<path d=\"M%g %g C%g %g %g %g %g %g\"/>\n",
		       from->x + shift, start, from->x + shift, start + reach,
		       to->x - shift,
		       from->y == to->y ? end + reach : end - reach,
		       to->x - shift, end);
}

/* Breaks it at a space if it can. Returns the rest. */
static const char *print_label(const char *text, double y, const char *style,
			       bool is_last)
{
	size_t length = strlen(text), cut = length;

	if (length > LETTERS) {
		const char *space = memrchr(text, ' ', LETTERS);

		cut = space && space != text ? (size_t)(space - text) : LETTERS;
	}
	printf("<text y=\"%g\" class=\"%s\">", y, style);
	print_markup(text, cut);
	printf("%s</text>", is_last && cut < length ? "&#8230;" : "");
	return text + cut + (text[cut] == ' ');
}

static void print_box(const struct group *group, const struct box *box,
		      size_t job, size_t index)
{
	const char *state = group->state;

	printf("<a href=\"#j%zug%zu\"><g%s transform=\"translate(%g "
	       "%g)\"><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
	       "rx=\"8\"/>",
	       job, index, group->culprit ? " class=\"culprit\"" : "", box->x,
	       box->y, -WIDTH / 2, -HEIGHT / 2, WIDTH, HEIGHT);
	print_label(group->name, -26, "name", true);
	print_label(group->hosts, -11, "hosts", true);
	for (int i = 0; i < STATE_LINES && *state; i++)
		state = print_label(state, 7 + 15 * i, "state",
				    i + 1 == STATE_LINES);
	puts("</g></a>");
}

void picture_print(const struct groups *groups, size_t job)
{
	struct box *boxes = must_resize(NULL, groups->count, sizeof(*boxes));
	size_t columns = 1, rows, width;

	find_levels(groups, boxes);
	rows = arrange(boxes, groups->count, &columns);
	width = columns * (WIDTH + GAP);
	printf("<svg role=\"img\" aria-label=\"Wait graph\" width=\"%zu\" "
	       "viewBox=\"-%zu 0 %zu %zu\">\n"
	       "<marker id=\"tip%zu\" viewBox=\"0 0 8 8\" refX=\"7\" "
	       "refY=\"4\" markerWidth=\"6\" markerHeight=\"6\" "
	       "orient=\"auto\"><polygon points=\"0,0 8,4 0,8\"/></marker>\n<g "
	       "marker-end=\"url(#tip%zu)\">\n",
	       width, width / 2, width, rows * (HEIGHT + GAP), job, job);
	for (size_t i = 0; i < groups->count; i++) {
		for (size_t j = 0; j < groups->all[i].edge_count; j++)
			print_arrow(&boxes[i], &boxes[groups->all[i].edges[j]]);
	}
	puts("</g>");
	for (size_t i = 0; i < groups->count; i++)
		print_box(&groups->all[i], &boxes[i], job, i);
	puts("</svg>");
	free(boxes);
}
