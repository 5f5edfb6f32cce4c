#include "objgrind/base/spreadsheet.h"
#include "placement/solver/workload.h"

enum {
    NAME,
    BYTES,
    LOAD_MISSES,
    STORE_MISSES,
    BORN,
    DIED,
    PIN
};

static const struct spreadsheet_column columns[] = {
    [NAME] = {"name", false},
    [BYTES] = {"bytes", false},
    [LOAD_MISSES] = {"load_misses", false},
    [STORE_MISSES] = {"store_misses", true},
    [BORN] = {"born", true},
    [DIED] = {"died", true},
    [PIN] = {"pin", true},
    {0},
};

struct sheet {
    struct workload *workload;
    const struct memories *memories;
    uint64_t misses_so_far;
};

static bool is_sum_of_rows(const struct sheet *sheet, const struct workload_object *object)
{
    return spreadsheet_names_sum(object->name) && sheet->workload->objects.count > 2 &&
           object->load_misses == sheet->misses_so_far;
}

static struct error *add_row(const struct spreadsheet_row *row, void *context)
{
    struct sheet *sheet = context;
    if (string_table_find(&sheet->workload->names, row->fields[NAME]) != NO_INDEX)
        return error_new("two objects are named '%s'", row->fields[NAME]);
    struct workload_object *object = workload_object(sheet->workload, row->fields[NAME]);
    uint64_t bytes = 0;
    TRY(spreadsheet_size(row, BYTES, &bytes));
    workload_object_grow(object, bytes, sheet->memories->page);
    TRY(spreadsheet_count(row, LOAD_MISSES, &object->load_misses));
    TRY(spreadsheet_count(row, STORE_MISSES, &object->stores));
    TRY(spreadsheet_count(row, BORN, &object->born));
    TRY(spreadsheet_count(row, DIED, &object->died));
    if (object->died < object->born)
        return error_new("'%s' died before it was born", object->name);
    if (is_sum_of_rows(sheet, object))
        return error_new("'%s' is the sum of the rows above, not an object; remove it",
                         object->name);
    sheet->misses_so_far += object->load_misses;
    if (!row->fields[PIN][0])
        return NULL;
    return error_wrap(memories_find(sheet->memories, row->fields[PIN], &object->pin), "pin");
}

struct error *workload_read_csv(struct workload *workload, const char *path,
                                const struct memories *memories)
{
    TRY(spreadsheet_read(path, columns, add_row, &(struct sheet){workload, memories, 0}));
    return workload->objects.count ? NULL : error_new("%s lists no objects", path);
}
