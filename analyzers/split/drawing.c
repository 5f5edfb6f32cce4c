#include <inttypes.h>
#include <math.h>

#include "analyzers/split/report.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"

enum {
    DECLARATION_COLUMNS = 32,
    HEAT_COLUMNS = 10,
    USUAL_LINE = 64,
};

static void draw_field(FILE *stream, const struct field *field, double heat, bool has_misses)
{
    fprintf(stream, "    %-*s /* %6" PRIu64 " %5" PRIu64 " %9s %9s  %-*.*s %5u */\n",
            DECLARATION_COLUMNS, field->declaration, field->offset, field->bytes,
            format_count(field->counts.accesses).text,
            has_misses ? format_count(field->counts.misses[0]).text : "-", HEAT_COLUMNS,
            (int)lround(heat * HEAT_COLUMNS), "##########", field->group + 1);
}

static void draw_gap(FILE *stream, uint64_t end, uint64_t next, const char *what)
{
    if (next > end)
        fprintf(stream, "    /* %s of %" PRIu64 " byte%s */\n", what, next - end,
                next - end > 1 ? "s" : "");
}

static void draw_boundary(FILE *stream, uint64_t offset, uint64_t line)
{
    fprintf(stream, "    /* --- line %" PRIu64 " starts at %" PRIu64 "%s --- */\n", offset / line,
            offset / line * line, offset % line ? ", before this field" : "");
}

char *draw_layout(const struct struct_profile *record, const struct profile *profile,
                  bool has_misses)
{
    const struct profile_cache *cache = profile_data_cache(profile, 0);
    uint64_t line = cache && cache->line ? cache->line : USUAL_LINE, end = 0, last_offset = 0;
    double hottest = 1;
    vector_for_each (field, &record->fields)
        hottest = fmax(hottest, access_cost(profile, &field->counts));

    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    AUTO_FREE char *opening = xformat("%s {", record->name ?: "struct");
    fprintf(stream, "%-*s /* offset bytes %9s L1 misses  heat       group */\n",
            DECLARATION_COLUMNS + 4, opening, profile_is_sampled(profile) ? "samples" : "accesses");
    vector_for_each (field, &record->fields) {
        draw_gap(stream, end, field->offset, "hole");
        if (field->offset / line > last_offset / line)
            draw_boundary(stream, field->offset, line);
        draw_field(stream, field, access_cost(profile, &field->counts) / hottest, has_misses);
        last_offset = field->offset;
        end = field->offset + field->bytes;
    }
    draw_gap(stream, end, record->bytes, "padding");
    fprintf(stream, "}; /* %" PRIu64 " bytes */", record->bytes);
    fclose(stream);
    return text;
}
