/* Charges accesses to the instructions that made them and the objects that they touched. */
#include "objgrind/base/cpu.h"
#include "objgrind/engine/ledger_steps.h"

NEVER_INLINE static void charge_slowly(struct ledger *ledger, uint64_t address, uint64_t tag,
                                       uint64_t object)
{
    if (object == UNKNOWN_OBJECT)
        object = object_map_touch(&ledger->space.map, address);
    tally_add(&ledger->accesses, object << TAG_BITS | tag, 1);
}

ALWAYS_INLINE void charge_accesses(struct ledger *ledger, size_t first, size_t end)
{
    const struct batch *batch = ledger->batch;
    const struct object_cache objects = ledger->space.map.cache;
    struct tally_row *counts = ledger->accesses.cache;
    for (size_t i = first; i < end; i++) {
        uint64_t object = object_cache_get(objects, batch->addresses[i]);
        uint64_t key = object << TAG_BITS | batch->tags[i];
        struct tally_row *entry = tally_entry(counts, key);
        /* No key in the tally has an unknown object, so this one test finds that too. */
        if (likely(entry->key == key))
            entry->count++;
        else
            charge_slowly(ledger, batch->addresses[i], batch->tags[i], object);
    }
}

AVX2_CODE static void charge_accesses_avx2(struct ledger *ledger, size_t first, size_t end)
{
    charge_accesses(ledger, first, end);
}

static void charge_fetch_misses(struct ledger *ledger, uint32_t position)
{
    const struct batch *batch = ledger->batch;
    uint32_t *next = &ledger->progress.charged_fetch_miss;
    for (; *next < batch->fetch_miss_count && batch->fetch_origins[*next].run < position; ++*next) {
        struct fetch_origin origin = batch->fetch_origins[*next];
        uint64_t segment = batch->runs[origin.run].segment;
        tally_add(&ledger->fetch_misses,
                  segment << 16 | origin.instruction << 9 | batch->fetch_misses[*next].outcome,
                  ledger->collecting);
    }
}

void ledger_charge_until(struct ledger *ledger, uint32_t position)
{
    const struct run *from = &ledger->batch->runs[ledger->progress.charged_run];
    const struct run *until = &ledger->batch->runs[position];
    ledger->progress.charged_run = position;
    charge_fetch_misses(ledger, position);
    if (!ledger->collecting) {
        /* Every run was counted as the batch came in. */
        for (; from < until; from++)
            ledger->code.states.items[from->segment].runs--;
    } else if (ledger->use_avx2) {
        charge_accesses_avx2(ledger, from->first_access, until->first_access);
    } else {
        charge_accesses(ledger, from->first_access, until->first_access);
    }
}
