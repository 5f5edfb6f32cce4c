#include "objgrind/binary/accesses.h"

#include "objgrind/binary/flow.h"

struct step {
    struct address_recipe recipe;
    bool touches_memory;
    bool is_copy;     /* A plain 64-bit move */
    uint32_t written; /* A bit for each general register */
    uint64_t end;
};

static uint8_t register_number(ZydisRegister name)
{
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ? name - ZYDIS_REGISTER_RAX
                                                                    : NO_REGISTER;
}

/* A gather's vector index counts as none, which leaves its table. */
static void read_memory_operand(struct step *step, const ZydisDecodedOperandMem *memory)
{
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN || memory->segment == ZYDIS_REGISTER_FS ||
        memory->segment == ZYDIS_REGISTER_GS)
        return;
    bool is_relative = memory->base == ZYDIS_REGISTER_RIP;
    step->touches_memory = true;
    step->recipe.base = is_relative ? BASE_IS_IMAGE : register_number(memory->base);
    step->recipe.index = register_number(memory->index);
    step->recipe.is_exact = memory->type != ZYDIS_MEMOP_TYPE_VSIB;
    step->recipe.scale = memory->scale;
    step->recipe.displacement = memory->disp.value + (is_relative ? step->end : 0);
}

static struct step read_step(const struct binary *binary, const struct swept_instruction *flow)
{
    struct step step = {.recipe.instruction = flow->address};
    struct instruction instruction;
    if (flow->kind != FLOW_NEXT || !decode_operands(binary, flow->address, &instruction))
        return step;
    step.end = flow->address + instruction.decoded.length;
    step.is_copy = instruction.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   instruction.decoded.operand_width == 64;
    for (unsigned i = 0; i < instruction.decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            step.written |= 1U << register_number(operand->reg.value);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            i < instruction.decoded.operand_count_visible)
            read_memory_operand(&step, &operand->mem);
    }
    step.written %= 1U << GENERAL_REGISTERS;
    return step;
}

static sweep sweep_function(const struct binary *binary, const struct binary_function *function)
{
    sweep all = {0};
    AUTO_FREE bool *is_target = xcalloc(function->bytes, sizeof(*is_target));
    uint64_t end = function->address + function->bytes;
    struct flow_instruction flow;
    for (uint64_t address = function->address; address < end; address += flow.bytes) {
        flow = decode_flow(binary, address, end);
        if ((flow.kind == FLOW_BRANCH || flow.kind == FLOW_JUMP) &&
            function_covers(function, flow.target))
            is_target[flow.target - function->address] = true;
        vector_push(&all, {.address = address, .kind = flow.kind});
    }
    vector_for_each (instruction, &all)
        instruction->is_target = is_target[instruction->address - function->address];
    return all;
}

/* In `p = p->next` nothing else in the loop sets p, so the new value is a node like the old one. */
static bool chases_pointers(struct binary *binary, const sweep *code, size_t at,
                            const struct step *load)
{
    enum {
        REACH = 256 /* Instructions either way */
    };
    if (!load->is_copy || load->recipe.index != NO_REGISTER)
        return false;
    const struct binary_loop *loop = binary_loop_at(binary, load->recipe.instruction);
    for (size_t i = at - min(at, REACH); loop && i < min(at + REACH, code->count); i++) {
        if (binary_loop_at(binary, code->items[i].address) != loop)
            continue;
        struct step other = read_step(binary, &code->items[i]);
        bool is_link = other.is_copy && other.touches_memory &&
                       other.recipe.base == load->recipe.base &&
                       other.recipe.displacement == load->recipe.displacement;
        if (!is_link && other.written >> load->recipe.base & 1)
            return false;
    }
    return loop;
}

static bool find_recipe(struct binary *binary, const sweep *code, uint64_t address,
                        struct address_recipe *recipe)
{
    const struct swept_instruction *next = vector_floor(code, address), *last = next - 1;
    if (next->address != address || next == code->items || next->is_target)
        return false;
    /* A comparison and its branch retire as one. */
    last -= last->kind == FLOW_BRANCH && !last->is_target && last > code->items;
    struct step step = read_step(binary, last);
    *recipe = step.recipe;
    if (!step.touches_memory)
        return false;
    if (step.written >> recipe->base & 1)
        return chases_pointers(binary, code, last - code->items, &step);
    if (!(step.written >> recipe->index & 1))
        return true;
    /* A scaled index is no pointer, so the rest is the array. */
    recipe->index = NO_REGISTER;
    recipe->is_exact = false;
    return recipe->scale > 1;
}

static struct address_recipe learn_recipe(struct address_recipes *recipes, struct binary *binary,
                                          uint64_t address)
{
    struct address_recipe recipe, none = {0};
    const struct binary_function *function = binary_function_at(binary, address);
    if (!function || !binary_bytes_at(binary, function->address, function->bytes))
        return none;
    uint32_t number =
        index_map_intern(&recipes->function_numbers, function->address, recipes->functions.count);
    if (number == recipes->functions.count)
        vector_push(&recipes->functions, sweep_function(binary, function));
    return find_recipe(binary, &recipes->functions.items[number], address, &recipe) ? recipe : none;
}

const struct address_recipe *address_recipe_before(struct address_recipes *recipes,
                                                   struct binary *binary, uint64_t address)
{
    uint32_t index = index_map_intern(&recipes->by_next_address, address, recipes->all.count);
    if (index == recipes->all.count)
        vector_push(&recipes->all, learn_recipe(recipes, binary, address));
    return recipes->all.items[index].instruction ? &recipes->all.items[index] : NULL;
}

unsigned access_bytes(const struct binary *binary, uint64_t address, bool *writes)
{
    struct instruction instruction;
    if (!decode_operands(binary, address, &instruction))
        return 0;
    for (unsigned i = 0; i < instruction.decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->actions) {
            *writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
            return operand->size / 8;
        }
    }
    return 0;
}

void address_recipes_deinit(struct address_recipes *recipes)
{
    vector_for_each (function, &recipes->functions)
        vector_free(function);
    vector_free(&recipes->functions);
    vector_free(&recipes->all);
    index_map_deinit(&recipes->by_next_address);
    index_map_deinit(&recipes->function_numbers);
}
