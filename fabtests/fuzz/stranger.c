/* SPDX-License-Identifier: BSD-2-Clause */
#include "stranger.h"

#include <rdma/providers/fi_prov.h>

#include "fuzz.h"

struct stranger stranger;

static void close_and_forget(void *pointer)
{
	struct fid *fid;

	memcpy(&fid, pointer, sizeof(void *));
	if (fid)
		FT_OK(fi_close(fid));
	memset(pointer, 0, sizeof(void *));
}

void stranger_listen(bool listens)
{
	((struct sp_ep *)stranger.listener)->listening = listens;
}

/* Not through libfabric, which would put the layer on top. */
void stranger_open(void)
{
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_MSG };
	struct fi_eq_attr eq_attr = { 0 };
	struct sockaddr_in name = rdm_name_of(STRANGER);
	bool verbs = has_option(OPTION_VERBS);
	struct fi_fabric_attr attr = { .prov_name = verbs ? "verbs" : "tcp" };

	stranger = (struct stranger){ .info = fi_allocinfo() };
	FT_OK(sp_provider(verbs)->fabric(&attr, &stranger.fabric, NULL));
	FT_OK(fi_domain(stranger.fabric, stranger.info, &stranger.domain,
			NULL));
	FT_OK(fi_cq_open(stranger.domain, &cq_attr, &stranger.cq, NULL));
	FT_OK(fi_eq_open(stranger.fabric, &eq_attr, &stranger.eq, NULL));
	FT_OK(fi_mr_reg(stranger.domain, stranger.memory, STRANGER_MEMORY,
			FI_REMOTE_READ | FI_REMOTE_WRITE, 0, 0, 0, &stranger.mr,
			NULL));
	FT_OK(fi_passive_ep(stranger.fabric, stranger.info, &stranger.listener,
			    NULL));
	FT_OK(fi_pep_bind(stranger.listener, &stranger.eq->fid, 0));
	FT_OK(fi_setname(&stranger.listener->fid, &name, sizeof(name)));
	stranger_listen(true);
}

void stranger_close(void)
{
	stranger_reject(NULL, 0);
	for (int i = 0; i < STRANGER_LINKS; i++)
		stranger_hang_up(&stranger.links[i]);
	close_and_forget(&stranger.listener);
	close_and_forget(&stranger.mr);
	close_and_forget(&stranger.eq);
	close_and_forget(&stranger.cq);
	close_and_forget(&stranger.domain);
	close_and_forget(&stranger.fabric);
	fi_freeinfo(stranger.info);
}

struct fi_rma_iov stranger_region(void)
{
	return (struct fi_rma_iov){ has_option(OPTION_VERBS) ?
					    (uintptr_t)stranger.memory :
					    0,
				    STRANGER_MEMORY, fi_mr_key(stranger.mr) };
}

struct settle_connect_data stranger_connect_data(void)
{
	return (struct settle_connect_data){
		.version = SETTLE_CM_VERSION,
		.endianness = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 2 : 1,
		.ctrl_version = SETTLE_CTRL_VERSION,
		.op_version = SETTLE_OP_VERSION,
		.port = FIRST_PORT + STRANGER,
		.flow_control = SETTLE_FLOW_OFF,
		.eager_limit = EAGER_LIMIT,
		.rx_size = STRANGER_RECEIVES,
	};
}

struct settle_hello stranger_hello(uint8_t flags)
{
	struct settle_hello *hello = &stranger.hello;

	hello->magic = SETTLE_HELLO_MAGIC;
	hello->version = SETTLE_SESSION_VERSION;
	hello->flags = flags;
	hello->identity = STRANGER;
	hello->serial++;
	if (flags & SETTLE_HELLO_ANSWER)
		hello->session = stranger.victims_hello.session;
	else if (!(flags & SETTLE_HELLO_RESUMES))
		hello->session++;
	hello->received =
		flags & SETTLE_HELLO_RESUMES ? stranger.last_number : 0;
	return *hello;
}

static void post_receive(struct link *link, struct packet *packet)
{
	FT_OK(fi_recv(link->ep, packet, sizeof(*packet), NULL, 0, packet));
}

