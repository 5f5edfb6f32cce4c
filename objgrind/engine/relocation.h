/* A collector that runs a first-level cache and a TLB as if one module were linked otherwise. */
#pragma once

#include "objgrind/binary/link_symbols.h"
#include "objgrind/engine/ledger.h"

enum {
    TLB_PAGE_BYTES = 4096
};

/* Addresses are those of the ELF file. */
struct link_move {
    uint64_t address, bytes, to;
};

struct link_trial {
    bool of_data;                   /* Else of instructions */
    VECTOR(struct link_move) moves; /* They do not overlap */

    uint64_t misses, tlb_misses;
    /* Of instructions: where the module's misses were, by the old addresses, in no order. */
    VECTOR(struct placed_misses {
        uint64_t address;
        uint64_t misses;
    }) places;
};

/* Call before the first chunk. The results are whole once the ledger has been freed. */
void relocation_attach(struct ledger *ledger, const struct machine *machine, uint32_t tlb_entries,
                       uint32_t module, struct link_trial *trial);
