#include "analyzers/values/values.h"
#include "objgrind/base/quantity.h"

typedef VECTOR(struct profile_waste) waste_list;

static int most_bytes_first(const void *left, const void *right)
{
    const struct profile_waste *a = left, *b = right;
    return compare_values(b->bytes, a->bytes)
               ?: compare_values(key_pair(a->instruction, a->partner), key_pair(b->instruction, b->partner))
                      ?: compare_values(key_pair(a->kind, a->object), key_pair(b->kind, b->object));
}

/* Equal for the instructions of one line, such as an unrolled loop's; else of one function. */
static uint64_t line_key(uint64_t seed, const struct profile *profile, uint32_t instruction)
{
    const struct profile_instruction *at = &profile->instructions.items[instruction];
    return hash_mix(hash_mix(seed, (uintptr_t)at->source.file),
                    key_pair(at->function, at->source.line));
}

static waste_list sum_by_lines(const struct profile *profile)
{
    waste_list list = {0};
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    vector_for_each (waste, &profile->wastes) {
        uint64_t key = hash_mix(0, key_pair(waste->kind, waste->object));
        key = line_key(line_key(key, profile, waste->instruction), profile, waste->partner);
        uint32_t row = index_map_intern(&rows, key, list.count);
        if (row == list.count)
            vector_push(&list, *waste);
        else
            list.items[row].bytes += waste->bytes;
    }
    vector_sort(&list, most_bytes_first);
    return list;
}

static void add_totals(const struct profile *profile, struct document *document)
{
    uint64_t bytes[WASTE_KIND_COUNT] = {0};
    vector_for_each (waste, &profile->wastes)
        bytes[waste->kind] += waste->bytes;
    document_paragraph(
        document,
        "Dead stores %s, silent stores %s, redundant loads %s. The partner overwrote "
        "the dead store, or had stored or loaded the same value before.",
        format_size(bytes[WASTE_DEAD_STORE]).text, format_size(bytes[WASTE_SILENT_STORE]).text,
        format_size(bytes[WASTE_REDUNDANT_LOAD]).text);
}

void add_waste(const struct profile *profile, struct document *document)
{
    AUTO_FREE waste_list list = sum_by_lines(profile);
    document_heading(document, "Wasted accesses");
    add_totals(profile, document);
    struct table *table =
        document_table(document, "waste", {"Kind", "kind"}, {"Object", "object"}, {"Site", "site"},
                       {"Function", "function"}, {"Partner", "partner"}, {"Bytes", "bytes"});
    /* Redundant loads are so common that they would crowd out the rest. */
    size_t listed[WASTE_KIND_COUNT] = {0}, most_of_kind = document_limit(document, list.count, 6);
    size_t most = document_limit(document, list.count, SIZE_MAX);
    vector_for_each (waste, &list) {
        if (listed[waste->kind]++ < most_of_kind && table->row_count < most)
            table_row(table, cell_text(waste_kind_name(waste->kind)),
                      cell_text(profile->objects.items[waste->object].name),
                      cell_text(instruction_site(profile, waste->instruction).text),
                      cell_text(instruction_function(profile, waste->instruction)),
                      cell_text(instruction_site(profile, waste->partner).text),
                      cell_size(waste->bytes));
    }
}
