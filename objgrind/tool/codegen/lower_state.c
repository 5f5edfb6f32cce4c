#include "objgrind/tool/codegen/lower.h"

enum {
    VECTOR_AREA_BYTES = 17 * VECTOR_BYTES
};

/* What each word or lane of the guest state holds, where the block has got or put it. */
static struct node *contents[STATE_WORDS];
static Bool has_new_flags;

void state_begin_block(void)
{
    for (unsigned i = 0; i < STATE_WORDS; i++)
        contents[i] = NULL;
    has_new_flags = False;
}

void state_forget_cursor(void)
{
    contents[CURSOR_OFFSET / sizeof(ULong)] = NULL;
}

Bool state_has_new_flags(void)
{
    return has_new_flags;
}

/* The size of the word or lane that holds this byte. */
static unsigned unit_bytes(unsigned offset)
{
    return offset - STATE_VECTORS < VECTOR_AREA_BYTES ? LANE_BYTES : sizeof(ULong);
}

static struct node *get_unit(unsigned offset)
{
    struct node **known = &contents[offset / sizeof(ULong)];
    if (*known)
        return *known;
    if (offset == STATE_RIP)
        return node_unsupported();
    struct node *get = node_new(NODE_GET, unit_bytes(offset), NULL, NULL);
    get->constant = offset;
    get->is_vector = get->bytes == LANE_BYTES;
    get->in_stream = offset == CURSOR_OFFSET;
    /* Only its low byte is ever stored, so a wider load would stall. */
    return *known = offset == GUEST_OFFSET(CC_OP) ? node_zero_extend(1, get) : get;
}

/* The instruction pointer is stored only on leaving our code, and at a fault. */
static void put_unit(unsigned offset, struct node *value)
{
    struct node **known = &contents[offset / sizeof(ULong)];
    if (*known == value)
        return;
    *known = value;
    if (offset == STATE_RIP)
        return;
    unsigned bytes = offset == GUEST_OFFSET(CC_OP) ? 1 : unit_bytes(offset);
    node_new(NODE_PUT, bytes, value, NULL)->constant = offset;
    value->is_put = True;
    has_new_flags |= offset >= GUEST_OFFSET(CC_OP) && offset <= GUEST_OFFSET(CC_NDEP);
}

static Bool is_supported(unsigned offset, unsigned bytes, IRType type)
{
    if (unit_bytes(offset) == LANE_BYTES)
        return bytes >= 4 && offset % bytes == 0;
    return !is_vector_type(type) && bytes <= sizeof(ULong) && offset % bytes == 0;
}

struct value state_get(unsigned offset, IRType type)
{
    unsigned bytes = sizeofIRType(type), within = offset % unit_bytes(offset);
    if (!is_supported(offset, bytes, type))
        return (struct value){node_unsupported(), NULL};
    struct node *unit = get_unit(offset - within);
    if (bytes >= unit_bytes(offset))
        return (struct value){unit, bytes == VECTOR_BYTES ? get_unit(offset + LANE_BYTES) : NULL};
    if (unit->is_vector)
        return (struct value){vector_part(unit, within, bytes, !is_vector_type(type)), NULL};
    return (struct value){
        within ? node_shift(SHIFT_RIGHT, unit, node_constant(8ULL * within)) : unit, NULL};
}

static struct node *word_with_part(struct node *word, unsigned offset, unsigned bytes,
                                   struct node *part)
{
    ULong mask = ((1ULL << 8 * bytes) - 1) << 8 * offset;
    return node_operation(
        OR, 8, node_operation(AND, 8, word, node_constant(~mask)),
        node_shift(SHIFT_LEFT, node_zero_extend(bytes, part), node_constant(8ULL * offset)));
}

void state_put(unsigned offset, IRType type, struct value value)
{
    unsigned bytes = sizeofIRType(type), within = offset % unit_bytes(offset);
    if (!is_supported(offset, bytes, type)) {
        node_unsupported();
        return;
    }
    if (bytes < unit_bytes(offset)) {
        struct node *unit = get_unit(offset - within);
        value.low =
            (unit->is_vector ? vector_with_part : word_with_part)(unit, within, bytes, value.low);
    }
    put_unit(offset - within, value.low);
    if (bytes == VECTOR_BYTES)
        put_unit(offset + LANE_BYTES, value.high);
}
