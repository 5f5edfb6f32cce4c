#include "objgrind/binary/symbolic.h"

enum {
    WORD = 8,
    LANES = 4,
    MOST_CELLS = 512,
    /* Moves the stack pointer clear of the frame so far, where the true distance is unknown. */
    STACK_GAP = 1 << 24
};

static const struct value number = {SYMBOL_NUMBER};

void machine_init(struct machine *machine)
{
    *machine = (struct machine){.next_symbol = SYMBOL_FIRST_FREE};
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++)
        machine->registers[i].symbol = SYMBOL_ENTRY + i;
}

struct machine machine_copy(const struct machine *machine)
{
    struct machine copy = *machine;
    memset(&copy.cells, 0, sizeof(copy.cells));
    vector_append(&copy.cells, machine->cells.items, machine->cells.count);
    return copy;
}

void machine_deinit(struct machine *machine)
{
    vector_free(&machine->cells);
}

static struct value machine_new_symbol(struct machine *machine)
{
    return (struct value){.symbol = machine->next_symbol++};
}

bool machine_has_in_register(const struct machine *machine, uint32_t symbol)
{
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++) {
        if (machine->registers[i].symbol == symbol)
            return true;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(machine->vectors) * LANES; i++) {
        if (machine->vectors[i / LANES][i % LANES].symbol == symbol)
            return true;
    }
    return false;
}

static struct cell *cell_at(const struct machine *machine, struct value address)
{
    vector_for_each (cell, &machine->cells)
        if (cell->address.offset == address.offset && cell->address.symbol == address.symbol)
            return cell;
    return NULL;
}

struct value machine_peek(const struct machine *machine, struct value address)
{
    const struct cell *cell = cell_at(machine, address);
    return cell ? cell->content : number;
}

static bool is_small_constant(struct value value)
{
    return value.symbol == SYMBOL_ABSOLUTE && value.offset < 4096;
}

/* Constants are not kept: a pointer that starts as NULL is often set by code out of sight. */
static void add_cell(struct machine *machine, struct value address, struct value content)
{
    if (address.symbol != SYMBOL_NUMBER && content.symbol != SYMBOL_NUMBER &&
        !is_small_constant(content) &&
        (machine->cells.count < MOST_CELLS || content.symbol == SYMBOL_BLOCK))
        vector_push(&machine->cells, {address, content});
}

struct value machine_load(struct machine *machine, struct value address)
{
    struct value content = machine_peek(machine, address);
    if (content.symbol == SYMBOL_NUMBER)
        add_cell(machine, address, content = machine_new_symbol(machine));
    return content;
}

void machine_store(struct machine *machine, struct value address, struct value content)
{
    struct cell *cell = cell_at(machine, address);
    machine->moved_symbols |=
        symbol_bit(content.symbol) | (cell ? symbol_bit(cell->content.symbol) : 0);
    if (cell)
        *cell = machine->cells.items[--machine->cells.count];
    add_cell(machine, address, content);
}

/* Of two terms, the one with the higher rank is taken for the pointer. */
static int pointer_rank(struct value value)
{
    if (value.symbol == SYMBOL_BLOCK || value.symbol == SYMBOL_STACK)
        return 3;
    return is_small_constant(value) ? 0 : value.symbol == SYMBOL_NUMBER ? 1 : 2;
}

static struct value sum(struct value a, struct value b)
{
    if (b.symbol == SYMBOL_ABSOLUTE && a.symbol != SYMBOL_NUMBER && !b.is_indexed)
        return value_plus(a, b.offset);
    if (is_small_constant(a))
        return value_plus(b, a.offset);
    struct value pointer = pointer_rank(b) > pointer_rank(a) ? b : a;
    pointer.is_indexed = true;
    return pointer;
}

/* One instruction as it runs. */
struct execution {
    struct machine *machine;
    const struct operand *operands;
    unsigned count; /* Of the visible operands */
};

static bool is_memory(const struct operand *operand)
{
    return operand->kind >= OPERAND_MEMORY;
}

static struct value address_of(const struct execution *run, const struct operand *operand)
{
    if (operand->kind == OPERAND_THREAD_LOCAL)
        return number;
    const struct value *registers = run->machine->registers;
    struct value address = {.symbol = SYMBOL_ABSOLUTE};
    if (operand->number < GENERAL_REGISTERS)
        address = registers[operand->number];
    address = value_plus(address, operand->value);
    if (operand->index == GENERAL_REGISTERS)
        return address;
    return sum(address, operand->scale > 1 ? number : registers[operand->index]);
}

