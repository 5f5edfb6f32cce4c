/* The recorder's end of the link: starts the engine, fills the ring, and waits for replies. */
#pragma once

#include "objgrind/stream/link.h"
#include "objgrind/tool/valgrind.h"

enum {
    SENDER_STAGE_WORDS = 512,
    SENDER_SLACK_WORDS = 2560, /* What may be written past the limit before the next check */
    SENDER_KEPT_WORDS = 72,    /* What a flush leaves before the cursor, once there are threads */
};

/*
 * Words gather here, and go to the ring by streaming stores. Written straight to the ring, each
 * line had first to be taken back from the engine's core, which could triple the recorder's time.
 */
extern uint64_t sender_stage[SENDER_STAGE_WORDS + SENDER_SLACK_WORDS];
#define SENDER_LIMIT (sender_stage + SENDER_STAGE_WORDS)
/* Generated code reads and advances this directly. */
extern uint64_t *sender_cursor;

/* `options` ends with NULL. The engine starts while Valgrind reads symbols. */
void sender_start(const HChar *const *options);
/* Call once, before the program runs. Exits if the engine has refused the options. */
void sender_await_engine(void);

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
