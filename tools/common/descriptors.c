// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "descriptors.h"

struct parcel {
	int result;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_PASSED_DESCRIPTORS * sizeof(int))];
	struct msghdr message;
};

static void prepare(struct parcel *parcel, int count)
{
	parcel->data = (struct iovec){ &parcel->result, sizeof(parcel->result) };
	parcel->message = (struct msghdr){
		.msg_iov = &parcel->data,
		.msg_iovlen = 1,
		.msg_control = parcel->control,
		.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0,
	};
}

void send_descriptors(int socket, void *peer, socklen_t peer_size, int result, const int *fds,
		      int count)
{
	struct parcel parcel = { result };
	struct cmsghdr *header;

	prepare(&parcel, result ? 0 : count);
	parcel.message.msg_name = peer;
	parcel.message.msg_namelen = peer_size;
	header = CMSG_FIRSTHDR(&parcel.message);
	if (header) {
		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		header->cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(header), fds, count * sizeof(int));
	}
	sendmsg(socket, &parcel.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

int receive_descriptors(int socket, int *fds, int count)
{
	int passed[MAX_PASSED_DESCRIPTORS], received = 0;
	struct parcel parcel = { 0 };
	struct cmsghdr *header;

	prepare(&parcel, MAX_PASSED_DESCRIPTORS);
	if (TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC)) <= 0)
		return -EPIPE;

	header = CMSG_FIRSTHDR(&parcel.message);
	if (header) {
		received = (int)((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
		memcpy(passed, CMSG_DATA(header), received * sizeof(int));
	}
	if (!parcel.result && received == count) {
		memcpy(fds, passed, count * sizeof(int));
		return 0;
	}
	while (received)
		close(passed[--received]);
	return parcel.result ? parcel.result : -EMFILE;
}
