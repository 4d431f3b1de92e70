/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "compare.h"
#include "fabtest.h"

#define MOST_DIFFERENCES 20

enum role role;

static FILE *channel;
static char place[256];
static unsigned long seed;
static int differences;

static const char *const field_names[] = {
	"return value", "presence", "flags",   "len",
	"data",		"tag",	    "olen",    "err",
	"source",	"bytes",    "counter", "stray completions",
};

void compare_start(enum role mine, const struct ft_peer *other)
{
	role = mine;
	if (role == LAYER_ALONE)
		return;
	channel = fdopen(dup(other->fd), role == STOCK ? "w" : "r");
	FT_CHECK(channel);
}

void compare_finish(void)
{
	FT_EQ(differences, 0);
	if (role == LAYER)
		FT_EQ(fgetc(channel), EOF);
	if (role == STOCK)
		FT_OK(fflush(channel));
}

void compare_seed(unsigned long value)
{
	seed = value;
	ft_random_seed(seed);
}

void compare_place(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(place, sizeof(place), format, args);
	va_end(args);
	/* If stock crashes in what follows, the layer's side can say where. */
	if (role == STOCK)
		FT_OK(fflush(channel));
	else if (getenv("FT_SEED"))
		puts(place);
}

static void differ(unsigned int situation, enum field field, int64_t value,
		   const char *who, int64_t other)
{
	printf("seed %lu, %s: %s in situation %#x: the layer has %" PRId64
	       ", %s %" PRId64 "\n",
	       seed, place, field_names[ffs(field) - 1], situation, value, who,
	       other);
	/* After a lost completion, the rest of the program means nothing. */
	if (++differences == MOST_DIFFERENCES || field == F_PRESENT)
		FT_FAIL("giving up");
}

void compare(unsigned int situation, enum field field, int64_t value)
{
	int64_t stock;

	if (role == STOCK)
		FT_EQ(fwrite(&value, sizeof(value), 1, channel), 1);
	if (role != LAYER)
		return;
	if (fread(&stock, sizeof(stock), 1, channel) != 1)
		FT_FAIL("seed %lu, %s: stock has ended, in situation %#x", seed,
			place, situation);
	if (value != stock && !stock_is_wrong(situation, field))
		differ(situation, field, value, "stock", stock);
}

void require(unsigned int situation, enum field field, int64_t value,
	     int64_t manual)
{
	if (role != STOCK && value != manual)
		differ(situation, field, value, "the manual", manual);
	compare(situation, field, value);
}
