/*
 * The first-level caches of several cores, kept coherent: a write takes its line from every other
 * core. Each call runs a slice of one thread's words, during which no other core does anything.
 *
 * Only misses and writes are looked at, and a write to a line that its core already owns costs
 * one comparison. The caches below keep their stale copies; a miss says when not to believe them.
 */
#pragma once

#include "objgrind/sim/core_layout.h"
#include "objgrind/sim/directory.h"
#include "objgrind/sim/first_level.h"
#include "objgrind/sim/write_list.h"

/* In the `part` of a data miss, in place of its probe. */
enum stale_copies {
    STALE_IN_L2 = 1,
    STALE_IN_LAST_LEVEL = 2,
};

/* A miss on a line that another thread has written. */
struct line_handover {
    uint16_t word;
    bool is_loss;     /* This core had held the line until then */
    bool is_true;     /* It wants bytes that were written; assumed unless it is a loss */
    uint32_t writer;  /* The last thread to write the line */
    uint32_t segment; /* The rest is known only for a loss: that thread's first write */
    uint16_t access;  /* NO_ACCESS if the words do not tell */
    int16_t distance; /* Its address, less this one's */
};

enum {
    NO_ACCESS = 4,
    RIGHT_BITS = 9,
};

typedef VECTOR(struct line_handover) handover_list;

struct first_write {
    uint32_t thread, segment;
    uint16_t access, offset;
};

/* What a core has written to a line that others have lost, and has yet to tell them. */
struct watch {
    uint64_t bytes; /* A bit for each 64th of the line */
    struct first_write first;
};

/* A line that a core has lost, and what has been written to it since. */
struct loss {
    uint64_t line, bytes;
    struct first_write latest;
    bool was_in_first_level;
};

struct core {
    struct first_level *first_level;
    struct loss *losses; /* Direct-mapped, with more room than its caches have */
    /* Lines that it may write without telling the others. No program has line 0. */
    uint64_t rights[1 << RIGHT_BITS];
    struct watch watches[1 << RIGHT_BITS]; /* For the rights that are marked as watched */
};

struct cores {
    const struct machine *machine;
    struct core_layout layout;
    unsigned line_shift, loss_bits;
    bool use_avx2;
    struct write_list writes;
    uint32_t first_level_losses; /* Coherence misses there, since the caller zeroed this */
    struct directory directory;
    VECTOR(struct core *) all;
    VECTOR(struct loss *) loss_slabs;
};

/* Takes `first` for core 0. It must not move afterwards. */
void cores_init(struct cores *cores, const struct machine *machine, struct core_layout layout,
                struct first_level *first);
void cores_deinit(struct cores *cores);

/* Empties every cache. The directory may then name too many sharers, as it always may. */
void cores_empty(struct cores *cores);

struct slice {
    uint32_t thread, core;
    const uint64_t *words;
    size_t from, to;
};

/* As first_level_run. Also appends the misses' handovers. */
struct miss *cores_run(struct cores *cores, const struct slice *slice, struct miss *misses,
                       handover_list *handovers);
