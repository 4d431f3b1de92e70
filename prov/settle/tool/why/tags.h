/* SPDX-License-Identifier: BSD-2-Clause */
/* What an MPI library has put into a tag. */
#ifndef SETTLE_TOOL_WHY_TAGS_H
#define SETTLE_TOOL_WHY_TAGS_H

#include "snapshot/snapshot.h"

enum tag_format {
	PLAIN_TAGS,
	OPEN_MPI_TAGS,
	MPICH_TAGS,
	MPICH_TAGS_WITH_SOURCE
};

struct envelope {
	/* In its communicator. Negative for any, or if the tag does not have
	 * it. */
	long source;
	long communicator;
	int64_t tag;
	bool any_tag;
	bool collective;
	/* The answer that a synchronous send waits for. */
	bool acknowledgement;
};

enum difference {
	IN_TAG = 1,
	IN_COMMUNICATOR = 2,
	IN_SOURCE = 4,
	IN_KIND = 8
};

/* The first release's snapshots do not name the library, but their masks do. */
enum tag_format tag_format_of(const struct process *process,
			      const struct endpoint *endpoint);
struct envelope tag_decode(enum tag_format format,
			   const struct operation *operation);
/* How a message differs from what a receive wants, apart from its source. */
unsigned int tag_compare(enum tag_format format,
			 const struct operation *receive,
			 const struct operation *message);

#endif