static void open_link(struct link *link, struct fi_info *info)
{
	stranger_hang_up(link);
	FT_OK(fi_endpoint(stranger.domain, info, &link->ep, link));
	FT_OK(fi_ep_bind(link->ep, &stranger.eq->fid, 0));
	FT_OK(fi_ep_bind(link->ep, &stranger.cq->fid, FI_TRANSMIT | FI_RECV));
	for (int i = 0; i < STRANGER_RECEIVES; i++)
		post_receive(link, &link->receives[i]);
}

void stranger_connect(struct link *link, const void *data, size_t size)
{
	struct sockaddr_in victim = rdm_name_of(0);

	open_link(link, stranger.info);
	FT_OK(fi_connect(link->ep, &victim, data, size));
}

static void forget_request(void)
{
	fi_freeinfo(stranger.request);
	stranger.request = NULL;
}

void stranger_accept(struct link *link, const void *data, size_t size)
{
	if (!stranger.request)
		return;
	open_link(link, stranger.request);
	link->conn_id = stranger.request_id;
	/* verbs has room for no more. */
	if (has_option(OPTION_VERBS))
		size = settle_min(
			size, offsetof(struct settle_connect_accept, process));
	FT_OK(fi_accept(link->ep, data, size));
	forget_request();
}

void stranger_reject(const void *data, size_t size)
{
	if (stranger.request)
		FT_OK(fi_reject(stranger.listener, stranger.request->handle,
				data, size));
	forget_request();
}

/* Its unread entries go too, so that no receive is posted twice. */
void stranger_hang_up(struct link *link)
{
	sp_script.closing = SP_CLOSE_PURGES;
	close_and_forget(&link->ep);
	sp_script.closing = SP_CLOSE_FLUSHES;
	link->conn_id = 0;
}

static void hear(struct packet *packet, size_t size)
{
	struct link *link =
		&stranger.links[((char *)packet - (char *)stranger.links) /
				sizeof(*link)];

	FUZZ_CHECK(size >= sizeof(packet->header) &&
		   size <= sizeof(packet->header) + EAGER_LIMIT);
	FUZZ_CHECK(packet->header.type < FT_COUNT(stranger.heard));
	stranger.heard[packet->header.type] = *packet;
	stranger.last_number = packet->header.number;
	post_receive(link, packet);
}

static bool poll_completion(void)
{
	struct fi_cq_msg_entry entry;
	ssize_t ret = fi_cq_read(stranger.cq, &entry, 1);

	if (ret == -FI_EAVAIL)
		fi_cq_readerr(stranger.cq, &(struct fi_cq_err_entry){ 0 }, 0);
	else if (ret == 1 && entry.flags & FI_RECV)
		hear(entry.op_context, entry.len);
	return ret != -FI_EAGAIN;
}

static bool poll_event(void)
{
	union {
		struct fi_eq_cm_entry entry;
		char room[sizeof(struct fi_eq_cm_entry) + SP_CM_DATA];
	} event = { 0 };
	const char *data = event.room + sizeof(event.entry);
	struct settle_connect_data request;
	struct settle_accept_data answer;
	uint32_t type;
	ssize_t ret = fi_eq_read(stranger.eq, &type, &event, sizeof(event), 0);

	if (ret == -FI_EAVAIL)
		fi_eq_readerr(stranger.eq, &(struct fi_eq_err_entry){ 0 }, 0);
	if (ret < 0)
		return ret != -FI_EAGAIN;
	memcpy(&request, data, sizeof(request));
	memcpy(&answer, data, sizeof(answer));
	if (type == FI_CONNREQ) {
		stranger_reject(NULL, 0);
		stranger.request = event.entry.info;
		stranger.request_id = (uint32_t)request.id;
		memcpy(&stranger.victims_hello, data + sizeof(request),
		       sizeof(stranger.victims_hello));
	} else if (type == FI_CONNECTED && answer.id) {
		((struct link *)event.entry.fid->context)->conn_id =
			(uint32_t)answer.id;
	}
	return true;
}

bool stranger_poll(void)
{
	bool any = false;

	while (poll_event() || poll_completion())
		any = true;
	return any;
}
