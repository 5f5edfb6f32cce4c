/* The tables of functions and data symbols: sorted, with one alias for each address. */
#include "objgrind/binary/internal.h"

struct candidate {
    uint64_t address, bytes;
    uint64_t limit; /* The end of its section */
    const char *symbol;
    int rank;
};

typedef VECTOR(struct candidate) candidate_vector;

struct candidates {
    candidate_vector code, data, tls;
};

/* Prefers malloc to __libc_malloc, free to cfree, and any exported name to a local one. */
static int alias_rank(const char *symbol, const GElf_Sym *entry)
{
    int underscores = starts_with(symbol, "_Z") ? 0 : (int)min(strspn(symbol, "_"), 3);
    bool is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
    return (entry->st_size == 0) << 16 | underscores << 13 | is_local << 12 |
           (int)strnlen(symbol, 4095);
}

static candidate_vector *table_for(struct candidates *all, const GElf_Sym *entry,
                                   const GElf_Shdr *section)
{
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        return &all->code;
    case STT_NOTYPE: /* Assembly that omits .type */
        return section->sh_flags & SHF_EXECINSTR && GELF_ST_BIND(entry->st_info) != STB_LOCAL
                   ? &all->code
                   : NULL;
    case STT_OBJECT:
        return entry->st_size ? &all->data : NULL;
    case STT_TLS:
        return entry->st_size ? &all->tls : NULL;
    default:
        return NULL;
    }
}

static void read_table(struct binary *binary, Elf *elf, const char *name, struct candidates *all)
{
    GElf_Shdr header, home;
    Elf_Data *data = elf_getdata(elf_section_named(elf, name, &header), NULL);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE ||
            !gelf_getshdr(elf_getscn(elf, entry.st_shndx), &home) || !(home.sh_flags & SHF_ALLOC))
            continue;
        candidate_vector *table = table_for(all, &entry, &home);
        const char *symbol = table ? elf_strptr(elf, header.sh_link, entry.st_name) : NULL;
        if (!symbol || !*symbol)
            continue;
        const char *version = strchr(symbol, '@');
        if (version)
            symbol = arena_strndup(&binary->arena, symbol, version - symbol);
        vector_push(table, {entry.st_value, entry.st_size, home.sh_addr + home.sh_size, symbol,
                            alias_rank(symbol, &entry)});
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->address != b->address)
        return compare_values(a->address, b->address);
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->symbol, b->symbol);
}

/* Leaves the best alias of each address, with the largest size that any of them gives. */
static void choose_aliases(candidate_vector *table)
{
    vector_sort(table, compare_candidates);
    size_t kept = 0;
    vector_for_each (candidate, table) {
        struct candidate *last = kept ? &table->items[kept - 1] : NULL;
        if (last && last->address == candidate->address)
            last->bytes = max(last->bytes, candidate->bytes);
        else
            table->items[kept++] = *candidate;
    }
    table->count = kept;
}

static void keep_data(candidate_vector *table, symbol_vector *symbols)
{
    choose_aliases(table);
    uint64_t end = 0;
    vector_for_each (candidate, table) {
        if (candidate->address < end)
            continue;
        vector_push(symbols, {candidate->symbol, candidate->address, candidate->bytes, NULL});
        end = candidate->address + candidate->bytes;
    }
    vector_free(table);
}

static void keep_code(struct binary *binary, candidate_vector *table)
{
    choose_aliases(table);
    uint64_t end = 0;
    vector_for_each (candidate, table) {
        if (!candidate->bytes &&
            (candidate->address < end || candidate->address >= candidate->limit))
            continue;
        end = max(end, candidate->address + candidate->bytes);
        uint64_t bytes =
            candidate->bytes ? candidate->bytes : candidate->limit - candidate->address;
        vector_push(&binary->functions,
                    {.public = {candidate->address, bytes, candidate->symbol,
                                .is_fragment = strstr(candidate->symbol, ".cold")}});
    }
    vector_free(table);
}

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return a->public.address != b->public.address ? compare_leading_address(a, b)
                                                  : (int)a->rank - (int)b->rank;
}

/* Sorts the functions, and ends each where the next begins. */
static void settle_functions(struct binary *binary)
{
    vector_sort(&binary->functions, compare_functions);
    size_t kept = 0;
    vector_for_each (function, &binary->functions) {
        struct binary_function *last = kept ? &binary->functions.items[kept - 1].public : NULL;
        if (last && last->address == function->public.address)
            continue;
        if (last)
            last->bytes = min(last->bytes, function->public.address - last->address);
        binary->functions.items[kept++] = *function;
    }
    binary->functions.count = kept;
}

void read_symbols(struct binary *binary)
{
    struct candidates all = {0};
    read_table(binary, binary->file.elf, ".symtab", &all);
    if (binary->debug_file.elf)
        read_table(binary, binary->debug_file.elf, ".symtab", &all);
    if (all.code.count == 0)
        read_table(binary, binary->file.elf, ".dynsym", &all);
    keep_data(&all.data, &binary->data_symbols);
    keep_data(&all.tls, &binary->tls_symbols);
    keep_code(binary, &all.code);
    read_imports(binary);
    add_unwound_functions(binary);
    add_stubs(binary);
    settle_functions(binary);
}

const struct binary_function *binary_function_at(struct binary *binary, uint64_t address)
{
    const struct function *function = vector_floor(&binary->functions, address);
    return function && function_covers(&function->public, address) ? &function->public : NULL;
}

const struct binary_symbol *data_symbol_at(const struct binary *binary, uint64_t address)
{
    const struct binary_symbol *symbols = binary->data_symbols.items;
    size_t begun =
        partition_point(symbol, symbols, binary->data_symbols.count, symbol->address <= address);
    const struct binary_symbol *last = begun ? &symbols[begun - 1] : NULL;
    return last && address - last->address < last->bytes ? last : NULL;
}

size_t binary_data_symbols(struct binary *binary, const struct binary_symbol **symbols)
{
    *symbols = binary->data_symbols.items;
    return binary->data_symbols.count;
}

size_t binary_tls_symbols(struct binary *binary, const struct binary_symbol **symbols)
{
    *symbols = binary->tls_symbols.items;
    return binary->tls_symbols.count;
}
