/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/av.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>

#include "base/log.h"
#include "base/settings.h"
#include "rdm/control.h"

/* One call that inserts several addresses. */
struct insertion {
	struct settle_av *av;
	fi_addr_t *addrs;
	uint64_t flags;
	void *context;
	size_t tried;
	int inserted;
};

static int check(const struct insertion *call)
{
	bool reports = call->av->flags & SETTLE_AV_EVENT;

	if (reports && !call->av->eq)
		return -FI_ENOEQ;
	if (call->flags & ~(FI_MORE | FI_SYNC_ERR | FI_AV_USER_ID |
			    SETTLE_FIREWALL_ADDR) ||
	    (reports && call->flags & FI_SYNC_ERR))
		return -FI_EBADFLAGS;
	if ((call->flags & FI_SYNC_ERR && !call->context) ||
	    (call->flags & FI_AV_USER_ID && !call->addrs))
		return -FI_EINVAL;
	return 0;
}

static void report(const struct insertion *call, uint64_t data, int err)
{
	const struct fi_eq_entry entry = { &call->av->fid.fid, call->context,
					   data };

	settle_eq_raise(call->av->eq, FI_AV_COMPLETE, &entry, err);
}

static int insert_one(struct insertion *call, const void *name)
{
	struct settle_av *av = call->av;
	fi_addr_t addr = FI_ADDR_NOTAVAIL;
	size_t index = call->tried++;
	union settle_sockaddr address;
	int ret;

	settle_sockaddr_copy(&address, name);
	settle_lock(&av->lock);
	ret = settle_av_table_insert(&av->table, &address,
				     call->flags & SETTLE_FIREWALL_ADDR, &addr);
	settle_unlock(&av->lock);
	if (ret)
		SETTLE_WARN(AV, "cannot insert address %zu: %s\n", index,
			    fi_strerror(-ret));
	else if (call->flags & FI_AV_USER_ID)
		settle_av_table_set_source(&av->table, addr,
					   call->addrs[index]);
	else if (av->flags & FI_AV_USER_ID &&
		 settle_av_table_uses(&av->table, addr) == 1)
		settle_av_table_set_source(&av->table, addr, FI_ADDR_NOTAVAIL);
	call->inserted += !ret;
	if (call->addrs)
		call->addrs[index] = addr;
	if (call->flags & FI_SYNC_ERR)
		((int *)call->context)[index] = -ret;
	else if (ret && av->eq)
		report(call, index, -ret);
	return ret;
}

static void tell_endpoints_locked(struct settle_av *av, fi_addr_t addr,
				  void (*tell)(struct settle_rdm *rdm,
					       fi_addr_t addr))
{
	struct settle_ep *ep;

	settle_list_for_each(&av->endpoints, struct settle_ep, ep, av_link) {
		settle_progress_lock(&ep->member);
		tell(settle_to_rdm(ep), addr);
		settle_progress_unlock(&ep->member);
	}
}

static int conclude(const struct insertion *call, bool out_of_memory)
{
	if (settle_settings()->exit_on_crash) {
		settle_lock(&call->av->lock);
		tell_endpoints_locked(call->av, 0, settle_rdm_meet_neighbors);
		settle_unlock(&call->av->lock);
	}
	if (call->av->eq) {
		report(call, (uint64_t)call->inserted, 0);
		return 0;
	}
	return out_of_memory && !call->inserted ? -FI_ENOMEM : call->inserted;
}

static int table_insert(struct fid_av *fid, const void *names, size_t count,
			fi_addr_t *addrs, uint64_t flags, void *context)
{
	struct insertion call = {
		settle_to_av(fid), addrs, flags, context, 0, 0
	};
	size_t size = count ? settle_sockaddr_size(names) : 0;
	bool out_of_memory = false;
	int ret = count > INT_MAX ? -FI_EINVAL : check(&call);

	if (ret)
		return ret;
	for (size_t i = 0; i < count; i++) {
		const char *name = size ? (const char *)names + i * size : NULL;

		/* One of another family would be read beyond its end. */
		if (settle_sockaddr_size(name) != size)
			name = NULL;
		out_of_memory |= insert_one(&call, name) == -FI_ENOMEM;
	}
	return conclude(&call, out_of_memory);
}

static void add_to_bytes(unsigned char *bytes, size_t size, size_t amount)
{
	for (; size-- && amount; amount >>= CHAR_BIT) {
		amount += bytes[size];
		bytes[size] = (unsigned char)amount;
	}
}

/* The node so many after `first`: a later address, or a later number. */
static void name_node(char node[NI_MAXHOST], const char *first, size_t index)
{
	unsigned char bytes[sizeof(struct in6_addr)];
	int family = strchr(first, ':') ? AF_INET6 : AF_INET;
	int length = (int)strlen(first), stem = length;

	if (inet_pton(family, first, bytes) == 1) {
		add_to_bytes(bytes, family == AF_INET ? 4 : sizeof(bytes),
			     index);
		inet_ntop(family, bytes, node, NI_MAXHOST);
		return;
	}
	while (stem && isdigit((unsigned char)first[stem - 1]))
		stem--;
	if (!index)
		snprintf(node, NI_MAXHOST, "%s", first);
	else
		snprintf(node, NI_MAXHOST, "%.*s%0*llu", stem, first,
			 length - stem,
			 strtoull(first + stem, NULL, 10) + index);
}