static struct value read_lane(const struct execution *run, unsigned position, unsigned lane)
{
    const struct operand *operand = &run->operands[position];
    if (operand->kind == OPERAND_IMMEDIATE)
        return (struct value){SYMBOL_ABSOLUTE, .offset = operand->value};
    if (is_memory(operand) && operand->bits >= 64)
        return machine_load(run->machine, value_plus(address_of(run, operand), lane * WORD));
    if (operand->kind == OPERAND_VECTOR)
        return run->machine->vectors[operand->number][lane];
    if (operand->kind != OPERAND_GENERAL)
        return number;
    struct value held = run->machine->registers[operand->number];
    bool is_whole = operand->bits == 64 || held.symbol == SYMBOL_ABSOLUTE ||
                    held.symbol == run->machine->status;
    return is_whole ? held : number;
}

static void write_lanes(const struct execution *run, unsigned position,
                        const struct value lanes[LANES])
{
    const struct operand *operand = &run->operands[position];
    if (operand->kind == OPERAND_VECTOR) {
        memcpy(run->machine->vectors[operand->number], lanes, LANES * sizeof(*lanes));
    } else if (is_memory(operand)) {
        struct value address = address_of(run, operand);
        run->machine->fills_block |= address.symbol == SYMBOL_BLOCK && !address.is_indexed;
        for (unsigned lane = 0; lane < LANES && lane * 64 < operand->bits; lane++)
            machine_store(run->machine, value_plus(address, lane * WORD),
                          operand->bits < 64 ? number : lanes[lane]);
    } else if (operand->kind == OPERAND_GENERAL) {
        run->machine->registers[operand->number] = lanes[0];
    }
}

static void write_value(const struct execution *run, struct value value)
{
    write_lanes(run, 0, (struct value[LANES]){value});
}

/* The last two operands, less an immediate, are the sources in both the SSE and AVX forms. */
static bool move_lanes(const struct execution *run, ZydisMnemonic mnemonic)
{
    struct value lanes[LANES] = {0};
    unsigned last = run->count - 1;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU:
        for (unsigned lane = 0; lane < LANES && lane * 64 < run->operands[last].bits; lane++)
            lanes[lane] = read_lane(run, last, lane);
        break;
    case ZYDIS_MNEMONIC_MOVHPS:
    case ZYDIS_MNEMONIC_VMOVHPS:
    case ZYDIS_MNEMONIC_MOVLHPS:
    case ZYDIS_MNEMONIC_PUNPCKLQDQ:
    case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
        if (is_memory(&run->operands[0])) {
            lanes[0] = read_lane(run, last, 1);
        } else {
            lanes[0] = read_lane(run, last - 1, 0);
            lanes[1] = read_lane(run, last, 0);
        }
        break;
    case ZYDIS_MNEMONIC_PINSRQ:
    case ZYDIS_MNEMONIC_VPINSRQ:
        for (unsigned lane = 0; lane < 2; lane++)
            lanes[lane] = read_lane(run, last - 2, lane);
        lanes[run->operands[last].value & 1] = read_lane(run, last - 1, 0);
        break;
    case ZYDIS_MNEMONIC_VINSERTI128:
    case ZYDIS_MNEMONIC_VINSERTF128:
        for (unsigned lane = 0; lane < LANES; lane++)
            lanes[lane] = lane / 2 == (run->operands[last].value & 1) ? read_lane(run, 2, lane % 2)
                                                                      : read_lane(run, 1, lane);
        break;
    case ZYDIS_MNEMONIC_MOVDDUP:
    case ZYDIS_MNEMONIC_VMOVDDUP:
    case ZYDIS_MNEMONIC_VPBROADCASTQ:
        lanes[0] = lanes[1] = read_lane(run, last, 0);
        break;
    default:
        return false;
    }
    write_lanes(run, 0, lanes);
    return true;
}

/* Subtracting a number, or masking to align, leaves a pointer within its object. */
static struct value moved_down(struct value pointer, struct value amount, bool subtracts)
{
    bool is_constant = amount.symbol == SYMBOL_ABSOLUTE && !amount.is_indexed;
    if (subtracts && is_constant)
        return value_plus(pointer, (int64_t) - (uint64_t)amount.offset);
    if (pointer.symbol == SYMBOL_STACK && amount.symbol != SYMBOL_STACK)
        return value_plus(pointer, -STACK_GAP);
    if (pointer.symbol != SYMBOL_BLOCK || amount.symbol == SYMBOL_BLOCK ||
        (is_constant && amount.offset >= 0))
        return number;
    pointer.is_indexed = true;
    return pointer;
}

