#include "objgrind/replay/stage.h"

#include <string.h>

void stage_give(struct stage *stage, const struct chunk *chunk)
{
    struct chunk_buffer *room = stage->room(stage);
    memcpy(room->words, chunk->words, chunk->word_count * sizeof(uint64_t));
    memcpy(room->records, chunk->records, chunk->record_words * sizeof(uint64_t));
    stage->feed(stage,
                (struct chunk){room->words, room->records, chunk->word_count, chunk->record_words});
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
