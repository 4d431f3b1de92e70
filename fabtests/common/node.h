/* SPDX-License-Identifier: BSD-2-Clause */
/* A node is a fabric and a domain, with queues that its endpoints share. */
#ifndef FT_NODE_H
#define FT_NODE_H

#include <rdma/fi_domain.h>

#include "ledger.h"

/* Zero is a sensible default for each field. */
struct ft_config {
	uint32_t api_version;	     /* 1.17 */
	const char *provider;	     /* -p */
	const char *source;	     /* -s */
	const char *service;	     /* an ephemeral port */
	uint64_t caps;		     /* FI_MSG; on RDM, FI_TAGGED too */
	enum fi_threading threading; /* SAFE, or see FT_THREAD_DOMAIN */
	enum fi_cq_format format;    /* TAGGED on RDM, else DATA */
	enum fi_wait_obj wait;	     /* FI_WAIT_NONE; for CQs and counters */
	size_t cq_size;
	size_t tx_size;
	size_t rx_size;
	uint64_t tx_op_flags;
	uint64_t rx_op_flags;
	bool separate_cqs;
	bool selective; /* bind with FI_SELECTIVE_COMPLETION */
	bool counters;
	bool shared_rx;
	bool no_mr_local;
	void (*adjust_hints)(struct fi_info *hints);
};

/* Registered for every kind of access. */
struct ft_buf {
	char *data;
	size_t size;
	struct fid_mr *mr;
	void *desc;
	struct ft_remote {
		uint64_t addr;
		uint64_t key;
	} remote;
	struct ft_buf *next;
};

/* A test that closes one of the fids itself sets it to NULL: FT_CLOSE(). */
struct ft_node {
	struct ft_config config;
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_eq *eq;   /* MSG */
	struct fid_pep *pep; /* MSG, once it listens */
	struct fid_av *av;   /* RDM and DGRAM */
	struct fid_cq *tx_cq;
	struct fid_cq *rx_cq; /* tx_cq, unless separate_cqs */
	struct fid_cntr *tx_cntr;
	struct fid_cntr *rx_cntr;
	struct fid_ep *srx;

	struct ft_ledger ledger;
	bool paused;		 /* ft_progress() leaves it alone */
	struct fi_info *request; /* an FI_CONNREQ not yet answered */
	struct ft_ep *eps;
	struct ft_buf *bufs;
	struct ft_node *next;
};

#define FT_CLOSE(object)                                 \
	do {                                             \
		if (object)                              \
			FT_OK(fi_close(&(object)->fid)); \
		(object) = NULL;                         \
	} while (0)

/* A NULL configuration means the defaults. */
struct fi_info *ft_hints(const struct ft_config *given);
/* For adjust_hints. */
void ft_ask_for_auto_progress(struct fi_info *hints);
int ft_getinfo(const struct ft_config *given, struct fi_info **info);
struct ft_node *ft_node_open(const struct ft_config *config);
/* Gives a node that has no endpoints yet another CQ. */
void ft_replace_cq(struct ft_node *node, struct fi_cq_attr *attr);
/* Closes and frees all that the node has; each fi_close must succeed. */
void ft_node_close(struct ft_node *node);
/* The runner calls this after each case. */
void ft_close_nodes(void);

/* Zeroed, and freed with the node. */
struct ft_buf *ft_buf_open(struct ft_node *node, size_t size);
void ft_buf_free(struct ft_buf *buf);
void ft_fill(void *data, size_t size, unsigned int seed);
bool ft_is_filled(const void *data, size_t size, unsigned int seed);
bool ft_is_zero(const char *data, size_t size);

/*
 * Enters the outcome of one fi_cq_read or fi_cq_sread of at most one entry in
 * the ledger, fetching the error if there is one. NULL for -FI_EAGAIN.
 */
struct ft_op *ft_record_read(struct ft_node *node, struct fid_cq *cq,
			     ssize_t ret,
			     const struct fi_cq_tagged_entry *read);
struct ft_op *ft_read_one(struct ft_node *node, struct fid_cq *cq);
/* Read into the ledger until -FI_EAGAIN; return the number of entries. */
size_t ft_drain_cq(struct ft_node *node, struct fid_cq *cq);
size_t ft_drain(struct ft_node *node);
/* fi_trywait on one queue or counter: 0 or -FI_EAGAIN, and nothing else. */
int ft_trywait(const struct ft_node *node, struct fid *fid);
/* Drains every node of this process that is not paused. One thread only. */
void ft_progress(void);
void ft_progress_for(int ms);

#define FT_UNTIL(cond) FT_REPEAT(ft_progress(), cond)

/* Makes a post, again and again while it answers -FI_EAGAIN. */
#define FT_POST(call)                                            \
	do {                                                     \
		ssize_t ret_;                                    \
		FT_UNTIL((ret_ = (call)) != -FI_EAGAIN);         \
		ft_equal_at(__FILE__, __LINE__, #call, ret_, 0); \
	} while (0)

/* Waits for op to end with this positive error code, or 0. */
#define ft_await(op, error)                     \
	do {                                    \
		const struct ft_op *op_ = (op); \
		FT_UNTIL(op_->done);            \
		FT_EQ(op_->result.err, error);  \
	} while (0)

/* Waits until nothing is pending in the node's ledger. */
void ft_await_all(struct ft_node *node);

#endif
