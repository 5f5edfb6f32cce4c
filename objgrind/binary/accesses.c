#include "objgrind/binary/accesses.h"

#include "objgrind/binary/flow.h"

struct step {
    struct address_recipe recipe;
    bool touches_memory;
    bool is_branch, is_target;
    bool is_copy;     /* A plain 64-bit move */
    uint32_t written; /* A bit for each general register */
    uint64_t end;
};

typedef VECTOR(struct step) step_list;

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
    step->recipe.scale = memory->scale;
    step->recipe.displacement = memory->disp.value + (is_relative ? step->end : 0);
}

static struct step read_step(const struct binary *binary, const struct flow_instruction *flow)
{
    struct step step = {.recipe.instruction = flow->address,
                        .is_branch = flow->kind == FLOW_BRANCH,
                        .end = flow->address + flow->bytes};
    struct instruction instruction;
    if (flow->kind != FLOW_NEXT || !decode_operands(binary, flow->address, &instruction))
        return step;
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

static void read_steps(step_list *steps, const struct binary *binary,
                       const struct binary_function *function)
{
    CLEANUP(index_map_deinit) struct index_map targets = {0};
    uint64_t end = function->address + function->bytes;
    for (uint64_t address = function->address; address < end; address = vector_last(steps)->end) {
        struct flow_instruction flow = decode_flow(binary, address, end);
        if (flow.kind == FLOW_BRANCH || flow.kind == FLOW_JUMP)
            index_map_put(&targets, flow.target, 0);
        vector_push(steps, read_step(binary, &flow));
    }
    vector_for_each (step, steps)
        step->is_target = index_map_get(&targets, step->recipe.instruction) != NO_INDEX;
}

/* In `p = p->next` nothing else in the loop sets p, so the new value is a node like the old one. */
static bool chases_pointers(struct binary *binary, const step_list *steps, const struct step *load)
{
    enum {
        REACH = 256 /* Instructions either way */
    };
    const struct binary_loop *loop = binary_loop_at(binary, load->recipe.instruction);
    if (!loop || !load->is_copy || load->recipe.index != NO_REGISTER)
        return false;
    size_t at = load - steps->items;
    for (size_t i = at - min(at, REACH); i < min(at + REACH, steps->count); i++) {
        const struct step *other = &steps->items[i];
        bool is_link = other->is_copy && other->touches_memory &&
                       other->recipe.base == load->recipe.base &&
                       other->recipe.displacement == load->recipe.displacement;
        if (!is_link && other->written >> load->recipe.base & 1 &&
            binary_loop_at(binary, other->recipe.instruction) == loop)
            return false;
    }
    return true;
}

static bool find_recipe(struct binary *binary, const step_list *steps, const struct step *step,
                        struct address_recipe *recipe)
{
    *recipe = step->recipe;
    if (!step->touches_memory)
        return false;
    if (step->written >> recipe->base & 1) {
        recipe->displacement = 0;
        return chases_pointers(binary, steps, step);
    }
    if (!(step->written >> recipe->index & 1))
        return true;
    /* A scaled index is no pointer, so the rest is the array. */
    recipe->index = NO_REGISTER;
    return recipe->scale > 1;
}

static void learn_function(struct address_recipes *recipes, struct binary *binary,
                           const struct binary_function *function)
{
    AUTO_FREE step_list steps = {0};
    read_steps(&steps, binary, function);
    for (size_t next = 1; next < steps.count; next++) {
        const struct step *step = &steps.items[next - 1];
        /* A comparison and its branch retire as one. */
        if (step->is_branch && !step->is_target && next > 1)
            step--;
        struct address_recipe recipe;
        if (!steps.items[next].is_target && find_recipe(binary, &steps, step, &recipe))
            index_map_put(&recipes->by_next_address, steps.items[next].recipe.instruction,
                          vector_push(&recipes->all, recipe));
    }
}

const struct address_recipe *address_recipe_before(struct address_recipes *recipes,
                                                   struct binary *binary, uint64_t address)
{
    const struct binary_function *function = binary_function_at(binary, address);
    uint32_t fresh = recipes->known_functions.count;
    if (function && index_map_intern(&recipes->known_functions, function->address, fresh) == fresh)
        learn_function(recipes, binary, function);
    uint32_t index = index_map_get(&recipes->by_next_address, address);
    return index == NO_INDEX ? NULL : &recipes->all.items[index];
}

void address_recipes_deinit(struct address_recipes *recipes)
{
    vector_free(&recipes->all);
    index_map_deinit(&recipes->by_next_address);
    index_map_deinit(&recipes->known_functions);
}
