/* The symbols that a linker can move, with every alias, since any may have named the section. */
#include "objgrind/binary/link_symbols.h"

#include "objgrind/binary/internal.h"

static enum link_home home_of(const char *section)
{
    if (starts_with(section, ".data.rel.ro"))
        return HOME_COUNT; /* It is protected after relocation, and must stay */
    enum link_home home = 0;
    while (home < HOME_COUNT && !starts_with(section, link_home_name(home)))
        home++;
    return home;
}

static int by_address_and_name(const void *left, const void *right)
{
    const struct link_symbol *a = left, *b = right;
    return compare_values(a->address, b->address) ?: strcmp(a->name, b->name);
}

static void read_link_symbols(Elf *elf, struct arena *arena, link_symbols *symbols)
{
    GElf_Shdr header, section;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    Elf_Data *data = elf_getdata(elf_section_named(elf, ".symtab", &header), NULL);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        unsigned type = GELF_ST_TYPE(entry.st_info);
        if ((type != STT_FUNC && type != STT_OBJECT) || !entry.st_size ||
            !gelf_getshdr(elf_getscn(elf, entry.st_shndx), &section))
            continue;
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        enum link_home home = home_of(elf_strptr(elf, names, section.sh_name) ?: "");
        if (!name || !*name || home == HOME_COUNT)
            continue;
        uint64_t bits = entry.st_value | max(section.sh_addralign, 1);
        vector_push(symbols,
                    {entry.st_value, entry.st_size, bits & -bits, arena_strdup(arena, name), home});
    }
}

void binary_link_symbols(const struct binary *binary, struct arena *arena, link_symbols *symbols)
{
    read_link_symbols(binary->file.elf, arena, symbols);
    if (!symbols->count && binary->debug_file.elf)
        read_link_symbols(binary->debug_file.elf, arena, symbols);
    vector_sort(symbols, by_address_and_name);
}
