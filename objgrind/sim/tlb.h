/*
 * A TLB. Like real ones it only approximates LRU: a hand goes round each set, clears the marks of
 * the entries that were used since it last came by, and stops at the first that has none.
 */
#pragma once

#include "objgrind/base/attributes.h"
#include "objgrind/sim/geometry.h"

enum {
    TLB_HINT_BITS = 12
};

enum tlb_result {
    TLB_HIT,
    TLB_EVICTS,
    TLB_FILLS, /* An entry that was empty, so the page was never here */
};

struct tlb {
    uint32_t sets, ways, set_stride; /* Sets are padded to whole vectors */
    uint32_t *tags;                  /* Each page plus one, so that 0 is empty */
    uint16_t *marks, *hands;
    uint32_t hints[1 << TLB_HINT_BITS]; /* Where a tag with this hash was last found */
};

void tlb_init(struct tlb *tlb, struct tlb_geometry geometry);
void tlb_deinit(struct tlb *tlb);

static inline uint32_t tlb_tag(uint64_t address, unsigned page_shift)
{
    return (uint32_t)(address >> page_shift) + 1;
}

static inline uint32_t *tlb_hint(struct tlb *tlb, uint32_t tag)
{
    return &tlb->hints[tag * 0x9e3779b1U >> (32 - TLB_HINT_BITS)];
}

enum tlb_result tlb_search(struct tlb *tlb, uint32_t tag);

static inline enum tlb_result tlb_look_up(struct tlb *tlb, uint32_t tag)
{
    uint32_t slot = *tlb_hint(tlb, tag);
    if (unlikely(tlb->tags[slot] != tag))
        return tlb_search(tlb, tag);
    tlb->marks[slot] = true;
    return TLB_HIT;
}
