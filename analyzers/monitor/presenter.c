#include "analyzers/monitor/presenter.h"

#include <math.h>

#include "objgrind/base/quantity.h"

const char *spell_number(const struct presenter *presenter, double number, bool is_time)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct arena *arena = &presenter->document->arena;
    if (is_time && presenter->results->setup->clock == CLOCK_NANOSECONDS) {
        size_t unit = 0;
        for (; fabs(number) >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
            number /= 1000;
        return arena_format(arena, fabs(number) < 999.5 ? "%.3g %s" : "%.0f %s", number,
                            units[unit]);
    }
    if (fabs(number) >= 1e4 && fabs(number) < 0x1p63)
        return arena_format(arena, "%s%s", number < 0 ? "-" : "", format_count(fabs(number)).text);
    return arena_format(arena, "%.4g", number);
}

struct cell number_cell(const struct presenter *presenter, double number, bool is_time)
{
    if (!isfinite(number))
        return cell_none();
    if (document_is_for_people(presenter->document))
        return cell_text(spell_number(presenter, number, is_time));
    return number == floor(number) && fabs(number) < 0x1p63 ? cell_integer(number)
                                                            : cell_real(number, 3);
}

double rate_of(const struct presenter *presenter, double count, double stored_time)
{
    bool has_seconds = presenter->results->setup->clock == CLOCK_NANOSECONDS;
    return count / stored_time * (has_seconds ? 1e9 : presenter->one);
}
