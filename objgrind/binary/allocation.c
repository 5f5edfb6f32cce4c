/* Judges what each function around a call does with the block: keeps it, or passes it on. */
#include <inttypes.h>

#include "objgrind/binary/holders.h"

enum {
    MOST_KEPT_INSTRUCTIONS = 1 << 17 /* Fresh memory for more would cost more than decoding again */
};

/* One frame as it is read. */
struct reading {
    const struct allocation_reader *reader;
    const struct call_site *site;
    const struct handover *received;
    struct binary *binary;
    struct function_code *code;
    struct holders holders;
    bool is_placed;
    struct allocation_frame frame;
};

static const char *format(struct binary *binary, const char *pattern, ...) PRINTF_LIKE(2, 3);
static const char *format(struct binary *binary, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *text = xvformat(pattern, arguments);
    va_end(arguments);
    return string_table_intern(&binary->strings, text);
}

static bool is_forced_wrapper(const struct reading *reading, const char *function)
{
    const struct allocation_reader *reader = reading->reader;
    return function && reader->is_wrapper && reader->is_wrapper(reader->context, function);
}

static bool is_library_name(const char *name)
{
    static const char *const prefixes[] = {"std::",     "__gnu_cxx::", "operator new", "alloc::",
                                           "core::",    "hashbrown::", "__rust",       "__rdl_",
                                           "_gfortran", "strdup",      "__strdup",     "strndup"};
    name += *name == '<';
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

static void offer_element(struct reading *reading, Dwarf_Die *type)
{
    const struct binary_type *element = type->addr ? type_of(reading->binary, type) : NULL;
    reading->frame.element = fuller_element(reading->frame.element, element);
}

static bool is_rust(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    return dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL)) == DW_LANG_Rust;
}

/* A library's allocator returns the type that it makes room for. */
static void read_element(struct reading *reading, struct level *level)
{
    Dwarf_Die result, target;
    const char *name = entry_string(&level->entry, DW_AT_name);
    if (level->is_system && name && strcmp(name, "allocate") == 0 && !is_rust(&level->entry) &&
        entry_type(&level->entry, &result) && pointer_target(&result, &target))
        offer_element(reading, &target);
    if (level->rank <= HOLDER_INTERIOR)
        return;
    Dwarf_Die *container = &level->holder.container;
    if (!container->addr)
        offer_element(reading, &level->holder.target);
    else if (type_argument(container, &target))
        reading->frame.likely_element = type_of(reading->binary, &target);
}

static const char *member_name(struct binary *binary, struct expression *holder)
{
    const char *record = holder->record.addr ? dwarf_diename(&holder->record) : NULL;
    return record ? format(binary, "%s::%s", record, holder->text + holder->member_start) : NULL;
}

/* Equal for all the ways to one member through parameters, and for all uses of one variable. */
static const char *holder_key(struct binary *binary, struct expression *holder, bool is_borrowed)
{
    bool by_record = is_borrowed && holder->record.addr;
    struct binary_position declared =
        entry_position(binary, by_record ? &holder->record : &holder->variable);
    const char *name = by_record ? member_name(binary, holder) : NULL;
    return format(binary, "%s@%s:%" PRIu32, name ?: holder->text,
                  declared.file ? basename(declared.file) : "", declared.line);
}

static const char *code_key(struct reading *reading)
{
    return format(reading->binary, "%s+0x%" PRIx64, reading->site->file_name,
                  reading->site->return_address);
}

static struct block_holder describe_site(struct reading *reading, struct level *level)
{
    struct binary_position site = level->position;
    if (!site.line)
        site = entry_position(reading->binary, &level->entry);
    return (struct block_holder){
        .key = site.file ? format(reading->binary, "%s:%" PRIu32, basename(site.file), site.line)
                         : code_key(reading),
        .function = entry_function_name(reading->binary, &level->entry),
        .site = site};
}

static struct block_holder describe_holder(struct reading *reading, struct level *place,
                                           struct level *level)
{
    struct binary *binary = reading->binary;
    struct block_holder described = describe_site(reading, place);
    struct expression *holder = &level->holder;
    if (!level->rank)
        return described;
    bool is_object = is_object_parameter(&holder->variable);
    described.is_borrowed =
        dwarf_tag(&holder->variable) == DW_TAG_formal_parameter && level->rank >= HOLDER_OUT;
    described.is_out_parameter = level->rank == HOLDER_OUT;
    described.is_container = holder->container.addr;
    described.is_element = holder->is_element && !holder->record.addr;
    described.key = holder_key(binary, holder, described.is_borrowed);
    /* A plain pointer may be used for one thing after another, so each assignment counts apart. */
    if (!holder->record.addr && !described.is_container && !reading->holders.flow.frees_other) {
        described.growth_key = described.key;
        described.key = format(binary, "%s=%s", described.key, describe_site(reading, place).key);
    }
    described.member = is_object || holder->container.addr ? member_name(binary, holder) : NULL;
    described.name = is_object && described.member
                         ? described.member
                         : string_table_intern(&binary->strings, holder->text);
    return described;
}

