#include "objgrind/tool/allocator_symbols.h"

#include "objgrind/tool/name_list.h"

/* A name that no standard reserves has its prefix, since a program's own may take other arguments.
 */
static const struct {
    enum allocator_form form;
    const HChar *names; /* Each between spaces */
} known_functions[] = {
    {FORM_MALLOC, " malloc valloc pvalloc mallocx"
                  " mi_zalloc mi_malloc_aligned mi_malloc_small"
                  " _Znwm _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t"
                  " _ZnwmSt11align_val_tRKSt9nothrow_t"
                  " _Znam _ZnamRKSt9nothrow_t _ZnamSt11align_val_t"
                  " _ZnamSt11align_val_tRKSt9nothrow_t "},
    {FORM_CALLOC, " calloc "},
    {FORM_MEMALIGN, " memalign aligned_alloc "},
    {FORM_POSIX_MEMALIGN, " posix_memalign "},
    {FORM_REALLOC, " realloc rallocx mi_realloc_aligned "},
    {FORM_REALLOCARRAY, " reallocarray "},
    {FORM_FREE, " free tc_cfree mi_cfree free_sized free_aligned_sized dallocx sdallocx"
                " _ZdlPv _ZdlPvm _ZdlPvRKSt9nothrow_t _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t"
                " _ZdaPv _ZdaPvm _ZdaPvRKSt9nothrow_t _ZdaPvSt11align_val_t"
                " _ZdaPvmSt11align_val_t "},
};

/*
 * jemalloc, tcmalloc and mimalloc also go by prefixes. A program may use those for functions of its
 * own, so they count only in a file with a symbol that begins as one of the allocator's others do.
 */
static const struct family {
    const HChar *prefix, *landmarks[3];
} families[] = {
    {"je_", {"je_mallctl", "je_arena_", "je_mallocx"}},
    {"_rjem_", {"_rjem_"}},
    {"tc_", {"_ZN8tcmalloc", "tc_newarray"}},
    {"mi_", {"mi_heap_", "_mi_heap_", "_mi_malloc_generic"}},
};

struct entry {
    struct entry *next; /* The first two members are VgHashNode's */
    Addr address;
    enum allocator_form form;
};

/* `scanned` has an entry for the text of each file whose symbols have been read. */
static VgHashTable *entries, *scanned;
static Bool is_fresh;

struct symbol {
    Addr address;
    const HChar *name, **aliases;
    Bool is_text, is_ifunc;
};

static struct symbol symbol_of(const DebugInfo *file, Int index)
{
    struct symbol symbol;
    VG_(DebugInfo_syms_getidx)
    (file, index, &symbol.address, NULL, &symbol.name, &symbol.aliases, &symbol.is_text,
     &symbol.is_ifunc, NULL);
    return symbol;
}

static Bool has_prefix(const HChar *name, const HChar *prefix)
{
    return prefix && VG_STREQN(VG_(strlen)(prefix), name, prefix);
}

static Bool holds_family(const DebugInfo *file, const struct family *family)
{
    for (Int i = 0; i < VG_(DebugInfo_syms_howmany)(file); i++) {
        const HChar *name = symbol_of(file, i).name;
        for (SizeT j = 0; j < ARRAY_SIZE(family->landmarks); j++) {
            if (has_prefix(name, family->landmarks[j]))
                return True;
        }
    }
    return False;
}

static enum allocator_form form_named(const DebugInfo *file, const HChar *symbol)
{
    /* This rules out nearly every symbol of a large program at once. */
    if (!VG_(strstr)(symbol, "alloc") && !VG_(strstr)(symbol, "free") &&
        !VG_(strstr)(symbol, "memalign") && !VG_STREQN(3, symbol, "_Zn") &&
        !VG_STREQN(3, symbol, "_Zd"))
        return FORM_NONE;
    const struct family *family = NULL;
    for (SizeT i = 0; i < ARRAY_SIZE(families); i++)
        family = has_prefix(symbol, families[i].prefix) ? &families[i] : family;
    for (SizeT i = 0; i < ARRAY_SIZE(known_functions); i++) {
        const HChar *names = known_functions[i].names;
        if (name_list_has(names, symbol) ||
            (family && name_list_has(names, symbol + VG_(strlen)(family->prefix))))
            return !family || holds_family(file, family) ? known_functions[i].form : FORM_NONE;
    }
    return FORM_NONE;
}

static void add_entry(VgHashTable *table, Addr address, enum allocator_form form)
{
    struct entry *entry = VG_(malloc)("objgrind.allocator", sizeof(*entry));
    *entry = (struct entry){.address = address, .form = form};
    VG_(HT_add_node)(table, entry);
}

static void scan_file(const DebugInfo *file)
{
    for (Int i = 0; i < VG_(DebugInfo_syms_howmany)(file); i++) {
        struct symbol symbol = symbol_of(file, i);
        if (!symbol.is_text || symbol.is_ifunc)
            continue;
        enum allocator_form form = form_named(file, symbol.name);
        for (const HChar **alias = symbol.aliases; form == FORM_NONE && alias && *alias; alias++)
            form = form_named(file, *alias);
        if (form != FORM_NONE)
            add_entry(entries, symbol.address, form);
    }
}

static void scan_new_files(void)
{
    if (!entries) {
        entries = VG_(HT_construct)("objgrind.allocators");
        scanned = VG_(HT_construct)("objgrind.scanned");
    }
    for (const DebugInfo *file = NULL; (file = VG_(next_DebugInfo)(file));) {
        Addr text = VG_(DebugInfo_get_text_avma)(file);
        if (VG_(DebugInfo_syms_howmany)(file) && !VG_(HT_lookup)(scanned, text)) {
            add_entry(scanned, text, FORM_NONE);
            scan_file(file);
        }
    }
    is_fresh = True;
}

enum allocator_form allocator_form_at(Addr address)
{
    if (!is_fresh)
        scan_new_files();
    const struct entry *entry = VG_(HT_lookup)(entries, address);
    return entry ? entry->form : FORM_NONE;
}

void allocator_symbols_refresh(void)
{
    is_fresh = False;
}

static Bool remove_range(VgHashTable *table, Addr start, SizeT bytes)
{
    Bool found = False;
    VG_(HT_ResetIter)(table);
    for (struct entry *entry; (entry = VG_(HT_Next)(table));) {
        if (entry->address - start < bytes) {
            VG_(HT_remove_at_Iter)(table);
            VG_(free)(entry);
            found = True;
        }
    }
    return found;
}

void allocator_symbols_forget(Addr start, SizeT bytes)
{
    if (scanned && remove_range(scanned, start, bytes))
        remove_range(entries, start, bytes);
}
