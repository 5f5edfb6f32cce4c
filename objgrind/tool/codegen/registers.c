#include "objgrind/tool/codegen/registers.h"

#define BIT(reg) (1U << (reg))

enum {
    INTEGER_TEMPORARIES = BIT(RCX) | BIT(RDX) | BIT(RSI) | BIT(RDI),
    VECTOR_TEMPORARIES = BIT(XMM15) - BIT(XMM0 + PINNED_VECTORS),
};

/* An entry of either table counts only while the node has uses, and says that it is there. */
static struct node *holders[REGISTER_COUNT];
static struct node *residents[STATE_WORDS];
static UInt held;
static int target;

/* One thread runs at a time, and none is stopped inside a block. */
static _Alignas(LANE_BYTES) UChar spills[MAX_NODES][LANE_BYTES];
static unsigned spill_count;

void registers_begin_block(void)
{
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        holders[i] = NULL;
    for (unsigned i = 0; i < STATE_WORDS; i++)
        residents[i] = NULL;
    spill_count = 0;
}

void registers_begin_node(const struct node *node)
{
    held = 0;
    target = (int)node->target;
}

static Bool is_free(int reg)
{
    return !holders[reg] || !holders[reg]->uses;
}

static UInt temporaries_for(const struct node *value)
{
    return value->is_vector ? VECTOR_TEMPORARIES : INTEGER_TEMPORARIES;
}

static int first_free(UInt choices)
{
    for (; choices; choices &= choices - 1) {
        if (is_free(__builtin_ctz(choices)))
            return __builtin_ctz(choices);
    }
    return NO_REGISTER;
}

void assign_register(struct node *node, int reg)
{
    holders[reg] = node;
    node->registers |= BIT(reg);
    held |= BIT(reg);
}

static Bool is_only_in(const struct node *value, int reg)
{
    return value->registers == BIT(reg) && !value->has_home && !is_constant(value);
}

/* The register still has the value afterwards, until it is written. */
void claim_register(int reg)
{
    struct node *value = holders[reg];
    held |= BIT(reg);
    if (!is_free(reg) && is_only_in(value, reg)) {
        int spare = first_free(temporaries_for(value) & ~held);
        if (spare != NO_REGISTER) {
            encode_copy(spare, in_register(reg));
            holders[spare] = value;
            value->registers |= BIT(spare);
        } else {
            value->has_home = True;
            value->home = in_variable(spills[spill_count++]);
            encode_store(value->is_vector ? LANE_BYTES : 8, value->home, reg);
        }
    }
    if (value)
        value->registers &= ~BIT(reg);
    holders[reg] = NULL;
}

/* A free one, or else one whose value is elsewhere too, or else that with the oldest value. */
static int choose_register(UInt choices)
{
    int chosen = first_free(choices);
    if (chosen != NO_REGISTER)
        return chosen;
    chosen = __builtin_ctz(choices);
    for (; choices; choices &= choices - 1) {
        int reg = __builtin_ctz(choices);
        if (!is_only_in(holders[reg], reg))
            return reg;
        if (holders[reg] < holders[chosen])
            chosen = reg;
    }
    return chosen;
}

struct operand place_of(const struct node *value)
{
    if (target != NO_REGISTER && value->registers & BIT(target))
        return in_register(target);
    if (value->registers)
        return in_register(31 - __builtin_clz(value->registers));
    tl_assert(value->has_home);
    return value->home;
}

void copy_value(int reg, const struct node *value)
{
    if (is_constant(value))
        encode_constant(reg, value->constant);
    else
        encode_copy(reg, place_of(value));
}

int register_of(struct node *value)
{
    if (value->registers) {
        int reg = (int)place_of(value).reg;
        held |= BIT(reg);
        return reg;
    }
    tl_assert(temporaries_for(value) & ~held);
    int reg = choose_register(temporaries_for(value) & ~held);
    claim_register(reg);
    copy_value(reg, value);
    assign_register(value, reg);
    return reg;
}

struct operand operand_of(struct node *value)
{
    return value->registers || !value->has_home ? in_register(register_of(value)) : value->home;
}

void release_inputs(const struct node *node)
{
    for (unsigned i = 0; i < MAX_INPUTS; i++) {
        if (node->inputs[i])
            node->inputs[i]->uses--;
    }
}

int result_register(struct node *node, int preferred)
{
    UInt choices = temporaries_for(node);
    int reg = (int)node->target;
    if (reg == NO_REGISTER)
        reg = preferred != NO_REGISTER && choices & BIT(preferred) && is_free(preferred)
                  ? preferred
                  : choose_register(choices);
    claim_register(reg);
    assign_register(node, reg);
    return reg;
}

static void settle(struct node *value, unsigned offset)
{
    value->has_home = True;
    value->home = in_state(offset);
    residents[offset / sizeof(ULong)] = value;
}

void get_from_state(struct node *get)
{
    int reg = pinned_register(get->constant);
    if (reg == NO_REGISTER) {
        settle(get, get->constant);
        return;
    }
    claim_register(reg);
    assign_register(get, reg);
}

void store_value(unsigned bytes, struct operand to, struct node *value)
{
    if (is_immediate(value, bytes)) {
        encode_with_constant(bytes, OP_STORE_CONSTANT, 0, to, value->constant);
    } else if (is_constant(value) && value->uses == 1) {
        copy_value(RAX, value);
        encode_store(bytes, to, RAX);
    } else {
        encode_store(bytes, to, register_of(value));
    }
}

static void put_to_memory(unsigned bytes, unsigned offset, struct node *value)
{
    struct node **resident = &residents[offset / sizeof(ULong)];
    if (*resident && (*resident)->uses) {
        register_of(*resident);
        (*resident)->has_home = False;
    }
    *resident = NULL;
    store_value(bytes, in_state(offset), value);
    if (bytes >= sizeof(ULong) && !value->has_home && !is_constant(value))
        settle(value, offset);
}

void put_to_state(const struct node *put)
{
    struct node *value = put->inputs[0];
    int reg = pinned_register(put->constant);
    if (reg == NO_REGISTER) {
        put_to_memory(put->bytes, put->constant, value);
    } else if (holders[reg] != value) {
        claim_register(reg);
        copy_value(reg, value);
        assign_register(value, reg);
    }
    release_inputs(put);
}
