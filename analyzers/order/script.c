/* The script only adds sections to the linker's own, so it suits any kind of program. */
#include <inttypes.h>

#include "analyzers/order/order.h"

/* GCC puts f.cold in .text.unlikely.f, where a function that is cold as a whole would be. */
static void write_code_sections(const struct units *units, const char *name, FILE *stream)
{
    const char *suffix = strrchr(name, '.');
    if (suffix && strcmp(suffix, ".cold") == 0) {
        int length = suffix - name;
        fprintf(stream, " \".text.unlikely.%.*s\" \".text.split.%.*s\"", length, name, length,
                name);
        return;
    }
    fprintf(stream, " \".text.%s\" \".text.hot.%s\" \".text.startup.%s\" \".text.exit.%s\"", name,
            name, name, name);
    AUTO_FREE char *cold_part = xformat("%s.cold", name);
    if (!units_have_symbol(units, HOME_TEXT, cold_part))
        fprintf(stream, " \".text.unlikely.%s\"", name);
}

static void write_sections(const struct units *units, const struct link_symbol *symbol,
                           FILE *stream)
{
    if (symbol->home == HOME_TEXT)
        write_code_sections(units, symbol->name, stream);
    else
        fprintf(stream, " \"%s.%s\"", link_home_name(symbol->home), symbol->name);
    if (symbol->home == HOME_DATA)
        fprintf(stream, " \".data.rel.%s\" \".data.rel.local.%s\"", symbol->name, symbol->name);
}

static void write_symbol(const struct units *units, const struct link_symbol *symbol, FILE *stream)
{
    (void)units;
    fprintf(stream, "%s\n", symbol->name);
}

static void write_each_name(const struct units *units, uint32_t unit, FILE *stream,
                            __typeof__(write_symbol) *write)
{
    CLEANUP(string_table_deinit) struct string_table written = {0};
    grouping_for_each (index, &units->symbols_by_unit, unit) {
        const struct link_symbol *symbol = &units->symbols->items[*index];
        size_t count = written.strings.count;
        if (symbol_can_name_section(symbol->name) &&
            string_table_add(&written, symbol->name) == count)
            write(units, symbol, stream);
    }
}

/* MAX lets the script outlive a change to the source, after which a unit may have grown. */
static void write_section(const struct units *units, const struct ordered_section *section,
                          const char *home, FILE *stream)
{
    fprintf(stream, "SECTIONS {\n  %s.ordered : ALIGN(%d) {\n", home, TLB_PAGE_BYTES);
    fprintf(stream, "    HIDDEN(__ordered_%s = .);\n", home + 1);
    vector_for_each (placed, &section->units) {
        fprintf(stream, "    . = MAX(., __ordered_%s + %#" PRIx64 "); *(", home + 1,
                placed->offset);
        write_each_name(units, placed->unit, stream, write_sections);
        fputs(" )\n", stream);
    }
    fprintf(stream, "  }\n} INSERT AFTER %s;\n", home);
}

void link_order_write_script(const struct link_order *order, FILE *stream)
{
    fputs("/* From `objgrind order`. Compile with -ffunction-sections -fdata-sections, and link\n"
          "   with -Wl,-T,FILE. */\n",
          stream);
    bool is_empty = true;
    for (unsigned home = 0; home < HOME_COUNT; home++) {
        if (best_section(order, home)->units.count) {
            write_section(&order->units, best_section(order, home), link_home_name(home), stream);
            is_empty = false;
        }
    }
    /* A script with no INSERT would take the place of the linker's own. */
    if (is_empty)
        fputs("SECTIONS { .text.ordered : { *(.text.ordered) } } INSERT AFTER .text;\n", stream);
}

void link_order_write_symbols(const struct link_order *order, FILE *stream)
{
    for (unsigned home = 0; home < HOME_COUNT; home++) {
        vector_for_each (placed, &best_section(order, home)->units)
            write_each_name(&order->units, placed->unit, stream, write_symbol);
    }
}