static void compare_with_zero(struct machine *machine, struct value value)
{
    if (value.symbol == SYMBOL_BLOCK)
        machine->zero_flag = ZERO_FLAG_CLEAR;
    else if (machine->status && value.symbol == machine->status)
        machine->zero_flag = ZERO_FLAG_SET;
}

static void push(struct machine *machine, struct value value)
{
    machine->registers[RSP] = value_plus(machine->registers[RSP], -WORD);
    machine_store(machine, machine->registers[RSP], value);
}

static struct value pop(struct machine *machine)
{
    struct value value = machine_peek(machine, machine->registers[RSP]);
    machine->registers[RSP] = value_plus(machine->registers[RSP], WORD);
    return value;
}

static bool move_words(const struct execution *run, ZydisMnemonic mnemonic)
{
    struct machine *machine = run->machine;
    const struct operand *operands = run->operands;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
        write_value(run, read_lane(run, 1, 0));
        return true;
    case ZYDIS_MNEMONIC_LEA:
        write_value(run, operands[0].bits == 64 ? address_of(run, &operands[1]) : number);
        return true;
    case ZYDIS_MNEMONIC_ADD:
        write_value(run, sum(read_lane(run, 0, 0), read_lane(run, 1, 0)));
        return true;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
        write_value(run, moved_down(read_lane(run, 0, 0), read_lane(run, 1, 0),
                                    mnemonic == ZYDIS_MNEMONIC_SUB));
        return true;
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_CMP:
        if (mnemonic == ZYDIS_MNEMONIC_CMP
                ? operands[1].kind == OPERAND_IMMEDIATE && !operands[1].value
                : operands[1].kind == OPERAND_GENERAL)
            compare_with_zero(machine, read_lane(run, 0, 0));
        return true;
    case ZYDIS_MNEMONIC_PUSH:
        push(machine, read_lane(run, 0, 0));
        return true;
    case ZYDIS_MNEMONIC_POP:
        write_value(run, pop(machine));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        machine->registers[RSP] = machine->registers[RBP];
        machine->registers[RBP] = pop(machine);
        return true;
    default:
        return false;
    }
}

static bool returns_first_argument(const char *symbol)
{
    static const char *const names[] = {"memset",  "memcpy", "memmove",      "strcpy",
                                        "strncpy", "strcat", "__memset_chk", "__memcpy_chk"};
    for (size_t i = 0; symbol && i < ARRAY_SIZE(names); i++)
        if (strcmp(symbol, names[i]) == 0)
            return true;
    return false;
}

/* Other registers stay: code reads them after a call only if it knows the callee spares them. */
void machine_call(struct machine *machine, struct binary *binary, uint64_t target)
{
    machine->registers[RAX] = target && returns_first_argument(target_symbol(binary, target))
                                  ? machine->registers[RDI]
                                  : machine_new_symbol(machine);
    machine->registers[RDX] = machine_new_symbol(machine);
    machine->zero_flag = ZERO_FLAG_UNKNOWN;
}

ZydisMnemonic machine_step(struct machine *machine, struct binary *binary,
                           struct function_code *code, const struct flow_instruction *step)
{
    if (step->kind == FLOW_CALL)
        machine_call(machine, binary, step->target);
    if (step->kind != FLOW_NEXT && step->kind != FLOW_BRANCH)
        return ZYDIS_MNEMONIC_INVALID;
    const struct operation **known = &code->operations[step - code->graph.instructions.items];
    const struct operation *operation = *known =
        *known ?: operation_decode(&code->arena, binary, step->address);
    struct execution run = {machine, operation->operands, operation->visible};
    if (operation->sets_zero_flag)
        machine->zero_flag = ZERO_FLAG_UNKNOWN;
    if (operation->is_conditional_move) {
        if (read_lane(&run, 1, 0).symbol == SYMBOL_BLOCK)
            write_value(&run, read_lane(&run, 1, 0));
    } else if (!move_words(&run, operation->mnemonic) && !move_lanes(&run, operation->mnemonic)) {
        for (unsigned i = 0; i < operation->count; i++)
            if (operation->operands[i].is_written)
                write_lanes(&run, i, (struct value[LANES]){0});
    }
    return operation->mnemonic;
}