static bool is_record(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    return type->addr && dwarf_peel_type(type, &peeled) == 0 && is_record_tag(dwarf_tag(&peeled));
}

static bool has_out_parameter(const struct handover *handover)
{
    for (unsigned i = 0; i < handover->count; i++) {
        const struct route *route = &handover->routes[i];
        if (!route->is_result && route->start != RSP && route->path.steps == 1 &&
            !route->path.offsets[0] && !route->path.is_container && !route->path.is_indexed)
            return true;
    }
    return false;
}

/* Whether an inlined function's result is the block, which only its callers' variables can show. */
static bool is_taken_outside(struct reading *reading, struct level *level)
{
    for (struct level *outer = level + 1; outer <= vector_last(&reading->holders.levels); outer++)
        if (outer->rank && !outer->holder.container.addr)
            return true;
    return reading->holders.flow.is_returned;
}

enum role {
    ROLE_WRAPPER,
    ROLE_CONSTRUCTOR, /* It returns the block, as a record that it has made */
    ROLE_KEEPER
};

static enum role role_of(struct reading *reading, struct level *level)
{
    const struct pointer_flow *flow = &reading->holders.flow;
    bool is_inlined = level != vector_last(&reading->holders.levels);
    if (level->is_system ||
        is_forced_wrapper(reading, entry_function_name(reading->binary, &level->entry)))
        return ROLE_WRAPPER;
    if (level->rank == HOLDER_OUT)
        return level->holder.target.addr ? ROLE_KEEPER : ROLE_WRAPPER;
    Dwarf_Die result, target = {0};
    bool has_result = entry_type(&level->entry, &result),
         gives_pointer = has_result && pointer_target(&result, &target);
    if (is_inlined ? !gives_pointer || (target.addr && !is_taken_outside(reading, level))
                   : !has_result || !flow->is_returned)
        return !level->rank && has_out_parameter(&flow->handover) ? ROLE_WRAPPER : ROLE_KEEPER;
    /* A wrapper may keep a record of every block. A pool allocates only now and then. */
    bool is_untyped = gives_pointer && !target.addr;
    if (level->rank == HOLDER_PLACE && (!is_untyped || (flow->is_conditional && flow->is_stored)))
        return ROLE_KEEPER;
    if (is_untyped)
        return ROLE_WRAPPER;
    if (!is_record(&target) && (is_inlined || !reading->code->is_recursive))
        return ROLE_WRAPPER;
    offer_element(reading, &target);
    return ROLE_CONSTRUCTOR;
}

static void read_levels(struct reading *reading)
{
    struct allocation_frame *frame = &reading->frame;
    struct level *keeper = NULL;
    bool is_kept = reading->received->is_kept;
    frame->is_system = true;
    vector_for_each (level, &reading->holders.levels) {
        frame->is_system &= level->is_system;
        enum role role = is_kept ? ROLE_WRAPPER : role_of(reading, level);
        if (!reading->is_placed || level->rank == HOLDER_PLACE)
            read_element(reading, level);
        if (role != ROLE_WRAPPER) {
            is_kept = true;
            keeper = level;
            reading->is_placed |= level->rank == HOLDER_PLACE;
            frame->keeper = describe_holder(reading, level, level);
            frame->keeper.is_constructor = role == ROLE_CONSTRUCTOR;
            if (role == ROLE_CONSTRUCTOR) {
                frame->keeper.key = describe_site(reading, level).key;
                frame->keeper.growth_key = NULL;
            }
        } else if (is_kept && !level->is_system && (level->rank || !keeper) &&
                   !(reading->is_placed && level->rank && level->rank < HOLDER_OUT)) {
            if (keeper && !frame->keeper.name && !frame->keeper.is_constructor)
                frame->keeper = describe_holder(reading, keeper, level);
            if (level->rank || !frame->owner.name)
                frame->owner = describe_holder(reading, level, level);
        }
    }
}

static struct block_holder describe_code(struct reading *reading, const char *function)
{
    struct binary *binary = reading->binary;
    const struct binary_function *extent = reading->code->function;
    const struct pointer_flow *flow = &reading->holders.flow;
    const struct binary_symbol *symbol = data_symbol_at(binary, flow->static_address);
    uint64_t address = reading->site->return_address;
    struct block_holder holder = {code_key(reading), .function = function,
                                  .site = binary_line_at(binary, address - 1)};
    if (symbol && symbol->bytes == sizeof(void *) && flow->static_path.steps == 1) {
        holder.name = source_name(binary, symbol->symbol);
    } else if (extent->symbol && function_covers(extent, address - 1)) {
        holder.name = format(binary, "%s+0x%" PRIx64, function, address - extent->address);
    } else {
        holder.name = holder.key;
    }
    return holder;
}

