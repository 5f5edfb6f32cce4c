/* The recorder's end of the link: starts the engine, fills the ring, and waits for replies. */
#pragma once

#include "objgrind/stream/link.h"
#include "objgrind/tool/valgrind.h"

enum {
    SENDER_SLACK_WORDS = 2048, /* What may be written past `limit` before the next check */
    SENDER_KEPT_WORDS = 72,    /* What a flush leaves before the cursor, once there are threads */
};

/* Generated code reads and advances this directly. */
extern struct sender_window {
    uint64_t *cursor, *limit;
} sender_window;

/* `options` ends with NULL. Exits if the engine refuses them. */
void sender_start(const HChar *const *options);

/* Brings the cursor back below the limit. */
void sender_flush(void);

/* The first kept word that no record follows. The cursor may go back that far. */
uint64_t *sender_words_since_record(void);

/* Appends a record, with `text` after its fixed part unless that is NULL. */
void sender_record(enum record_kind kind, const void *fixed, SizeT bytes, const HChar *text);

#define SEND_TEXT(kind, type, text, ...)                                                           \
    sender_record(kind, &(struct type){__VA_ARGS__}, sizeof(struct type), text)
#define SEND(kind, type, ...) SEND_TEXT(kind, type, NULL, __VA_ARGS__)

/* Has the files written, waits for that, and logs the engine's text. False if it failed. */
Bool sender_request(enum message_kind kind);
