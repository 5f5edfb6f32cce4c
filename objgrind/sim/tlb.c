#include "objgrind/sim/tlb.h"

#include <emmintrin.h>

#include "objgrind/base/memory.h"

enum {
    LANES = 4
};

void tlb_init(struct tlb *tlb, struct tlb_geometry geometry)
{
    *tlb = (struct tlb){.sets = geometry.entries / geometry.ways,
                        .ways = geometry.ways,
                        .set_stride = round_up(geometry.ways, LANES)};
    tlb->tags = xcalloc((size_t)tlb->sets * tlb->set_stride, sizeof(*tlb->tags));
    tlb->marks = xcalloc((size_t)tlb->sets * tlb->set_stride, sizeof(*tlb->marks));
    tlb->hands = xcalloc(tlb->sets, sizeof(*tlb->hands));
}

void tlb_deinit(struct tlb *tlb)
{
    free(tlb->tags);
    free(tlb->marks);
    free(tlb->hands);
}

static bool holds(const uint32_t *tags, uint32_t count, uint32_t tag)
{
    __m128i equal = _mm_setzero_si128();
#pragma GCC unroll 4
    for (uint32_t way = 0; way < count; way += LANES)
        equal |= _mm_cmpeq_epi32(*(const __m128i *)(tags + way), _mm_set1_epi32(tag));
    return _mm_movemask_epi8(equal);
}

static uint32_t advance_hand(struct tlb *tlb, uint32_t set)
{
    uint16_t *marks = tlb->marks + (size_t)set * tlb->set_stride;
    for (uint32_t way = tlb->hands[set], next;; way = next) {
        next = way + 1 < tlb->ways ? way + 1 : 0;
        if (!marks[way]) {
            tlb->hands[set] = next;
            return way;
        }
        marks[way] = false;
    }
}

enum tlb_result tlb_search(struct tlb *tlb, uint32_t tag)
{
    uint32_t set = tlb->sets & (tlb->sets - 1) ? tag % tlb->sets : tag & (tlb->sets - 1);
    uint32_t slot = set * tlb->set_stride;
    enum tlb_result result = TLB_HIT;
    if (holds(tlb->tags + slot, tlb->set_stride, tag)) {
        while (tlb->tags[slot] != tag)
            slot++;
    } else {
        slot += advance_hand(tlb, set);
        result = tlb->tags[slot] ? TLB_EVICTS : TLB_FILLS;
        tlb->tags[slot] = tag;
    }
    tlb->marks[slot] = true;
    *tlb_hint(tlb, tag) = slot;
    return result;
}
