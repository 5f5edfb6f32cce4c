#include "placement/apply/module_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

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
    if (!file->elf || !is_of_build(file->elf, build_id) || elf_cntl(file->elf, ELF_C_FDREAD) != 0)
        module_file_close(file);
    close(descriptor);
    return file->elf;
}

void module_file_close(struct module_file *file)
{
    elf_end(take(file->elf));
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
