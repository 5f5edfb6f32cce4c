/* Copies of the .dwo files of -gsplit-dwarf. */
#include "objgrind/base/output_file.h"
#include "objgrind/binary/debug_info.h"

Dwarf_Die split_unit(struct unit *unit)
{
    uint8_t kind;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->top.cu, NULL, &kind, NULL, &split, NULL, NULL, NULL) == 0 &&
                    kind == DW_UT_skeleton;
    return is_split ? split : (Dwarf_Die){0};
}

void list_split_copies(struct binary *binary, binary_copies *copies)
{
    if (!binary->debug_info)
        return;
    vector_for_each (unit, &binary->debug_info->units) {
        Dwarf_Die split = unit->indexed ? split_unit(unit) : (Dwarf_Die){0};
        if (!split.addr)
            continue;
        struct binary_copy copy = {.role = COPY_OF_SPLIT_UNIT,
                                   .path = entry_string(&unit->top, DW_AT_dwo_name)
                                               ?: entry_string(&unit->top, DW_AT_GNU_dwo_name)};
        copy.contents = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(split.cu)), &copy.bytes);
        if (copy.path && copy.contents)
            vector_push(copies, copy);
    }
}

static bool write_copy(const char *folder, const char *name, const struct binary_copy *copy)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *stream = fopen(path, "wxe");
    if (!stream)
        return false;
    bool whole = fwrite(copy->contents, 1, copy->bytes, stream) == copy->bytes;
    return fclose(stream) == 0 && whole;
}

/* Any other would leave the folder. libdw then looks where the unit was built. */
static bool can_be_spread(const struct binary_copy *copy)
{
    return copy->role == COPY_OF_SPLIT_UNIT && copy->path[0] != '/' && !strstr(copy->path, "..");
}

char *spread_split_copies(const binary_copies *copies, const struct binary_copy *skeletons)
{
    AUTO_FREE char *folder = NULL;
    vector_for_each (copy, copies) {
        if (!folder && can_be_spread(copy))
            error_free(make_temporary_folder(&folder));
        if (folder && can_be_spread(copy))
            write_copy(folder, copy->path, copy);
    }
    if (!folder)
        return NULL;
    if (write_copy(folder, ".skeletons", skeletons))
        return xformat("%s/.skeletons", folder);
    remove_folder(folder);
    return NULL;
}

void gather_split_copies(struct binary *binary, char *path)
{
    if (!path)
        return;
    if (binary) {
        vector_for_each (unit, &debug_info_of(binary)->units)
            split_unit(unit);
    }
    *strrchr(path, '/') = '\0';
    remove_folder(path);
    free(path);
}
