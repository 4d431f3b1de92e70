/* SPDX-License-Identifier: BSD-2-Clause */
#include "entry/getinfo.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/log.h"
#include "base/compat.h"
#include "rxm/protocol.h"
#include "wrap/pep.h"

#define WITHHELD_CAPS \
	(FI_COLLECTIVE | FI_MULTICAST | FI_TRIGGER | SETTLE_PEER_OBJECT)

/* In the order of the answers. A name's first row is what its fabric wraps. */
static const struct stack {
	const char *full_name;
	const char *core;
	/* Its entries are rxm's: they describe our own RDM endpoint too. */
	bool rxm;
	bool hides_rxm;
} stacks[] = {
	{ "verbs;" SETTLE_NAME, "verbs", false, false },
	{ "verbs;ofi_rxm;" SETTLE_NAME, "verbs", true, false },
	{ "verbs;" SETTLE_NAME, "verbs", true, true },
	{ "tcp;ofi_rxm;" SETTLE_NAME, "tcp", true, false },
	{ "tcp;" SETTLE_NAME, "tcp", false, false },
	{ "tcp;" SETTLE_NAME, "tcp", true, true },
};

bool settle_stack_named(const char *name, struct settle_quirks *quirks)
{
	for (size_t i = 0; i < settle_count_of(stacks); i++) {
		if (!strcasecmp(name, stacks[i].full_name))
			return settle_quirks_init(quirks, stacks[i].core,
						  stacks[i].rxm);
	}
	return false;
}

/* The full name, or its last components: ofi_settle alone names every stack. */
static bool names(const char *name, size_t length, const struct stack *stack)
{
	size_t full = strlen(stack->full_name);

	return length && length <= full &&
	       !strncasecmp(stack->full_name + full - length, name, length) &&
	       (length == full || stack->full_name[full - length - 1] == ';');
}

static bool environment_names(const struct stack *stack)
{
	char *list = NULL;

	fi_param_get_str(NULL, "provider", &list);
	if (!list || *list == '^')
		return false;
	for (; *list; list += strspn(list, ",")) {
		size_t length = strcspn(list, ",");

		if (names(list, length, stack))
			return true;
		list += length;
	}
	return false;
}

/* Unless someone asked for us by name, libfabric's answers stay as they are. */
static bool is_selected(const struct stack *stack, const struct fi_info *hints)
{
	const char *hint = hints && hints->fabric_attr ?
				   hints->fabric_attr->prov_name :
				   NULL;

	if (hint && names(hint, strlen(hint), stack))
		return true;
	if (hint && *hint && *hint != '^' && strcasecmp(hint, stack->core) != 0)
		return false;
	return environment_names(stack);
}

static bool wants_withheld(const struct fi_info *hints)
{
	const struct fi_ep_attr *ep = hints->ep_attr;
	uint64_t caps = hints->caps;

	caps |= hints->tx_attr ? hints->tx_attr->caps : 0;
	caps |= hints->rx_attr ? hints->rx_attr->caps : 0;
	return caps & WITHHELD_CAPS ||
	       (ep &&
		(ep->protocol == FI_PROTO_RDMA_CM_IB_XRC ||
		 ep->tx_ctx_cnt > 1 ||
		 (ep->rx_ctx_cnt > 1 && ep->rx_ctx_cnt != FI_SHARED_CONTEXT)));
}

/* A query for a core provider also returns whatever can layer over it. */
static bool is_offered(const struct fi_info *info,
		       const struct settle_quirks *quirks)
{
	return !strcasecmp(info->fabric_attr->prov_name, quirks->name) &&
	       (info->ep_attr->type == FI_EP_RDM) == quirks->rxm &&
	       info->ep_attr->protocol != FI_PROTO_RDMA_CM_IB_XRC &&
	       !(info->mode & SETTLE_BUFFERED_RECV);
}

static void withhold(struct fi_info *info)
{
	info->caps &= ~WITHHELD_CAPS;
	info->tx_attr->caps &= ~WITHHELD_CAPS;
	info->rx_attr->caps &= ~WITHHELD_CAPS;
	info->domain_attr->caps &= ~WITHHELD_CAPS;
	info->domain_attr->max_ep_stx_ctx = 0;
	info->domain_attr->max_ep_tx_ctx = 1;
	info->domain_attr->max_ep_rx_ctx = 1;
}

