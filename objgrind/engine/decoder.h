/* Turns the stream into batches, and runs them through the caches. */
#pragma once

#include "objgrind/engine/batch.h"
#include "objgrind/engine/options.h"
#include "objgrind/engine/segment_store.h"

/* All that a run needs, in a quarter of a cache line. */
struct segment_shape {
    uint64_t first_line : 60, line_count : 4;
    uint8_t last_bytes[SEGMENT_MAX_ACCESSES];
};

struct decoder {
    const struct machine *machine;
    struct hierarchy hierarchy;
    bool simulating;
    uint32_t longest_access;

    struct segment_store *segments;
    VECTOR(struct segment_shape) shapes;

    /* The lines that the batch fetches, less those that repeat the one before. */
    uint64_t last_fetched;
    uint32_t fetch_count;
    uint64_t fetches[BATCH_FETCHES + 4];
    struct miss line_misses[BATCH_FETCHES + 1];
};

void decoder_init(struct decoder *decoder, const struct engine_options *options,
                  struct segment_store *segments);
void decoder_deinit(struct decoder *decoder);

void decoder_begin_batch(struct decoder *decoder, struct batch *batch);
/* Takes words until they end or the batch must, and gives the first that it did not take. */
const uint64_t *decoder_fill(struct decoder *decoder, struct batch *batch, const uint64_t *words,
                             const uint64_t *end);
void decoder_end_batch(struct decoder *decoder, struct batch *batch);
