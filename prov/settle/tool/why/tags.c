/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/tags.h"

#include "base/mpi_tags.h"

static struct settle_tag_layout mpich_layout(enum tag_format format)
{
	return format == MPICH_TAGS ? SETTLE_MPICH_TAGS :
				      SETTLE_MPICH_TAGS_WITH_SOURCE;
}

static enum tag_format format_of_mask(uint64_t ignore)
{
	if (ignore >> 32 == SETTLE_OPEN_MPI_SYNCHRONOUS)
		return OPEN_MPI_TAGS;
	for (enum tag_format format = MPICH_TAGS;
	     format <= MPICH_TAGS_WITH_SOURCE; format++) {
		if (settle_mpich_protocol(mpich_layout(format), ignore) ==
		    SETTLE_MPICH_IGNORED)
			return format;
	}
	return PLAIN_TAGS;
}

enum tag_format tag_format_of(const struct process *process,
			      const struct endpoint *endpoint)
{
	enum tag_format format = PLAIN_TAGS;

	for (size_t i = 0;
	     process->rank >= 0 && !format && i < endpoint->pending.count; i++)
		format = format_of_mask(endpoint->pending.all[i].ignore);
	/* Any later endpoint may be another library's. */
	if (format || endpoint != process->snapshot.endpoints ||
	    !process->library)
		return format;
	if (process->library == OPEN_MPI)
		return OPEN_MPI_TAGS;
	return endpoint->ignores_source ? MPICH_TAGS_WITH_SOURCE : MPICH_TAGS;
}

static struct envelope decode_open_mpi(const struct operation *operation)
{
	int32_t tag = (int32_t)(uint32_t)operation->tag;
	bool any_tag = (uint32_t)operation->ignore;

	return (struct envelope){ .source = -1,
				  .communicator = (long)(operation->tag >> 34),
				  .tag = any_tag ? 0 : tag,
				  .any_tag = any_tag,
				  .collective = tag < 0 && !any_tag,
				  .acknowledgement = operation->tag >> 32 &
						     SETTLE_OPEN_MPI_ACK };
}

static struct envelope decode_mpich(struct settle_tag_layout layout,
				    const struct operation *operation)
{
	uint64_t tag_mask = (1ULL << layout.tag_bits) - 1;
	uint64_t context =
		operation->tag >> (layout.tag_bits + layout.source_bits) &
		((1ULL << layout.context_bits) - 1);
	bool has_source = layout.source_bits &&
			  !settle_tag_source(layout, operation->ignore);

	return (struct envelope){
		.source = has_source ? (long)settle_tag_source(layout,
							       operation->tag) :
				       -1,
		.communicator = (long)(context >> SETTLE_MPICH_CONTEXT_FLAGS),
		.tag = (int64_t)(operation->tag & tag_mask &
				 ~operation->ignore),
		.any_tag = operation->ignore & 1,
		.collective = context & 1,
		.acknowledgement =
			settle_mpich_protocol(layout, operation->tag) &
			SETTLE_MPICH_ACK
	};
}

struct envelope tag_decode(enum tag_format format,
			   const struct operation *operation)
{
	if (!format || !operation_is_tagged(operation))
		return (struct envelope){ .source = -1,
					  .communicator = -1,
					  .tag = (int64_t)operation->tag };
	return format == OPEN_MPI_TAGS ?
		       decode_open_mpi(operation) :
		       decode_mpich(mpich_layout(format), operation);
}

unsigned int tag_compare(enum tag_format format,
			 const struct operation *receive,
			 const struct operation *message)
{
	struct envelope wanted, sent;

	if (operation_is_tagged(receive) != operation_is_tagged(message))
		return IN_KIND;
	if (!format || !operation_is_tagged(receive))
		return (receive->tag ^ message->tag) & ~receive->ignore ?
			       IN_TAG :
			       0;
	wanted = tag_decode(format, receive);
	sent = tag_decode(format, message);
	if (wanted.collective != sent.collective ||
	    wanted.acknowledgement != sent.acknowledgement)
		return IN_KIND;
	return (!wanted.any_tag && wanted.tag != sent.tag ? IN_TAG : 0) |
	       (wanted.communicator != sent.communicator ? IN_COMMUNICATOR : 0);
}
