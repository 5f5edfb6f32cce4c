#include "objgrind/tool/value_shadow.h"

enum {
    CELL_BYTES = 4,
    LEAF_BYTES = 1 << 16,
    LEAF_COUNT = NEAR_ADDRESS_LIMIT / LEAF_BYTES,
    SITE_MASK = (1 << SITE_NUMBER_BITS) - 1,
    /* Above a site's number, a bit for each byte: */
    KNOWN_SHIFT = SITE_NUMBER_BITS, /* It has been loaded, or stored */
    UNREAD_SHIFT = KNOWN_SHIFT + CELL_BYTES,
};

/* The last load and the last store of four bytes. */
struct cell {
    uint8_t loaded[CELL_BYTES];
    uint32_t load, store;
};

uint8_t shadow_old_bytes[ACCESS_MAX_BYTES];
static struct cell **leaves;

void shadow_init(void)
{
    leaves = VG_(calloc)("objgrind.shadow", LEAF_COUNT, sizeof(struct cell *));
}

static inline struct cell **leaf_of(Addr address)
{
    return &leaves[address / LEAF_BYTES % LEAF_COUNT];
}

static inline struct cell *cell_of(Addr address)
{
    struct cell **leaf = leaf_of(address);
    if (unlikely(!*leaf))
        *leaf = VG_(calloc)("objgrind.shadow", LEAF_BYTES / CELL_BYTES, sizeof(**leaf));
    return *leaf + address % LEAF_BYTES / CELL_BYTES;
}

/* The bytes of an access that are in one cell. */
struct part {
    struct cell *cell;
    unsigned offset, bytes;
    uint32_t mask;
};

ALWAYS_INLINE struct part part_at(Addr address, SizeT rest, Bool is_whole)
{
    unsigned offset = is_whole ? 0 : address % CELL_BYTES;
    unsigned bytes = is_whole ? CELL_BYTES : min(rest, CELL_BYTES - offset);
    return (struct part){cell_of(address), offset, bytes, ((1U << bytes) - 1) << offset};
}

ALWAYS_INLINE uint64_t read_bytes(const void *memory, unsigned bytes)
{
    uint64_t value = 0;
    if (__builtin_constant_p(bytes)) {
        __builtin_memcpy(&value, memory, bytes);
        return value;
    }
    while (bytes--)
        value = value << 8 | ((const uint8_t *)memory)[bytes];
    return value;
}

ALWAYS_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, unsigned bytes)
{
    if (__builtin_constant_p(bytes)) {
        __builtin_memcpy(to, from, bytes);
        return;
    }
    while (bytes--)
        to[bytes] = from[bytes];
}

ALWAYS_INLINE void watch_load(struct value_site *site, Addr address, unsigned bytes, Bool is_whole)
{
    uint32_t earlier = cell_of(address)->load & SITE_MASK;
    Bool is_redundant = True;
    for (unsigned done = 0; done < bytes;) {
        struct part part = part_at(address + done, bytes - done, is_whole);
        const uint8_t *now = (const uint8_t *)address + done;
        uint8_t *before = part.cell->loaded + part.offset;
        is_redundant &= ((part.cell->load >> KNOWN_SHIFT & part.mask) == part.mask) &
                        (read_bytes(before, part.bytes) == read_bytes(now, part.bytes));
        copy_bytes(before, now, part.bytes);
        part.cell->load = (part.cell->load & ~SITE_MASK) | part.mask << KNOWN_SHIFT | site->number;
        part.cell->store &= ~(part.mask << UNREAD_SHIFT);
        done += part.bytes;
    }
    if (is_redundant)
        value_site_waste(site, REDUNDANT_LOAD_RECORD, earlier, address, bytes);
    if (bytes <= sizeof(uint64_t) && site->values)
        value_table_add(site->values, read_bytes((const void *)address, bytes));
}

