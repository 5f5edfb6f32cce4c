/*
 * Cachegrind's branch predictor. A conditional branch picks a two-bit counter by the last seven
 * outcomes and seven bits of its address. An indirect one is taken to go where the last one with
 * the same nine address bits went. Returns are never wrong. A zeroed predictor is cold.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PREDICTOR_HISTORIES = 128,
    PREDICTOR_ADDRESSES = 128,
    PREDICTOR_TARGETS = 512,
};

struct predictor {
    unsigned history;
    uint8_t counters[PREDICTOR_HISTORIES][PREDICTOR_ADDRESSES];
    uint64_t targets[PREDICTOR_TARGETS];
};

/* Both learn the outcome, and say whether they had it wrong. */
static inline bool mispredicts_direction(struct predictor *predictor, uint64_t address, bool taken)
{
    static const uint8_t next[2][4] = {{0, 0, 1, 2}, {1, 2, 3, 3}};
    uint8_t *counter = &predictor->counters[predictor->history][address % PREDICTOR_ADDRESSES];
    bool predicted = *counter >= 2;
    *counter = next[taken][*counter];
    predictor->history = (2 * predictor->history + taken) % PREDICTOR_HISTORIES;
    return predicted != taken;
}

static inline bool mispredicts_target(struct predictor *predictor, uint64_t address,
                                      uint64_t target)
{
    uint64_t *entry = &predictor->targets[address % PREDICTOR_TARGETS], predicted = *entry;
    *entry = target;
    return predicted != target;
}
