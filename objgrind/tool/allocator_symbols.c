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

/* jemalloc, tcmalloc and mimalloc also go by these. */
static const HChar *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_"};

struct entry {
    struct entry *next; /* The first two members are VgHashNode's */
    Addr address;
    enum allocator_form form;
};

/* `scanned` has an entry for the text of each file whose symbols have been read. */
static VgHashTable *entries, *scanned;
static Bool is_fresh;

static const HChar *without_prefix(const HChar *symbol)
{
    for (SizeT i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (VG_STREQN(VG_(strlen)(prefixes[i]), symbol, prefixes[i]))
            return symbol + VG_(strlen)(prefixes[i]);
    }
    return symbol;
}

static enum allocator_form form_named(const HChar *symbol)
{
    /* This rules out nearly every symbol of a large program at once. */
    if (!VG_(strstr)(symbol, "alloc") && !VG_(strstr)(symbol, "free") &&
        !VG_(strstr)(symbol, "memalign") && !VG_STREQN(3, symbol, "_Zn") &&
        !VG_STREQN(3, symbol, "_Zd"))
        return FORM_NONE;
    const HChar *stem = without_prefix(symbol);
    for (SizeT i = 0; i < ARRAY_SIZE(known_functions); i++) {
        const HChar *names = known_functions[i].names;
        if (name_list_has(names, stem) || (stem != symbol && name_list_has(names, symbol)))
            return known_functions[i].form;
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
        Addr address;
        const HChar *name, **aliases;
        Bool is_text, is_ifunc;
        VG_(DebugInfo_syms_getidx)
        (file, i, &address, NULL, &name, &aliases, &is_text, &is_ifunc, NULL);
        if (!is_text || is_ifunc)
            continue;
        enum allocator_form form = form_named(name);
        for (; form == FORM_NONE && aliases && *aliases; aliases++)
            form = form_named(*aliases);
        if (form != FORM_NONE)
            add_entry(entries, address, form);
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
