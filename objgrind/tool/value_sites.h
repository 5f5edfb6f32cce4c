/*
 * What the recorder counts for --values=yes. The values themselves would more than double the
 * stream, so they are summed here, and the engine gets them in batches.
 */
#pragma once

#include "objgrind/stream/records.h"
#include "objgrind/tool/valgrind.h"

enum {
    BATCH_VALUES = 8,
    SITE_NUMBER_BITS = 24,
};

/* The first member of what is counted in batches. */
struct batch {
    uint32_t count, limit;
    uint64_t earlier; /* The count of all batches before */
    struct batch *next_open;
    Bool is_listed;
    void (*close)(struct batch *batch);
};

void batch_open(struct batch *batch);
void batch_close(struct batch *batch);

static inline void batch_count(struct batch *batch)
{
    if (unlikely(++batch->count >= batch->limit)) {
        if (batch->is_listed)
            batch_close(batch);
        else
            batch_open(batch);
    }
}

void batches_close_all(void);

/* Generated code cannot send in the middle of a block, so records wait here for the next. */
extern UWord outbox_count;
void outbox_add(enum record_kind kind, const void *record, SizeT bytes);
void outbox_send(void);

/* The first few distinct values of a batch: a common one is soon among them. */
struct value_table {
    struct batch batch;
    uint64_t last;
    uint32_t repeats, used;
    uint64_t values[BATCH_VALUES];
    uint32_t counts[BATCH_VALUES];
    Addr instruction;
    uint32_t argument, bytes;
};

struct value_table *value_table_new(Addr instruction, unsigned argument, unsigned bytes);

static inline void value_table_add(struct value_table *table, uint64_t value)
{
    table->repeats += value == table->last && (table->batch.count || table->batch.earlier);
    table->last = value;
    unsigned slot = 0;
    while (slot < table->used && table->values[slot] != value)
        slot++;
    if (slot < table->used) {
        table->counts[slot]++;
    } else if (slot < BATCH_VALUES) {
        table->values[slot] = value;
        table->counts[table->used++] = 1;
    }
    batch_count(&table->batch);
}

/* One load or store of an instruction. */
struct value_site {
    Addr instruction;
    uint32_t number, bytes;
    struct value_table *values; /* A load's, or NULL */
    struct waste *last_waste[WASTE_RECORD_KINDS];
};

/* Between a site and the earlier one that it met in memory. */
struct waste {
    struct batch batch;
    uint32_t earlier_site;
    struct waste_record record;
};

/* The same one each time that the code is translated. */
struct value_site *value_site_at(Addr instruction, unsigned position, unsigned bytes);
struct waste *waste_between(const struct value_site *site, uint32_t earlier_site,
                            enum waste_record_kind kind);

static inline void value_site_waste(struct value_site *site, enum waste_record_kind kind,
                                    uint32_t earlier_site, Addr address, unsigned bytes)
{
    struct waste *waste = site->last_waste[kind];
    if (unlikely(!waste || waste->earlier_site != earlier_site))
        waste = site->last_waste[kind] = waste_between(site, earlier_site, kind);
    waste->record.address = address;
    waste->record.bytes += bytes;
    batch_count(&waste->batch);
}

void value_sites_init(void);