/* A node that cannot be resolved gives an address that cannot be inserted. */
static void resolve(union settle_sockaddr *address, int family,
		    const char *node, const char *service)
{
	struct addrinfo hints = { .ai_family = family == AF_IB ? 0 : family,
				  .ai_socktype = SOCK_STREAM },
			*found;
	int ret = getaddrinfo(node, service, &hints, &found);

	settle_sockaddr_copy(address, ret ? NULL : found->ai_addr);
	if (ret)
		SETTLE_WARN(AV, "cannot resolve %s, port %s: %s\n", node,
			    service, gai_strerror(ret));
	else
		freeaddrinfo(found);
}

static int table_insertsym(struct fid_av *fid, const char *first, size_t nodes,
			   const char *service, size_t services,
			   fi_addr_t *addrs, uint64_t flags, void *context)
{
	struct insertion call = {
		settle_to_av(fid), addrs, flags, context, 0, 0
	};
	int ret = first && service && services <= UINT16_MAX ? check(&call) :
							       -FI_EINVAL;
	bool out_of_memory = false;

	if (ret)
		return ret;
	for (size_t i = 0; i < nodes; i++) {
		union settle_sockaddr address;
		struct settle_name name;
		char node[NI_MAXHOST];

		name_node(node, first, i);
		resolve(&address,
			settle_to_rdm_domain(call.av->domain)->address_family,
			node, service);
		settle_name_from(&name, &address);
		for (size_t port = name.port; port < name.port + services;
		     port++) {
			settle_sockaddr_set_port(
				&address,
				port > UINT16_MAX ? 0 : (uint16_t)port);
			out_of_memory |=
				insert_one(&call, &address) == -FI_ENOMEM;
		}
	}
	return conclude(&call, out_of_memory);
}

static int table_insertsvc(struct fid_av *fid, const char *node,
			   const char *service, fi_addr_t *addr, uint64_t flags,
			   void *context)
{
	return table_insertsym(fid, node, 1, service, 1, addr, flags, context);
}

/* They forget it last, so that another thread cannot look it up again. */
static int remove_locked(struct settle_av *av, fi_addr_t addr)
{
	size_t uses = settle_av_table_uses(&av->table, addr);

	if (!uses)
		return -FI_EINVAL;
	if (uses == 1)
		tell_endpoints_locked(av, addr, settle_rdm_leave);
	settle_av_table_remove(&av->table, addr);
	if (uses == 1)
		tell_endpoints_locked(av, addr, settle_rdm_forget);
	return 0;
}

static int table_remove(struct fid_av *fid, fi_addr_t *addrs, size_t count,
			uint64_t flags)
{
	struct settle_av *av = settle_to_av(fid);
	int ret = 0;

	if (flags)
		return -FI_EINVAL;
	settle_lock(&av->lock);
	for (size_t i = 0; i < count; i++) {
		if (remove_locked(av, addrs[i]))
			ret = -FI_EINVAL;
	}
	settle_unlock(&av->lock);
	return ret;
}

static int table_lookup(struct fid_av *fid, fi_addr_t addr, void *name,
			size_t *size)
{
	union settle_sockaddr address;
	size_t room = *size;

	if (!settle_av_table_lookup(&settle_to_av(fid)->table, addr, &address))
		return -FI_EINVAL;
	*size = settle_sockaddr_size(&address);
	if (room)
		memcpy(name, &address, settle_min(room, *size));
	return 0;
}

static const char *table_straddr(struct fid_av *fid settle_unused,
				 const void *address, char *buf, size_t *size)
{
	char text[SETTLE_NAME_TEXT];
	struct settle_name name;
	const char *kind;

	if (!settle_name_from(&name, address))
		return NULL;
	kind = name.family == AF_INET ? "in" : "in6";
	*size = (size_t)snprintf(buf, *size, "fi_sockaddr_%s://%s",
				 name.family == AF_IB ? "ib" : kind,
				 settle_name_text(&name, text)) +
		1;
	return buf;
}

static int table_set_user_id(struct fid_av *fid, fi_addr_t addr,
			     fi_addr_t user_id, uint64_t flags settle_unused)
{
	return settle_av_table_set_source(&settle_to_av(fid)->table, addr,
					  user_id) ?
		       0 :
		       -FI_EINVAL;
}

static struct settle_ops_av av_ops = {
	.size = sizeof(struct settle_ops_av),
	.insert = table_insert,
	.insertsvc = table_insertsvc,
	.insertsym = table_insertsym,
	.remove = table_remove,
	.lookup = table_lookup,
	.straddr = table_straddr,
	.av_set = settle_av_no_set,
	.insert_auth_key = settle_av_no_insert_key,
	.lookup_auth_key = settle_av_no_lookup_key,
	.set_user_id = table_set_user_id,
};

static int open_table(struct settle_av *av, struct fi_av_attr *attr)
{
	if (attr->name) {
		SETTLE_WARN(AV, "processes cannot share an address vector\n");
		return -FI_ENOSYS;
	}
	if (attr->type > FI_AV_TABLE ||
	    attr->flags & ~(SETTLE_AV_EVENT | FI_READ | FI_SYMMETRIC |
			    FI_AV_USER_ID)) {
		SETTLE_WARN(AV, "unknown type or flags of an address vector\n");
		return -FI_EINVAL;
	}
	if (attr->type == FI_AV_UNSPEC)
		attr->type = FI_AV_TABLE;
	return settle_av_table_init(&av->table);
}

int settle_rdm_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		       struct fid_av **fid, void *context)
{
	struct settle_av *av;
	int ret = settle_av_create(domain, attr, &av_ops, context, &av);

	if (ret)
		return ret;
	ret = open_table(av, attr);
	if (ret)
		fi_close(&av->fid.fid);
	else
		*fid = &av->fid;
	return ret;
}