/* Without rxm's name, there is no rxm to leave device memory to. */
static bool adopt(struct fi_info *info, const struct stack *stack,
		  const struct fi_info *hints)
{
	uint64_t wanted = hints ? hints->caps : 0;

	if (stack->hides_rxm && !(wanted & FI_HMEM)) {
		info->caps &= ~FI_HMEM;
		info->tx_attr->caps &= ~FI_HMEM;
		info->rx_attr->caps &= ~FI_HMEM;
	}
	if (!settle_rxm_serves(info))
		return !stack->hides_rxm &&
		       !(stack->rxm && wanted & FI_SOURCE_ERR);
	info->caps |= wanted & FI_SOURCE_ERR;
	info->rx_attr->caps |= wanted & FI_SOURCE_ERR;
	if (stack->hides_rxm)
		info->fabric_attr->prov_name[strlen(stack->core)] = '\0';
	return true;
}

/*
 * Appends the entries that we offer, frees the rest, and returns the new end.
 */
static struct fi_info **keep_offered(struct fi_info *found,
				     const struct settle_quirks *quirks,
				     const struct stack *stack,
				     const struct fi_info *hints,
				     struct fi_info **end)
{
	struct fi_info *info;

	while ((info = found)) {
		found = info->next;
		info->next = NULL;
		if (!is_offered(info, quirks) || !adopt(info, stack, hints)) {
			fi_freeinfo(info);
			continue;
		}
		withhold(info);
		*end = info;
		end = &info->next;
	}
	return end;
}

/*
 * Hints with attributes, however empty, get other answers than no hints do,
 * so without hints from the application we pass none and filter afterwards.
 */
static struct fi_info *query(const struct settle_quirks *quirks,
			     uint32_t version, const char *node,
			     const char *service, uint64_t flags,
			     const struct fi_info *hints)
{
	struct fi_fabric_attr fabric = { 0 };
	struct fi_info inner_hints, *found;
	struct fi_rx_attr rx;

	if (hints) {
		inner_hints = *hints;
		inner_hints.mode &= ~SETTLE_BUFFERED_RECV;
		/* We offer this, though rxm does not. */
		if (quirks->rxm)
			inner_hints.caps &= ~FI_SOURCE_ERR;
		if (quirks->rxm && hints->rx_attr) {
			rx = *hints->rx_attr;
			rx.caps &= ~FI_SOURCE_ERR;
			inner_hints.rx_attr = &rx;
		}
		inner_hints.handle = settle_pep_unwrap(hints->handle);
		if (hints->fabric_attr)
			fabric = *hints->fabric_attr;
		fabric.fabric = NULL;
		fabric.prov_name = (char *)quirks->name;
		fabric.prov_version = 0;
		inner_hints.fabric_attr = &fabric;
	}
	if (settle_compat_getinfo(version, node, service,
				  flags | SETTLE_GETINFO_INTERNAL,
				  hints ? &inner_hints : NULL, &found))
		return NULL;
	for (struct fi_info *info = found; hints && info; info = info->next)
		info->handle = info->handle ? hints->handle : NULL;
	return found;
}

int settle_getinfo(uint32_t version, const char *node, const char *service,
		   uint64_t flags, const struct fi_info *hints,
		   struct fi_info **info)
{
	struct fi_info **end = info;
	struct settle_quirks quirks;

	*info = NULL;
	/* Answering another provider's query, or our own, would never end. */
	if (flags & SETTLE_GETINFO_PRIVATE)
		return -FI_ENODATA;
	for (size_t i = 0; i < settle_count_of(stacks); i++) {
		if (!is_selected(&stacks[i], hints))
			continue;
		if (hints && wants_withheld(hints)) {
			settle_refuse("a capability in the hints (collectives, "
				      "triggers, multicast, XRC or several "
				      "contexts)");
			break;
		}
		settle_quirks_init(&quirks, stacks[i].core, stacks[i].rxm);
		end = keep_offered(
			query(&quirks, version, node, service, flags, hints),
			&quirks, &stacks[i], hints, end);
	}
	return *info ? 0 : -FI_ENODATA;
}
