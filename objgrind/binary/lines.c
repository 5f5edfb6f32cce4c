/* Places in the source: from the line table, and from the attributes of entries. */
#include "objgrind/binary/debug_info.h"

/* Removes "./" and "folder/../" in place. */
static void simplify_path(char *path)
{
    char *root = path + (*path == '/'), *out = root;
    for (const char *part = root; *part;) {
        size_t length = strcspn(part, "/");
        length += part[length] == '/';
        if (starts_with(part, "../") && out > root) {
            for (out--; out > root && out[-1] != '/';)
                out--;
        } else if (*part != '/' && !starts_with(part, "./")) {
            bool climbs = starts_with(part, "../");
            out = (char *)memmove(out, part, length) + length;
            root = climbs ? out : root;
        }
        part += length;
    }
    *out = '\0';
}

static uint32_t add_path(struct binary *binary, Dwarf_Die *unit, const char *name)
{
    const char *folder = entry_string(unit, DW_AT_comp_dir);
    bool is_whole =
        name[0] == '/' || !folder || (starts_with(name, folder) && name[strlen(folder)] == '/');
    AUTO_FREE char *path = is_whole ? xstrdup(name) : xformat("%s/%s", folder, name);
    /* Only the file system knows where ".." leads from a symbolic link. */
    AUTO_FREE char *real = path[0] == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    simplify_path(path);
    return string_table_add(&binary->strings, real ? real : path);
}

static const char *whole_path(struct binary *binary, Dwarf_Die *unit, const char *name)
{
    if (!name)
        return NULL;
    struct index_map *paths = &binary->debug_info->paths;
    uint32_t number = index_map_get(paths, (uintptr_t)name);
    if (number == NO_INDEX)
        index_map_put(paths, (uintptr_t)name, number = add_path(binary, unit, name));
    return binary->strings.strings.items[number];
}

/* dwarf_decl_file takes DWARF 5's file 0 for no file, and knows nothing of DW_AT_call_file. */
static const char *attribute_file(struct binary *binary, Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, attribute, &value), &number) != 0 ||
        !dwarf_cu_die(value.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return whole_path(binary, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

struct binary_position entry_position(struct binary *binary, Dwarf_Die *entry)
{
    return (struct binary_position){attribute_file(binary, entry, DW_AT_decl_file),
                                    entry_number(entry, DW_AT_decl_line, 0)};
}

struct binary_position entry_call_position(struct binary *binary, Dwarf_Die *entry)
{
    return (struct binary_position){attribute_file(binary, entry, DW_AT_call_file),
                                    entry_number(entry, DW_AT_call_line, 0)};
}

static struct binary_position row_position(struct binary *binary, struct unit *unit,
                                           Dwarf_Line *row)
{
    int line;
    if (dwarf_lineno(row, &line) != 0)
        return (struct binary_position){0};
    return (struct binary_position){whole_path(binary, &unit->top, dwarf_linesrc(row, NULL, NULL)),
                                    line};
}

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address;
    return dwarf_lineaddr(dwarf_onesrcline(rows, index), &address) ? UINT64_MAX : address;
}

/* The last row at or below `address`, or else the first. */
static size_t row_at(Dwarf_Lines *rows, size_t count, uint64_t address)
{
    size_t index = 0;
    for (size_t half; (half = count / 2) > 0; count -= half)
        index += row_address(rows, index + half) <= address ? half : 0;
    return index;
}

/* Callers go through code in order, so the row is usually the last one found or just after it. */
static void move_cursor(struct binary *binary, struct line_cursor *cursor, uint64_t address)
{
    enum {
        NEARBY_BYTES = 32
    };
    if (!cursor->rows || address - cursor->high >= NEARBY_BYTES || address >= cursor->limit) {
        struct debug_info *info = binary->debug_info;
        const struct address_range *range = range_at(&info->unit_ranges, address);
        size_t count;
        *cursor = (struct line_cursor){0};
        if (!range ||
            dwarf_getsrclines(&info->units.items[range->index].top, &cursor->rows, &count))
            return;
        cursor->unit = &info->units.items[range->index];
        cursor->limit = range->high;
        cursor->index = row_at(cursor->rows, count, address);
    }
    while ((cursor->high = row_address(cursor->rows, cursor->index + 1)) <= address)
        cursor->index++;
    cursor->high = min(cursor->high, cursor->limit);
    cursor->low = address;
    Dwarf_Line *row = dwarf_onesrcline(cursor->rows, cursor->index);
    bool ends = true;
    dwarf_lineendsequence(row, &ends);
    bool covers = !ends && row_address(cursor->rows, cursor->index) <= address;
    cursor->position = row_position(binary, cursor->unit, covers ? row : NULL);
}

struct binary_position binary_line_at(struct binary *binary, uint64_t address)
{
    struct line_cursor *cursor = &debug_info_of(binary)->line_cursor;
    if (address < cursor->low || address >= cursor->high)
        move_cursor(binary, cursor, address);
    return cursor->position;
}

struct binary_position binary_function_source(struct binary *binary,
                                              const struct binary_function *function)
{
    Dwarf_Die entry;
    struct binary_position position = {0};
    if (function_entry_at(binary, function->address, &entry))
        position = entry_position(binary, &entry);
    return position.file && position.line ? position : binary_line_at(binary, function->address);
}

uint32_t first_statement_line(struct binary *binary, uint64_t low, uint64_t high,
                              struct binary_position floor)
{
    struct unit *unit = unit_at(binary, low);
    Dwarf_Lines *rows;
    size_t count;
    if (!unit || dwarf_getsrclines(&unit->top, &rows, &count) != 0)
        return 0;
    uint32_t first = 0;
    for (size_t index = row_at(rows, count, low - 1) + 1; row_address(rows, index) < high;
         index++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, index);
        bool begins;
        if (dwarf_linebeginstatement(row, &begins) != 0 || !begins)
            continue;
        struct binary_position position = row_position(binary, unit, row);
        if (position.file == floor.file && position.line >= floor.line &&
            (!first || position.line < first))
            first = position.line;
    }
    return first;
}

bool is_system_file(const char *path)
{
    static const char *const prefixes[] = {"/usr/include/", "/usr/local/include/", "/usr/lib/",
                                           "/rustc/", "/rust/deps/"};
    static const char *const parts[] = {"/include/c++/", "/lib/gcc/",      "/lib/clang/",
                                        "/rustlib/",     "/libstdc++-v3/", "/sysroot/usr/include/"};
    if (!path)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (starts_with(path, prefixes[i]))
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}
