/*
 * How the recorder and the engine talk: a ring of chunks in a shared file, and messages on a
 * SOCK_SEQPACKET socket, whose end of file tells each that the other has gone. Needs no libc.
 */
#pragma once

#include "objgrind/stream/records.h"

enum {
    RING_CHUNKS = 24,
    /* Chunks are announced and given back this many at a time: a message costs 10 microseconds. */
    RING_GROUP = 6,
    RING_BYTES = (RING_CHUNKS * sizeof(struct chunk_buffer) + 4095) / 4096 * 4096,
    LINK_MAX_TEXT = 8192,
    /* Where the engine's process finds its ends. */
    LINK_SOCKET_FD = 3,
    LINK_RING_FD = 4,
};

enum message_kind {
    /* To the engine. */
    MESSAGE_HELLO, /* value: STREAM_VERSION; pid. Answered by DONE or FAILED */
    MESSAGE_CHUNK, /* value: how many more are ready. The receiver gives one for each */
    MESSAGE_FORK,  /* Carries the child's socket and ring. The child then says HELLO there */
    MESSAGE_DUMP,  /* Write the files so far, under a numbered name. Answered by DONE or FAILED */
    MESSAGE_EXEC,  /* Write the files, as the program may end now. Answered likewise */
    MESSAGE_EXIT,  /* Write the files, answer likewise, and end */

    /* To the recorder. DONE and FAILED are followed by text for the log. */
    MESSAGE_CHUNKS_FREE,
    MESSAGE_DONE,
    MESSAGE_FAILED,
};

struct message {
    uint32_t kind;
    uint32_t pid;
    uint64_t value;
};

struct message_with_text {
    struct message message;
    char text[LINK_MAX_TEXT];
};
