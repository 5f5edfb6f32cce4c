#include <inttypes.h>

#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/digits.h"

static const char *list_for_people(struct arena *arena, const struct cell *list)
{
    AUTO_VECTOR(char, joined);
    for (size_t i = 0; i < list->item_count; i++) {
        const struct cell *item = &list->items[i];
        const char *text = arena_format(arena, item->type == CELL_LIST ? "%s{%s}" : "%s%s",
                                        i ? ", " : "", cell_for_people(arena, item));
        while (*text)
            vector_push(&joined, *text++);
    }
    return joined.count ? arena_strndup(arena, joined.items, joined.count) : "";
}

const char *cell_for_people(struct arena *arena, const struct cell *cell)
{
    switch (cell->type) {
    case CELL_TEXT:
        return printable(arena, cell->text);
    case CELL_FLAG:
        return cell->number ? "yes" : "no";
    case CELL_INTEGER:
        return arena_format(arena, "%" PRId64, (int64_t)cell->number);
    case CELL_COUNT:
        return arena_strdup(arena, format_count(cell->number).text);
    case CELL_SIZE:
        return arena_strdup(arena, format_size(cell->number).text);
    case CELL_ADDRESS:
        return arena_format(arena, "0x%" PRIx64, cell->number);
    case CELL_REAL:
        return arena_format(arena, "%.*f", cell->decimals, cell->real);
    case CELL_PERCENT:
        return cell->real > 0 && cell->real <= 0.005
                   ? "<1%"
                   : arena_format(arena, "%.0f%%", 100 * cell->real);
    case CELL_LIST:
        return list_for_people(arena, cell);
    default:
        return "";
    }
}

bool cell_write_exact(const struct cell *cell, FILE *stream)
{
    switch (cell->type) {
    case CELL_FLAG:
        fputs(cell->number ? "true" : "false", stream);
        return true;
    case CELL_INTEGER:
        fprintf(stream, "%" PRId64, (int64_t)cell->number);
        return true;
    case CELL_COUNT:
    case CELL_SIZE:
        put_decimal(stream, cell->number);
        return true;
    case CELL_REAL:
    case CELL_PERCENT:
        fprintf(stream, "%.15g", cell->real);
        return true;
    default:
        return false;
    }
}

void event_labels_init(struct event_labels *labels, const char *before, const char *after)
{
    for (unsigned event = 0; event < EVENT_COUNT; event++) {
        struct event_label *label = &labels->of[event];
        label->length =
            snprintf(label->text, sizeof(label->text), "%s%s%s", before, event_name(event), after);
    }
}

void cell_write_events(const struct cell *cell, const struct event_labels *labels, size_t skipped,
                       FILE *stream)
{
    char text[sizeof(*labels) + MOST_COSTS_BYTES], *end = text;
    const uint64_t *packed = cell->packed_costs;
    event_set left = *packed;
    event_set_for_each (event, cell->events) {
        /* A copy of fixed size is two moves, and the count covers what it has too much. */
        memcpy(end, &labels->of[event], sizeof(labels->of[event]));
        end = append_decimal(end + labels->of[event].length,
                             packed_costs_take(&packed, &left, event));
    }
    put_span(stream, min(text + skipped, end), end);
}
