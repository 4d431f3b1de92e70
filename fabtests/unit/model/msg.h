/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files of the MSG world share. */
#ifndef MSG_H
#define MSG_H

#include "model.h"

#define MESSAGE 16
#define REMEMBERED 8

/* msg_script.c */
void msg_start_script(void);
void msg_complete(unsigned int slot, unsigned int which, unsigned int result);
void msg_complete_many(unsigned int slot, unsigned int which, unsigned int c);
void msg_drop(unsigned int slot, unsigned int which, unsigned int c);
void msg_repeat(unsigned int back, unsigned int as_error, unsigned int c);
void msg_stray(unsigned int slot, unsigned int which, unsigned int as_error);
void msg_complete_in_post(unsigned int off, unsigned int b, unsigned int c);
void msg_flush(unsigned int slot, unsigned int b, unsigned int c);
void msg_lose_peer(unsigned int slot, unsigned int b, unsigned int c);

#endif