ALWAYS_INLINE void watch_store(struct value_site *site, Addr address, unsigned bytes, Bool is_whole)
{
    static const uint8_t bit_counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    const struct cell *first = cell_of(address);
    uint32_t earlier = (first->store ?: first->load) & SITE_MASK;
    Bool is_silent = True;
    for (unsigned done = 0; done < bytes;) {
        struct part part = part_at(address + done, bytes - done, is_whole);
        uint32_t store = part.cell->store, dead = store >> UNREAD_SHIFT & part.mask;
        if (dead)
            value_site_waste(site, DEAD_STORE_RECORD, store & SITE_MASK, address + done,
                             bit_counts[dead]);
        is_silent &= (((store | part.cell->load) >> KNOWN_SHIFT & part.mask) == part.mask) &
                     (read_bytes(shadow_old_bytes + done, part.bytes) ==
                      read_bytes((const uint8_t *)address + done, part.bytes));
        part.cell->store = (store & ~SITE_MASK) | part.mask << KNOWN_SHIFT |
                           part.mask << UNREAD_SHIFT | site->number;
        done += part.bytes;
    }
    if (is_silent)
        value_site_waste(site, SILENT_STORE_RECORD, earlier, address, bytes);
}

static void watch_any_load(struct value_site *site, Addr address)
{
    watch_load(site, address, site->bytes, False);
}

static void watch_any_store(struct value_site *site, Addr address)
{
    watch_store(site, address, site->bytes, False);
}

/* The usual sizes, when aligned, need no masks and no loops. */
#define SIZED_WATCHER(kind, size)                                                                  \
    static void watch_##kind##_##size(struct value_site *site, Addr address)                       \
    {                                                                                              \
        if ((size) > 1 && address % CELL_BYTES)                                                    \
            watch_any_##kind(site, address);                                                       \
        else                                                                                       \
            watch_##kind(site, address, size, (size) > 1);                                         \
    }
#define SIZED_WATCHERS(size) SIZED_WATCHER(load, size) SIZED_WATCHER(store, size)
SIZED_WATCHERS(1)
SIZED_WATCHERS(4)
SIZED_WATCHERS(8)
SIZED_WATCHERS(16)
SIZED_WATCHERS(32)

access_watcher *shadow_watcher(Bool of_store, unsigned bytes)
{
    static access_watcher *const sized[ACCESS_MAX_BYTES + 1][2] = {
        [1] = {watch_load_1, watch_store_1},    [4] = {watch_load_4, watch_store_4},
        [8] = {watch_load_8, watch_store_8},    [16] = {watch_load_16, watch_store_16},
        [32] = {watch_load_32, watch_store_32},
    };
    return sized[bytes][of_store] ?: of_store ? watch_any_store : watch_any_load;
}

/* Takes the given bits of each byte out of the cells' stores and loads. */
static void clear_bits(Addr start, SizeT bytes, uint32_t store_bits, uint32_t load_bits)
{
    for (Addr end = start + bytes; start < end;) {
        if (!*leaf_of(start)) {
            start = round_up(start + 1, LEAF_BYTES);
            continue;
        }
        struct part part = part_at(start, end - start, False);
        part.cell->store &= ~(part.mask * store_bits);
        part.cell->load &= ~(part.mask * load_bits);
        if (!(part.cell->store >> KNOWN_SHIFT))
            part.cell->store = 0;
        start += part.bytes;
    }
}

void shadow_note_read(Addr start, SizeT bytes)
{
    clear_bits(start, bytes, 1U << UNREAD_SHIFT, 0);
}

void shadow_forget(Addr start, SizeT bytes)
{
    for (Addr at = round_up(start, LEAF_BYTES); at + LEAF_BYTES <= start + bytes;
         at += LEAF_BYTES) {
        if (*leaf_of(at)) {
            VG_(free)(*leaf_of(at));
            *leaf_of(at) = NULL;
        }
    }
    clear_bits(start, bytes, 1U << KNOWN_SHIFT | 1U << UNREAD_SHIFT, 1U << KNOWN_SHIFT);
}
