#include "objgrind/replay/stage.h"

#include <string.h>

#include "objgrind/base/memory.h"

void stage_give(struct stage *stage, const struct chunk *chunk)
{
    struct chunk_buffer *room = stage->room(stage);
    memcpy(room->words, chunk->words, chunk->word_count * sizeof(uint64_t));
    memcpy(room->records, chunk->records, chunk->record_words * sizeof(uint64_t));
    stage->feed(stage,
                (struct chunk){room->words, room->records, chunk->word_count, chunk->record_words});
}

void builder_flush(struct chunk_builder *builder)
{
    if (builder->room)
        builder->to->feed(builder->to, (struct chunk){builder->room->words, builder->room->records,
                                                      builder->word_count, builder->record_words});
    *builder = (struct chunk_builder){.to = builder->to};
}

static void make_room(struct chunk_builder *builder, size_t words, size_t record_words)
{
    if (builder->word_count + words > CHUNK_MAX_WORDS ||
        builder->record_words + record_words > CHUNK_MAX_RECORD_WORDS)
        builder_flush(builder);
    if (!builder->room)
        builder->room = builder->to->room(builder->to);
}

uint64_t *builder_add_words(struct chunk_builder *builder, size_t count)
{
    make_room(builder, count, 0);
    builder->word_count += count;
    return builder->room->words + builder->word_count - count;
}

void builder_copy_words(struct chunk_builder *builder, const uint64_t *words, size_t count)
{
    memcpy(builder_add_words(builder, count), words, count * sizeof(*words));
}

void builder_add_record(struct chunk_builder *builder, const struct record *record)
{
    size_t words = 1 + record->payload_words;
    make_room(builder, 0, words);
    struct record *copy =
        memcpy(builder->room->records + builder->record_words, record, words * sizeof(uint64_t));
    copy->position = builder->word_count;
    builder->record_words += words;
}

static struct chunk_buffer *relay_room(struct stage *stage)
{
    return &((struct relay *)stage)->input;
}

static void relay_feed(struct stage *stage, struct chunk chunk)
{
    struct relay *relay = (struct relay *)stage;
    size_t done = 0;
    for (const struct record *record = NULL; (record = chunk_next_record(&chunk, record));) {
        relay->words(relay, relay->input.words + done, record->position - done);
        done = record->position;
        relay->record(relay, record);
        builder_add_record(&relay->output, record);
    }
    relay->words(relay, relay->input.words + done, chunk.word_count - done);
}

static void relay_finish(struct stage *stage)
{
    builder_flush(&((struct relay *)stage)->output);
}

static void relay_free(struct stage *stage)
{
    free(stage);
}

void *relay_new(size_t bytes, relay_words *words, relay_record *record, struct stage *next)
{
    struct relay *relay = xcalloc(1, bytes);
    relay->stage = (struct stage){relay_room, relay_feed, relay_finish, relay_free, next};
    relay->output.to = next;
    relay->words = words;
    relay->record = record;
    return relay;
}

void stages_finish(struct stage *first)
{
    for (struct stage *stage = first; stage; stage = stage->next) {
        if (stage->finish)
            stage->finish(stage);
    }
}

void stages_free(struct stage *first)
{
    for (struct stage *stage = first, *next; stage; stage = next) {
        next = stage->next;
        if (stage->free)
            stage->free(stage);
    }
}
