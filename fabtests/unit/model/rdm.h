/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files of the RDM world share. */
#ifndef RDM_H
#define RDM_H

#include "model.h"

#define FIRST_PORT 7000
#define EAGER_LIMIT 256
#define TAGS 2
#define RECEIVE_SIZE 4096
#define SEGMENTED_LIMIT 2048

/* rdm.c */
struct sockaddr_in rdm_name_of(unsigned int slot);

/* rdm_posts.c */
/* With its buffer registered, if the application does that. */
struct op *rdm_create(struct actor *actor, enum op_kind kind, size_t len);
void rdm_send_message(unsigned int pair, unsigned int size, unsigned int how);
void rdm_access_memory(unsigned int pair, unsigned int which, unsigned int how);
void rdm_receive(unsigned int slot, unsigned int source, unsigned int how);
void rdm_peek(unsigned int slot, unsigned int b, unsigned int c);
void rdm_take_claimed(unsigned int a, unsigned int b, unsigned int c);
void rdm_receive_many(unsigned int slot, unsigned int b, unsigned int c);

/* rdm_rules.c */
void rdm_trouble(struct actor *actor, unsigned int peer);
void rdm_overdue(struct op *op);
void rdm_judge(struct op *op, const struct fi_cq_err_entry *entry);
void rdm_settled(void);

#endif
