/* SPDX-License-Identifier: BSD-2-Clause */
/* The spellings of a setting's value. Case and outer spaces do not matter. */
#ifndef SETTLE_BASE_PARSE_H
#define SETTLE_BASE_PARSE_H

#include "base/util.h"

/* 1, on, yes, true and their opposites. */
bool settle_parse_switch(const char *text, bool *value);

/*
 * Seconds, with an optional fraction, or a number with the unit ms, s, min or
 * h. The result is in milliseconds. "never" and "off" give SETTLE_NEVER.
 */
bool settle_parse_duration(const char *text, uint64_t *value);

/* Negative for anything but digits that fit an int. */
long settle_parse_number(const char *text);

#endif
