/* The engine's end of the link to the recorder. */
#pragma once

#include <stddef.h>

#include "objgrind/base/error.h"
#include "objgrind/stream/link.h"

struct receiver {
    int socket;
    const struct chunk_buffer *ring;
    unsigned announced, taken, released; /* Chunks */
    int child_socket, child_ring;        /* From the last MESSAGE_FORK */
};

/* Takes both descriptors. */
MUST_CHECK struct error *receiver_init(struct receiver *receiver, int socket, int ring);
void receiver_deinit(struct receiver *receiver);

/* False once the recorder has gone. */
bool receiver_next(struct receiver *receiver, struct message *message);
/* The chunk that MESSAGE_CHUNK has just announced. It lasts until it is released. */
struct chunk receiver_take_chunk(struct receiver *receiver);
/* Releases the oldest chunk. Another thread than the one that takes them may do this. */
void receiver_release_chunk(struct receiver *receiver);
/* `text` may be NULL. A recorder that has gone is noticed by receiver_next. */
void receiver_reply(struct receiver *receiver, enum message_kind kind, const char *text);
