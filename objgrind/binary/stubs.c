/* Entries of the procedure linkage table, named after the functions that they lead to. */
#include "objgrind/base/x86.h"
#include "objgrind/binary/internal.h"

static const char *relocation_target(struct binary *binary, const GElf_Rela *relocation,
                                     Elf_Scn *symbols)
{
    GElf_Shdr header;
    GElf_Sym entry;
    const struct binary_function *resolver;
    switch (GELF_R_TYPE(relocation->r_info)) {
    case R_X86_64_IRELATIVE:
        resolver = binary_function_at(binary, relocation->r_addend);
        return resolver ? resolver->symbol : NULL;
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_GLOB_DAT:
        if (!gelf_getshdr(symbols, &header) ||
            !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info), &entry))
            return NULL;
        return elf_strptr(binary->file.elf, header.sh_link, entry.st_name);
    default:
        return NULL;
    }
}

void read_imports(struct binary *binary)
{
    Elf *elf = binary->file.elf;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            const char *symbol = relocation_target(binary, &relocation, symbols);
            if (symbol)
                vector_push(&binary->imports, {relocation.r_offset, symbol});
        }
    }
    vector_sort(&binary->imports, compare_leading_address);
}

const char *import_at(const struct binary *binary, uint64_t slot)
{
    const struct import *import = vector_floor(&binary->imports, slot);
    return import && import->slot == slot ? import->symbol : NULL;
}

/* Every linker's entry holds `jmp *slot(%rip)`, perhaps after endbr64 or a move. */
static const char *stub_target(const struct binary *binary, uint64_t address, uint64_t bytes)
{
    enum {
        JUMP_BYTES = 6
    };
    const uint8_t *code = binary_bytes_at(binary, address, bytes);
    for (uint64_t i = 0; code && i + JUMP_BYTES <= bytes; i++) {
        if (code[i] != 0xff || code[i + 1] != 0x25)
            continue;
        return import_at(binary, address + i + JUMP_BYTES + int32_at(code + i + 2));
    }
    return NULL;
}

/* sh_entsize is often 0. Short entries are a bare jump and a two-byte nop. */
static uint64_t entry_bytes(const uint8_t *code)
{
    return code[0] == 0xff && code[1] == 0x25 && code[6] == 0x66 && code[7] == 0x90 ? 8 : 16;
}

void add_stubs(struct binary *binary)
{
    vector_for_each (section, &binary->sections) {
        const uint8_t *code = binary_bytes_at(binary, section->address, section->bytes);
        if (!code || section->bytes < 8 ||
            !(starts_with(section->name, ".plt") || starts_with(section->name, ".iplt")))
            continue;
        uint64_t bytes = entry_bytes(code);
        for (uint64_t offset = 0; offset + bytes <= section->bytes; offset += bytes) {
            uint64_t address = section->address + offset;
            vector_push(
                &binary->functions,
                {.public = {address, bytes, stub_target(binary, address, bytes), .is_stub = true},
                 .rank = FROM_STUB});
        }
    }
}
