/* Symbols and debug entries, named as the source has them. */
#include <ctype.h>
#include <inttypes.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "objgrind/binary/debug_info.h"

static bool is_clone_suffix(const char *text)
{
    static const char *const suffixes[] = {
        "cold",      "isra.", "constprop.", "part.",        "_omp_fn.", "_omp_cpyfn.",  "_loopfn.",
        "lto_priv.", "llvm.", "localalias", "omp_outlined", "__uniq.",  "specialized.",
    };
    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
        if (starts_with(text, suffixes[i]))
            return true;
    return isdigit((unsigned char)*text);
}

static void cut_clone_suffix(char *symbol)
{
    for (char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));)
        if (dot[-1] != '.' && is_clone_suffix(dot + 1))
            *dot = '\0';
}

static void cut_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* gfortran's "__grid_MOD_stat". */
static char *demangle_module_member(const char *symbol)
{
    const char *separator = starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    return separator ? xformat("%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                               separator + strlen("_MOD_"))
                     : NULL;
}

const char *source_name(struct binary *binary, const char *symbol)
{
    AUTO_FREE char *bare = xstrdup(symbol);
    cut_clone_suffix(bare);
    AUTO_FREE char *name = cplus_demangle(bare, DMGL_AUTO);
    if (name)
        cut_abi_tags(name);
    else
        name = demangle_module_member(bare);
    return string_table_intern(&binary->strings, name ? name : bare);
}

static bool is_outlined(const char *name)
{
    return starts_with(name, ".omp_") || starts_with(name, ".omp.");
}

bool entry_is_outlined(Dwarf_Die *entry)
{
    const char *name = entry_string(entry, DW_AT_name);
    return name &&
           (is_outlined(name) || strstr(name, "._omp_fn.") || strstr(name, ".omp_outlined"));
}

static const char *plain_entry_name(struct binary *binary, Dwarf_Die *entry)
{
    const char *name = entry_string(entry, DW_AT_linkage_name);
    if (!name || name[0] != '_')
        name = entry_string(entry, DW_AT_name);
    return name ? source_name(binary, name) : NULL;
}

struct enclosing_search {
    struct binary *binary;
    struct binary_position region;
    uint32_t line;
    const char *name;
};

static int consider_enclosing(Dwarf_Die *entry, void *argument)
{
    struct enclosing_search *search = argument;
    struct binary_position position = entry_position(search->binary, entry);
    if (position.file != search->region.file || position.line > search->region.line ||
        position.line < search->line)
        return DWARF_CB_OK;
    const char *name = plain_entry_name(search->binary, entry);
    if (name && !is_outlined(name)) {
        search->line = position.line;
        search->name = name;
    }
    return DWARF_CB_OK;
}

/* clang's OpenMP bodies do not name their function: it is the last one defined above them. */
static const char *enclosing_function_name(struct binary *binary, Dwarf_Die *body)
{
    struct enclosing_search search = {binary, entry_position(binary, body), 0, NULL};
    Dwarf_Die unit;
    dwarf_getfuncs(dwarf_diecu(body, &unit, NULL, NULL), consider_enclosing, &search, 0);
    return search.name;
}

/* gcc names an OpenMP body after a symbol, such as MAIN__, but nests it in its procedure. */
static const char *host_function_name(struct binary *binary, Dwarf_Die *body)
{
    Dwarf_Die origin = *body;
    entry_reference(body, DW_AT_abstract_origin, &origin);
    AUTO_FREE Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(&origin, &scopes);
    for (int i = 0; i < count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram && !entry_is_outlined(&scopes[i]))
            return plain_entry_name(binary, &scopes[i]);
    return plain_entry_name(binary, body);
}

const char *entry_function_name(struct binary *binary, Dwarf_Die *entry)
{
    if (entry_is_outlined(entry) && entry_is_fortran(entry))
        return host_function_name(binary, entry);
    const char *name = plain_entry_name(binary, entry);
    return name && is_outlined(name) ? enclosing_function_name(binary, entry) : name;
}

/* Without debug information: clang emits an OpenMP body just after its function. */
static const char *preceding_function_name(struct binary *binary, const struct function *body)
{
    while (body > binary->functions.items && body->public.symbol &&
           is_outlined(body->public.symbol))
        body--;
    return body->public.symbol ? source_name(binary, body->public.symbol) : NULL;
}

static const char *symbol_function_name(struct binary *binary,
                                        const struct binary_function *function)
{
    const char *name = source_name(binary, function->symbol);
    bool may_be_fortran = *name && name[strlen(name) - 1] == '_';
    if (!is_outlined(name) && !may_be_fortran)
        return name;
    Dwarf_Die entry;
    const char *better = NULL;
    if (function_entry_at(binary, function->address, &entry))
        better = entry_function_name(binary, &entry);
    else if (is_outlined(name))
        better = preceding_function_name(binary, function_state(function));
    return better ? better : name;
}

static const char *find_function_name(struct binary *binary, const struct binary_function *function)
{
    if (function->is_stub)
        return function->symbol
                   ? arena_format(&binary->arena, "%s@plt", source_name(binary, function->symbol))
                   : ".plt";
    if (function->symbol)
        return symbol_function_name(binary, function);
    return arena_format(&binary->arena, "0x%" PRIx64, function->address);
}

const char *binary_function_name(struct binary *binary, const struct binary_function *function)
{
    struct function *state = function_state(function);
    if (!state->name)
        state->name = find_function_name(binary, function);
    return state->name;
}
