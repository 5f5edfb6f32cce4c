#include "objgrind/stream/receiver.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

struct error *receiver_init(struct receiver *receiver, int socket, int ring)
{
    void *words = mmap(NULL, RING_BYTES, PROT_READ, MAP_SHARED, ring, 0);
    if (words == MAP_FAILED)
        return error_errno("cannot map the recorder's ring");
    close(ring);
    *receiver = (struct receiver){.socket = socket, .ring = words};
    return NULL;
}

void receiver_deinit(struct receiver *receiver)
{
    if (!receiver->ring)
        return;
    munmap((void *)receiver->ring, RING_BYTES);
    close(receiver->socket);
    receiver->ring = NULL;
}

bool receiver_next(struct receiver *receiver, struct message *message)
{
    *message = (struct message){.kind = MESSAGE_CHUNK};
    if (receiver->taken != receiver->announced)
        return true;
    int descriptors[2];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(descriptors))];
    struct iovec data = {message, sizeof(*message)};
    struct msghdr header = {.msg_iov = &data,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof(control)};
    ssize_t received;
    /* A recorder that dies with replies unread resets the link, yet its messages still wait. */
    do
        received = recvmsg(receiver->socket, &header, MSG_CMSG_CLOEXEC);
    while (received < 0 && (errno == EINTR || errno == ECONNRESET));
    if (received != sizeof(*message))
        return false;
    if (message->kind == MESSAGE_CHUNK)
        receiver->announced += message->value;
    if (CMSG_FIRSTHDR(&header)) {
        memcpy(descriptors, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof(descriptors));
        receiver->child_socket = descriptors[0];
        receiver->child_ring = descriptors[1];
    }
    return true;
}

struct chunk receiver_take_chunk(struct receiver *receiver)
{
    const struct chunk_buffer *buffer = &receiver->ring[receiver->taken++ % RING_CHUNKS];
    return (struct chunk){buffer->words, buffer->records, buffer->word_count, buffer->record_words};
}

void receiver_release_chunk(struct receiver *receiver)
{
    if (++receiver->released % RING_GROUP == 0)
        receiver_reply(receiver, MESSAGE_CHUNKS_FREE, NULL);
}

void receiver_reply(struct receiver *receiver, enum message_kind kind, const char *text)
{
    struct message message = {.kind = kind};
    struct iovec parts[] = {{&message, sizeof(message)},
                            {(void *)text, text ? strnlen(text, LINK_MAX_TEXT - 1) : 0}};
    sendmsg(receiver->socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
}
