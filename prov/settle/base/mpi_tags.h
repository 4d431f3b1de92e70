/* SPDX-License-Identifier: BSD-2-Clause */
/* The tags of Open MPI 4 and 5 (mtl/ofi) and of MPICH 5 (ch4:ofi). */
#ifndef SETTLE_BASE_MPI_TAGS_H
#define SETTLE_BASE_MPI_TAGS_H

#include "base/util.h"

/* From the lowest bit: tag, source, context, and protocol. */
struct settle_tag_layout {
	uint8_t tag_bits;
	uint8_t source_bits;
	uint8_t context_bits;
};

#define SETTLE_MPICH_TAGS_WITH_SOURCE ((struct settle_tag_layout){ 19, 23, 16 })
#define SETTLE_MPICH_TAGS ((struct settle_tag_layout){ 31, 0, 20 })

/* MPICH's protocol bits. Each receive of the application's ignores the last. */
enum {
	SETTLE_MPICH_ACK = 1,
	SETTLE_MPICH_IGNORED = 8 | 16
};

/* Its context begins with so many flags; the lowest marks a collective. */
#define SETTLE_MPICH_CONTEXT_FLAGS 4

/* Open MPI has 32 bits of tag, these two, and the communicator. */
enum {
	SETTLE_OPEN_MPI_SYNCHRONOUS = 1,
	SETTLE_OPEN_MPI_ACK = 2
};

static inline uint64_t settle_mpich_protocol(struct settle_tag_layout layout,
					     uint64_t bits)
{
	return bits >>
	       (layout.tag_bits + layout.source_bits + layout.context_bits);
}

static inline uint64_t settle_tag_source(struct settle_tag_layout layout,
					 uint64_t bits)
{
	return bits >> layout.tag_bits & ((1ULL << layout.source_bits) - 1);
}

#endif
