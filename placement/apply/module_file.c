#include "placement/apply/module_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

/* In DWARF's numbering. */
enum {
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16
};

static bool is_of_build(Elf *elf, const char *build_id)
{
    const void *id;
    ssize_t bytes = dwelf_elf_gnu_build_id(elf, &id);
    char text[2 * MAX_BUILD_ID_BYTES + 1] = "";
    for (ssize_t i = 0; i < min(bytes, MAX_BUILD_ID_BYTES); i++)
        sprintf(text + 2 * i, "%02x", ((const uint8_t *)id)[i]);
    return strcmp(text, build_id) == 0;
}

bool module_file_open(struct module_file *file, const char *path, const char *build_id)
{
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (file->elf && is_of_build(file->elf, build_id) && elf_cntl(file->elf, ELF_C_FDREAD) == 0)
        file->frames = dwarf_getcfi_elf(file->elf);
    else
        module_file_close(file);
    close(descriptor);
    return file->elf;
}

void module_file_close(struct module_file *file)
{
    dwarf_cfi_end(take(file->frames));
    elf_end(take(file->elf));
}

/* Its offset from the frame's end, or 0 if it is not saved. False for any other rule. */
static bool find_saved(Dwarf_Frame *frame, int number, int32_t *offset)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return false;
    bool is_saved = count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                    operations[1].atom == DW_OP_plus_uconst;
    *offset = is_saved ? (int32_t)operations[1].number : 0;
    return is_saved || !count;
}

struct table_site module_file_site(const struct module_file *file, uint64_t return_address)
{
    struct table_site site = {FRAME_UNKNOWN, 0, 0};
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *end;
    size_t count;
    int32_t saved_return;
    if (dwarf_cfi_addrframe(file->frames, return_address - 1, &frame) != 0 ||
        dwarf_frame_cfa(frame, &end, &count) != 0 || count != 1 || end->atom != DW_OP_bregx ||
        !find_saved(frame, REGISTER_BP, &site.saved_bp) ||
        !find_saved(frame, REGISTER_RETURN, &saved_return) || saved_return != -8)
        return site;
    site.end = (int32_t)end->number2;
    site.base = end->number == REGISTER_SP   ? FRAME_FROM_SP
                : end->number == REGISTER_BP ? FRAME_FROM_BP
                                             : FRAME_UNKNOWN;
    return site;
}

static void list_operators(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, address_list *list)
{
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name) ?: "";
        /* Placement new allocates nothing. */
        if ((strncmp(name, "_Znwm", 5) != 0 && strncmp(name, "_Znam", 5) != 0) ||
            !strchr("RS", name[5]))
            continue;
        for (uint64_t offset = 1; offset <= min(symbol.st_size, PAGE_BYTES); offset++)
            vector_push(list, symbol.st_value + offset);
    }
}

address_list module_file_operator_new(const struct module_file *file)
{
    address_list list = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            list_operators(file->elf, section, &header, &list);
    }
    return list;
}
