/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/probe.h"

#include <errno.h>
#include <unistd.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

struct settle_probe {
	int fd;
	struct fid_eq *eq;
	struct fid_cq *cq;
	struct fid_ep *ep;
	/* Of an attempt that ended at once. */
	int err;
};

bool settle_is_unreachable(int err)
{
	return err == FI_ETIMEDOUT || err == FI_EHOSTUNREACH ||
	       err == FI_ENETUNREACH || err == FI_EHOSTDOWN ||
	       err == FI_ENETDOWN;
}

int settle_loss_error(int err)
{
	return settle_is_unreachable(err) ? FI_EHOSTUNREACH : FI_ECONNRESET;
}

void settle_probe_close(struct settle_probe **probe)
{
	struct settle_probe *own = *probe;

	if (!own)
		return;
	if (own->fd >= 0)
		close(own->fd);
	if (own->ep)
		fi_close(&own->ep->fid);
	if (own->cq)
		fi_close(&own->cq->fid);
	if (own->eq)
		fi_close(&own->eq->fid);
	free(own);
	*probe = NULL;
}

static bool create(struct settle_probe **probe)
{
	*probe = calloc(1, sizeof(**probe));
	if (*probe)
		(*probe)->fd = -1;
	return *probe;
}

/* Any other error is our own, and says nothing of the host. */
static enum settle_answer answer_of(int err)
{
	if (err == FI_ECONNREFUSED)
		return SETTLE_ANSWERED;
	return err == FI_EINPROGRESS || settle_is_unreachable(err) ?
		       SETTLE_UNANSWERED :
		       SETTLE_UNASKED;
}

static int request_by_adapter(struct settle_probe *probe,
			      const struct settle_route *route)
{
	struct fi_eq_attr eq_attr = { .wait_obj = FI_WAIT_NONE };
	struct fi_cq_attr cq_attr = { .size = 2, .format = FI_CQ_FORMAT_MSG };
	struct fi_tx_attr tx = *route->info->tx_attr;
	struct fi_rx_attr rx = *route->info->rx_attr;
	struct fi_ep_attr attr = *route->info->ep_attr;
	union settle_sockaddr to = route->to;
	struct fi_info info = *route->info;
	struct settle_name own = route->from;
	struct sockaddr_storage from;
	struct fid_eq *eq;
	struct fid_cq *cq;
	struct fid_ep *ep;
	int ret;

	own.port = 0;
	settle_name_to(&own, &from);
	settle_sockaddr_set_port(&to, 0);
	tx.size = rx.size = attr.rx_ctx_cnt = 1;
	info.tx_attr = &tx;
	info.rx_attr = &rx;
	info.ep_attr = &attr;
	info.handle = NULL;
	/* Only an IPv4 name has all that its address has. */
	if (own.family == AF_INET) {
		info.src_addr = &from;
		info.src_addrlen = settle_sockaddr_size(&from);
	}
	info.dest_addr = &to;
	info.dest_addrlen = settle_sockaddr_size(&to);

	ret = fi_eq_open(route->fabric, &eq_attr, &eq, NULL);
	if (ret)
		return ret;
	probe->eq = eq;
	ret = fi_cq_open(route->domain, &cq_attr, &cq, NULL);
	if (ret)
		return ret;
	probe->cq = cq;
	ret = fi_endpoint(route->domain, &info, &ep, NULL);
	if (ret)
		return ret;
	probe->ep = ep;
	ret = fi_ep_bind(ep, &eq->fid, 0);
	if (!ret)
		ret = fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV);
	if (!ret)
		ret = fi_enable(ep);
	return ret ? ret : fi_connect(ep, &to, NULL, 0);
}

static int read_adapter(struct settle_probe *probe)
{
	struct fi_eq_err_entry error = { 0 };
	struct fi_eq_cm_entry entry;
	uint32_t type;

	if (probe->err)
		return probe->err;
	if (fi_eq_read(probe->eq, &type, &entry, sizeof(entry), 0) !=
	    -FI_EAVAIL)
		return FI_EINPROGRESS;
	return fi_eq_readerr(probe->eq, &error, 0) > 0 ? abs(error.err) :
							 FI_EOTHER;
}

/* The kernel repeats the request, for about a minute. */
enum settle_answer settle_probe_adapter(struct settle_probe **probe,
					const struct settle_route *route)
{
	int err = *probe ? read_adapter(*probe) : 0;

	if (err == FI_EINPROGRESS)
		return SETTLE_UNANSWERED;
	settle_probe_close(probe);
	if (err != FI_ECONNREFUSED && create(probe))
		(*probe)->err = -request_by_adapter(*probe, route);
	return answer_of(err);
}

static int request_by_kernel(struct settle_probe *probe, int fd)
{
	union settle_sockaddr from, to;
	socklen_t size = sizeof(from);

	/* Unlike getpeername, this answers before the handshake. */
	if (getsockname(fd, &from.any, &size) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &to, &size))
		return errno;
	settle_sockaddr_set_port(&from, 0);
	settle_sockaddr_set_port(&to, 0);
	probe->fd = socket(to.any.sa_family,
			   SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (probe->fd < 0 || bind(probe->fd, &from.any, size) ||
	    connect(probe->fd, &to.any, size))
		return errno == EINPROGRESS ? 0 : errno;
	return 0;
}

static int read_kernel(const struct settle_probe *probe)
{
	socklen_t size = sizeof(int);
	int err = probe->err;

	if (!err && getsockopt(probe->fd, SOL_SOCKET, SO_ERROR, &err, &size))
		return errno;
	return err ? err : FI_EINPROGRESS;
}

/* Each time anew, since the kernel repeats a request ever more rarely. */
enum settle_answer settle_probe_kernel(struct settle_probe **probe, int fd)
{
	int err = *probe ? read_kernel(*probe) : 0;

	settle_probe_close(probe);
	if (err != FI_ECONNREFUSED && create(probe))
		(*probe)->err = request_by_kernel(*probe, fd);
	return answer_of(err);
}