/* Without debug information, a wrapper is known by doing nothing with the pointer. */
static void read_code(struct reading *reading, const char *function)
{
    struct allocation_frame *frame = &reading->frame;
    const struct pointer_flow *flow = &reading->holders.flow;
    frame->is_system = reading->site->is_runtime_library || is_library_name(function);
    if (frame->is_system || is_forced_wrapper(reading, function))
        return;
    bool passes_on = !flow->is_stored && !reading->code->is_recursive &&
                     (flow->is_returned ? !flow->is_filled : has_out_parameter(&flow->handover));
    reading->is_placed |= flow->is_stored;
    if (reading->received->is_kept) {
        frame->owner = describe_code(reading, function);
    } else if (!passes_on) {
        frame->keeper = describe_code(reading, function);
    }
}

/* Covers what the flow cannot show: a container's method keeps the block in the container. */
static void complete_handover(struct reading *reading, const char *function)
{
    struct allocation_frame *frame = &reading->frame;
    struct handover *handover = &frame->handover;
    handover->is_kept = reading->received->is_kept || frame->keeper.key;
    if (handover->is_kept)
        return;
    if (!handover->count && is_forced_wrapper(reading, function))
        *handover = allocator_handover(false);
    if (frame->is_system && strstr(function, "::")) {
        handover->count = min(handover->count, HANDOVER_ROUTES - 1);
        handover_add(handover, (struct route){{.steps = 1, .is_container = true}, RDI, false});
    }
}

static struct function_code *code_of(struct allocation_reader *reader, struct binary *binary,
                                     const struct binary_function *function)
{
    if (function->is_fragment)
        function = fragment_owner(binary, function);
    if (reader->kept_instructions > MOST_KEPT_INSTRUCTIONS)
        allocation_reader_deinit(reader);
    uint32_t number =
        index_map_intern(&reader->code_numbers, (uintptr_t)function, reader->codes.count);
    if (number == reader->codes.count) {
        vector_push(&reader->codes, function_code_new(binary, function));
        reader->kept_instructions += reader->codes.items[number]->graph.instructions.count;
    }
    return reader->codes.items[number];
}

/*
 * A function with no result leaves whatever it likes in the registers, and one that has placed the
 * block only lends it. Where no names tell which arguments are one variable, they are followed
 * through one call only.
 */
static void drop_false_routes(struct reading *reading)
{
    struct handover *handover = &reading->frame.handover, all = *handover;
    Dwarf_Die result;
    bool is_known = reading->holders.levels.count,
         has_result =
             !is_known || entry_type(&vector_last(&reading->holders.levels)->entry, &result),
         has_pair = is_known ? has_result && is_record(&result) : reading->frame.is_system;
    *handover = (struct handover){.is_placed = reading->is_placed};
    for (const struct route *route = all.routes; route < all.routes + all.count; route++) {
        bool is_true =
            route->is_result
                ? (route->start == RAX ? has_result : has_pair) &&
                      (route->path.steps || !reading->is_placed || (is_known && is_record(&result)))
                : is_known || reading->frame.is_system || !reading->received->is_kept;
        if (is_true)
            handover_add(handover, *route);
    }
}

/* A function that announces a block of a pool, and returns a pointer, is the pool's allocator. */
static void assume_returned(struct holders *holders)
{
    Dwarf_Die result, target;
    if (holders->levels.count && !(entry_type(&vector_last(&holders->levels)->entry, &result) &&
                                   pointer_target(&result, &target)))
        return;
    holders->flow.is_returned = true;
    holders->flow.handover = allocator_handover(false);
}

struct allocation_frame read_allocation_frame(struct allocation_reader *reader,
                                              const struct call_site *site,
                                              const struct handover *received)
{
    struct reading reading = {reader, site, received, .binary = site->binary,
                              .is_placed = received->is_placed};
    const struct binary_function *function =
        binary_function_at(site->binary, site->return_address - 1);
    if (!function && site->is_runtime_library)
        return (struct allocation_frame){.is_system = true, .handover.is_kept = received->is_kept};
    if (!function) {
        const char *key = code_key(&reading);
        return (struct allocation_frame){.keeper = {key, key}, .handover.is_kept = true};
    }
    reading.code = code_of(reader, site->binary, function);
    holders_find(&reading.holders, site->binary, reading.code, site->return_address, received,
                 !site->is_runtime_library);
    if (received->is_announced)
        assume_returned(&reading.holders);
    const char *name = binary_function_name(site->binary, reading.code->function);
    reading.frame.handover = reading.holders.flow.handover;
    reading.frame.is_recursive = reading.code->is_recursive;
    if (reading.holders.levels.count)
        read_levels(&reading);
    else
        read_code(&reading, name);
    drop_false_routes(&reading);
    complete_handover(&reading, name);
    holders_deinit(&reading.holders);
    return reading.frame;
}

void allocation_reader_deinit(struct allocation_reader *reader)
{
    vector_for_each (code, &reader->codes)
        function_code_free(*code);
    vector_free(&reader->codes);
    index_map_deinit(&reader->code_numbers);
    reader->kept_instructions = 0;
}
