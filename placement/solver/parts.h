/* Objects cut into ranges of pages, each of which is then placed as an object of its own. */
#pragma once

#include "placement/solver/place.h"

/* A zeroed one is empty. */
struct parts {
    struct problem problem; /* Borrows the whole problem's memories and names */
    /* By part. An object's parts are adjacent, in the order of their offsets. */
    VECTOR(struct part_origin {
        uint32_t object;
        uint64_t offset;
        bool is_like_previous; /* So the two may trade places */
    }) origins;
};

/* Cuts the objects that miss much into about `most_parts` in all. With 0, none is cut. */
void parts_init(struct parts *parts, const struct problem *whole, size_t most_parts);
/*
 * Turns an outcome for the parts into one for the whole objects, and gives stays to those that its
 * plan splits or moves.
 */
void parts_rejoin(const struct parts *parts, struct problem *whole, struct outcome *outcome);
void parts_deinit(struct parts *parts);
