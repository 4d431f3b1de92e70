/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sends that have completed arrive, whatever becomes of their sender and
 * however slow their receiver is. rdm_survival.c directs the two processes.
 */
#ifndef FT_SURVIVAL_H
#define FT_SURVIVAL_H

#include "fabtest.h"

enum ending {
	CLOSES,
	EXITS,
	CANCELS_RENDEZVOUS,
	/* A rendezvous that the receiver has begun to read. */
	CANCELS_MIDWAY,
	CANCELS_WRITE,
	CANCELS_READ,
};

enum delay {
	/* Its receives are posted, but it makes no progress. */
	BUSY,
	STOPPED,
	/* It posts its receives only after it has seen how the sender ended. */
	LATE,
};

enum payload {
	EAGER,
	SEGMENTED,
	INJECTED,
};

struct mix {
	enum ending ending;
	enum delay delay;
	enum payload payload;
	bool stock_receiver;
};

/* Each talks only to the director, in the order that it sets out. */
void play_sender(struct ft_peer *director, const struct mix *mix);
void play_receiver(struct ft_peer *director, const struct mix *mix);

struct card {
	struct ft_name name;
	struct ft_remote region;
};

#endif
