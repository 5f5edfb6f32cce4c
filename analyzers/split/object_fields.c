/* Each object's own fields, where `split` sums all the objects of a type. */
#include "analyzers/report/page.h"
#include "analyzers/split/report.h"
#include "objgrind/profile/sampling.h"

/* A struct may have thousands of fields, and thousands of objects. Those never seen are left out.
 */
enum {
    FIELDS_LISTED_WHOLE = 32
};

static void add_fields(struct table *table, const struct use_index *uses, const char *name,
                       const struct struct_profile *record, const index_list *rows)
{
    const struct profile *profile = uses->profile;
    struct struct_profile own = {.bytes = record->bytes};
    vector_for_each (field, &record->fields)
        vector_push(&own.fields,
                    {.name = field->name, .offset = field->offset, .bytes = field->bytes});
    weigh_fields(&own, uses, rows);
    double total = 0;
    vector_for_each (field, &own.fields)
        total += access_cost(profile, &field->counts);
    vector_for_each (field, &own.fields) {
        if (!field->counts.accesses && own.fields.count > FIELDS_LISTED_WHOLE)
            continue;
        table_row(table, cell_text(name), cell_text(field->name),
                  cell_integer((int64_t)field->offset), cell_size(field->bytes),
                  cell_count(field->counts.accesses));
        for (unsigned level = 0; level < EVENT_LEVELS; level++)
            table_row(table, profile_has_level(profile, level)
                                 ? cell_count(field->counts.misses[level])
                                 : cell_none());
        table_row(table, cell_percent(access_cost(profile, &field->counts), total));
    }
    vector_free(&own.fields);
    vector_free(&own.loops);
}

void add_fields_of_objects(const struct profile *profile, struct document *document)
{
    bool is_sampled = profile_is_sampled(profile);
    struct table *table = document_object_table(document, is_sampled || profile->has_full_detail
                                                              ? "Fields"
                                                              : "Fields, estimated from bursts");
    const char *const headings[] = {"Field", "Offset", "Size", is_sampled ? "Samples" : "Accesses",
                                    "L1",    "L2",     "LL",   "Of its cost"};
    for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
        table_add_column(table, headings[i], NULL);
    AUTO_FREE index_list *rows = xcalloc(profile->objects.count + 1, sizeof(*rows));
    vector_for_each (row, &profile->field_uses)
        vector_push(&rows[profile->uses.items[row->use].object], row - profile->field_uses.items);
    CLEANUP(struct_list_deinit) struct struct_list list;
    struct_list_init(&list, profile);
    vector_for_each (record, &list.all) {
        vector_for_each (object, &record->objects) {
            if (record->fields.count > 1 && rows[*object].count)
                add_fields(table, &list.uses, profile->objects.items[*object].name, record,
                           &rows[*object]);
        }
    }
    for (size_t object = 0; object < profile->objects.count; object++)
        vector_free(&rows[object]);
}
