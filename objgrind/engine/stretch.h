/* Runs that the ledger takes in together, with no record and no change of objects between them. */
#pragma once

#include "objgrind/engine/code.h"

enum {
    /* A window begins with a run, and the next begins with its last. */
    WINDOW_WORDS = 32,
    MAX_STRETCH_WORDS = STRETCH_WORDS + WINDOW_WORDS,
    MAX_WINDOWS = STRETCH_WORDS / (WINDOW_WORDS - 1 - SEGMENT_MAX_ACCESSES) + 1,
    /* Transfers are written in whole vectors, whatever their number. */
    TRANSFER_ROOM = MAX_STRETCH_WORDS + 16,
};

/*
 * A transfer lies between two runs, where a function is entered or left. It is the weight of the
 * runs before it, plus one of these.
 */
enum transfer_kind {
    TRANSFER_CALL, /* Along a known edge */
    TRANSFER_RETURN,
    TRANSFER_JUMP,  /* To another function, along a known edge */
    TRANSFER_ENTRY, /* By a call or a jump, which has yet to be looked up */
    NO_TRANSFER,
};

static inline enum transfer_kind transfer_kind(uint64_t transfer)
{
    return (uint8_t)transfer;
}

static inline uint64_t transfer_weight(uint64_t transfer)
{
    return transfer & ~0xffULL;
}

static inline enum transfer_kind transfer_between(unsigned roles_before, unsigned roles_after)
{
    return roles_before & ROLE_RETURNS ? TRANSFER_RETURN
           : roles_after & ROLE_ENTERS ? TRANSFER_ENTRY
                                       : NO_TRANSFER;
}

/* Some accesses outside their bounds. Bit n stands for the nth word and the nth watch. */
struct strays {
    uint32_t first_word, first_watch;
    uint32_t bits;
};

struct window {
    uint32_t start;
    uint32_t path;    /* 0 if its runs are counted one by one */
    uint32_t misfits; /* A bit for each word that does not fit the path */
    uint32_t hash;
};

struct stretch {
    /*
     * The transfer after the last run is there unless a record comes first, but never the one
     * before the first. These begin on pages, since a store across two takes tens of cycles.
     */
    _Alignas(4096) uint64_t transfers[TRANSFER_ROOM];
    _Alignas(4096) uint32_t edges[TRANSFER_ROOM]; /* Of each call and jump; 0 if to a stub */
    struct strays strays[MAX_STRETCH_WORDS / 2 + 1];
    /* And one that says where they end. Fewer words than a window's may follow. */
    struct window windows[MAX_WINDOWS + 1];
    size_t transfer_count, stray_count, window_count;

    const uint64_t *words;
    size_t offset;   /* Of `words` in its chunk */
    size_t room;     /* The words up to the next record, which may be more than it has */
    uint64_t weight; /* Of all its runs */
};

/* The fetch word of the run that ends just before `next`. */
static inline const uint64_t *run_before(const uint64_t *next)
{
    return next - 1 - accesses_before(next);
}
