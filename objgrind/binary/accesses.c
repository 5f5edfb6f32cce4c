#include "objgrind/binary/accesses.h"

#include "objgrind/binary/flow.h"

struct step {
    struct address_recipe recipe;
    bool touches_memory;
    bool is_copy;     /* A plain 64-bit move */
    uint32_t written; /* A bit for each general register */
};

/* As that of lea does not. */
static bool reaches_memory(const struct operand *operand)
{
    return operand->kind >= OPERAND_MEMORY && (operand->is_read || operand->is_written);
}

/* A gather's vector index counts as none, which leaves its table. */
static struct address_recipe recipe_of(const struct operand *memory, uint64_t instruction)
{
    return (struct address_recipe){
        instruction,   memory->value, memory->is_relative ? BASE_IS_IMAGE : memory->number,
        memory->index, memory->scale, !memory->has_vector_index};
}

static struct step read_step(const struct binary *binary, const struct swept_instruction *flow)
{
    struct step step = {0};
    if (flow->kind != FLOW_NEXT)
        return step;
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct operation *operation = operation_decode(&arena, binary, flow->address);
    step.is_copy = operation->mnemonic == ZYDIS_MNEMONIC_MOV && operation->operands->bits == 64;
    for (unsigned i = 0; i < operation->count; i++) {
        const struct operand *operand = &operation->operands[i];
        if (operand->kind == OPERAND_GENERAL && operand->is_written)
            step.written |= 1U << operand->number;
        if (operand->kind == OPERAND_MEMORY && reaches_memory(operand) && i < operation->visible) {
            step.touches_memory = true;
            step.recipe = recipe_of(operand, flow->address);
        }
    }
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
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct operation *operation = operation_decode(&arena, binary, address);
    for (unsigned i = 0; i < operation->count; i++) {
        if (reaches_memory(&operation->operands[i])) {
            *writes = operation->operands[i].is_written;
            return operation->operands[i].bits / 8;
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
