/* What it means for one segment to be followed by another, which enters a function. */
#pragma once

#include "objgrind/engine/calls.h"

enum passage_kind {
    PASSAGE_CALL,
    PASSAGE_JUMP,
    PASSAGE_WITHIN, /* A jump that stays in its function */
    PASSAGE_RETURN,
};

struct passage {
    uint64_t key;  /* Never 0 */
    uint32_t edge; /* 0 until it is needed */
    uint8_t kind;  /* enum passage_kind */
    bool to_stub;
    bool is_plain; /* Its frame never changes what is collected or where objects lie */
};

enum {
    PASSAGE_BITS = 12
};

/* Zero the cache. */
struct passages {
    const struct code *code;
    struct calls *calls;
    struct passage cache[1 << PASSAGE_BITS];
};

struct passage passage_describe(const struct code *code, uint32_t from, uint32_t to);

/* It lasts until the next is asked for. */
static inline struct passage *passage_between(struct passages *passages, uint32_t from, uint32_t to)
{
    struct passage *passage = &passages->cache[(from * 29 + to) % (1 << PASSAGE_BITS)];
    if (unlikely(passage->key != ~key_pair(from, to)))
        *passage = passage_describe(passages->code, from, to);
    return passage;
}

/* The edge of a frame that `from` has pushed, once it has come to `to`. 0 while that is a stub. */
static inline uint32_t passage_edge(struct passages *passages, uint32_t from, uint32_t to)
{
    struct passage *passage = passage_between(passages, from, to);
    if (unlikely(!passage->edge && !passage->to_stub))
        passage->edge = calls_find_edge(passages->calls, from, to);
    return passage->edge;
}
