#include "objgrind/tool/value_sites.h"

#include "objgrind/tool/sender.h"

/* A batch grows with its site's count, so that a rare site is reported closely too. */
enum {
    SMALLEST_BATCH = 16,
    LARGEST_BATCH = 4096,
    BATCH_GROWTH = 8,
};

struct waiting_record {
    enum record_kind kind;
    SizeT bytes;
    union {
        struct value_record value;
        struct waste_record waste;
    } fixed;
};

struct site_node {
    VgHashNode node;
    struct value_site site;
};

struct waste_node {
    VgHashNode node;
    struct waste waste;
};

UWord outbox_count;
static XArray *outbox, *instructions; /* The second by site number */
static VgHashTable *sites, *wastes;
static struct batch *open_batches;

void value_sites_init(void)
{
    outbox = VG_(newXA)(VG_(malloc), "objgrind.values", VG_(free), sizeof(struct waiting_record));
    instructions = VG_(newXA)(VG_(malloc), "objgrind.values", VG_(free), sizeof(Addr));
    sites = VG_(HT_construct)("objgrind.value_sites");
    wastes = VG_(HT_construct)("objgrind.wastes");
}

void outbox_add(enum record_kind kind, const void *record, SizeT bytes)
{
    struct waiting_record waiting = {.kind = kind, .bytes = bytes};
    VG_(memcpy)(&waiting.fixed, record, bytes);
    outbox_count = VG_(addToXA)(outbox, &waiting) + 1;
}

void outbox_send(void)
{
    UWord count = outbox_count;
    outbox_count = 0;
    for (UWord i = 0; i < count; i++) {
        const struct waiting_record *waiting = VG_(indexXA)(outbox, i);
        sender_record(waiting->kind, &waiting->fixed, waiting->bytes, NULL);
    }
    VG_(dropTailXA)(outbox, count);
}

/* The length varies, or a loop's period could hide all its objects but one. */
static uint32_t next_limit(const struct batch *batch)
{
    static UInt seed;
    uint32_t usual = min(max(batch->earlier / BATCH_GROWTH, SMALLEST_BATCH), LARGEST_BATCH);
    return usual - (VG_(random)(&seed) >> 16) % (usual / 2);
}

void batch_open(struct batch *batch)
{
    batch->is_listed = True;
    batch->next_open = open_batches;
    open_batches = batch;
    batch->limit = next_limit(batch);
}

void batch_close(struct batch *batch)
{
    batch->close(batch);
    batch->earlier += batch->count;
    batch->count = 0;
    batch->limit = next_limit(batch);
}

void batches_close_all(void)
{
    for (; open_batches; open_batches = open_batches->next_open) {
        if (open_batches->count)
            batch_close(open_batches);
        open_batches->is_listed = False;
        open_batches->limit = 0;
        outbox_send();
    }
    outbox_send();
}

/* The first record has the batch's totals. In a full table, a value seen once is noise. */
static void close_table(struct batch *batch)
{
    struct value_table *table = (struct value_table *)batch;
    struct value_record record = {table->instruction, table->argument, table->bytes,
                                  batch->count,       table->repeats,  .count = 0};
    for (unsigned slot = 0; slot < table->used; slot++) {
        if (table->counts[slot] == 1 && table->used == BATCH_VALUES && slot > 0)
            continue;
        record.value = table->values[slot];
        record.count = table->counts[slot];
        outbox_add(RECORD_VALUE, &record, sizeof(record));
        record.executions = record.repeats = 0;
    }
    table->used = table->repeats = 0;
}

struct value_table *value_table_new(Addr instruction, unsigned argument, unsigned bytes)
{
    struct value_table *table = VG_(calloc)("objgrind.values", 1, sizeof(*table));
    table->batch.close = close_table;
    table->instruction = instruction;
    table->argument = argument;
    table->bytes = bytes;
    return table;
}

struct value_site *value_site_at(Addr instruction, unsigned position, unsigned bytes)
{
    UWord key = (UWord)bytes << 56 ^ (UWord)position << 48 ^ instruction;
    struct site_node *found = VG_(HT_lookup)(sites, key);
    if (found)
        return &found->site;
    if (VG_(sizeXA)(instructions) == 1 << SITE_NUMBER_BITS) {
        VG_(fmsg)("objgrind: --values=yes can follow %d loads and stores\n", 1 << SITE_NUMBER_BITS);
        VG_(exit)(2);
    }
    found = VG_(calloc)("objgrind.values", 1, sizeof(*found));
    found->node.key = key;
    found->site =
        (struct value_site){instruction, VG_(addToXA)(instructions, &instruction), .bytes = bytes};
    VG_(HT_add_node)(sites, found);
    return &found->site;
}

static void close_waste(struct batch *batch)
{
    struct waste_record *record = &((struct waste *)batch)->record;
    outbox_add(RECORD_WASTE, record, sizeof(*record));
    record->bytes = 0;
}

struct waste *waste_between(const struct value_site *site, uint32_t earlier_site,
                            enum waste_record_kind kind)
{
    UWord key = ((UWord)kind << SITE_NUMBER_BITS | earlier_site) << SITE_NUMBER_BITS | site->number;
    struct waste_node *found = VG_(HT_lookup)(wastes, key);
    if (found)
        return &found->waste;
    found = VG_(calloc)("objgrind.values", 1, sizeof(*found));
    found->node.key = key;
    found->waste = (struct waste){
        .batch.close = close_waste,
        .earlier_site = earlier_site,
        .record = {kind, *(Addr *)VG_(indexXA)(instructions, earlier_site),
                   .later = site->instruction},
    };
    VG_(HT_add_node)(wastes, found);
    return &found->waste;
}
