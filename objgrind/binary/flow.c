/*
 * Builds a control-flow graph from a linear sweep of the code.
 *
 * A switch's targets are read from its table. Any other indirect jump, such as an interpreter's
 * computed goto, leads to one empty dispatch block, and that to every block that nothing reaches.
 */
#include "objgrind/binary/flow.h"

/* From one instruction to another. */
struct edge {
    uint32_t from, to;
};

struct builder {
    struct binary *binary;
    struct flow_graph *graph;
    VECTOR(struct edge) jumps;   /* Sorted by origin */
    struct index_map referenced; /* Addresses that the code takes: where a table must end */
};

static void decode_part(struct builder *builder, const struct binary_function *part)
{
    struct flow_graph *graph = builder->graph;
    vector_push(&graph->parts, part);
    if (!binary_bytes_at(builder->binary, part->address, part->bytes))
        return;
    uint64_t end = part->address + part->bytes;
    for (uint64_t address = part->address; address < end;
         address += vector_last(&graph->instructions)->bytes) {
        vector_push(&graph->instructions, decode_flow(builder->binary, address, end));
        vector_last(&graph->instructions)->is_leader = address == part->address;
    }
}

static bool is_direct_jump(const struct flow_instruction *instruction)
{
    return instruction->kind == FLOW_JUMP || instruction->kind == FLOW_BRANCH;
}

static bool has_part(const struct flow_graph *graph, uint64_t address)
{
    vector_for_each (part, &graph->parts)
        if (function_covers(*part, address))
            return true;
    return false;
}

struct decoded_part {
    uint64_t address;
    size_t first, count;
};

/* Each part is in order already, and sorting its instructions would cost as much as decoding. */
static void order_parts(struct flow_graph *graph)
{
    AUTO_VECTOR(struct decoded_part, parts);
    AUTO_FREE struct flow_instruction *old = take(graph->instructions.items);
    for (size_t i = 0; i < graph->instructions.count; i++) {
        if (old[i].is_leader)
            vector_push(&parts, {old[i].address, i, 0});
        vector_last(&parts)->count++;
    }
    vector_sort(&parts, compare_leading_address);
    struct flow_instruction *out = graph->instructions.items =
        xreallocarray(NULL, graph->instructions.capacity, sizeof(*out));
    vector_for_each (part, &parts)
        out = mempcpy(out, old + part->first, part->count * sizeof(*out));
}

static void decode_parts(struct builder *builder, const struct binary_function *function)
{
    struct flow_graph *graph = builder->graph;
    decode_part(builder, function);
    for (size_t i = 0; i < graph->instructions.count; i++) {
        const struct flow_instruction *instruction = &graph->instructions.items[i];
        if (!is_direct_jump(instruction) || has_part(graph, instruction->target))
            continue;
        const struct binary_function *other =
            binary_function_at(builder->binary, instruction->target);
        if (other && other->is_fragment)
            decode_part(builder, other);
    }
    if (graph->parts.count > 1)
        order_parts(graph);
}

const struct binary_function *fragment_owner(struct binary *binary,
                                             const struct binary_function *fragment)
{
    uint64_t end = fragment->address + fragment->bytes;
    struct flow_instruction step;
    for (uint64_t address = fragment->address; address < end; address += step.bytes) {
        step = decode_flow(binary, address, end);
        const struct binary_function *other =
            is_direct_jump(&step) ? binary_function_at(binary, step.target) : NULL;
        if (other && !other->is_fragment && other->address != step.target)
            return other;
    }
    return fragment;
}

static uint32_t instruction_index(const struct flow_graph *graph, uint64_t address)
{
    const struct flow_instruction *found = vector_floor(&graph->instructions, address);
    return found && found->address == address ? found - graph->instructions.items : NO_INDEX;
}

static bool add_jump(struct builder *builder, uint32_t from, uint64_t target)
{
    uint32_t to = instruction_index(builder->graph, target);
    if (to == NO_INDEX)
        return false;
    builder->graph->instructions.items[to].is_leader = true;
    vector_push(&builder->jumps, {from, to});
    return true;
}

/* Entries are addresses, or in position-independent code 32-bit distances from the table. */
static bool add_table(struct builder *builder, uint32_t from, uint64_t table, size_t entry_bytes)
{
    for (uint64_t slot = table;; slot += entry_bytes) {
        const uint8_t *contents = binary_bytes_at(builder->binary, slot, entry_bytes);
        if (!contents || (slot != table && index_map_get(&builder->referenced, slot) != NO_INDEX))
            return slot != table;
        uint64_t entry = 0;
        memcpy(&entry, contents, entry_bytes);
        uint64_t target = entry_bytes == 4 ? table + (int32_t)entry : entry;
        /* clang points the cases that cannot happen at the function's end. */
        if (!add_jump(builder, from, target) && !has_part(builder->graph, target - 1))
            return slot != table;
    }
}

/* The indexed operand from which an indirect jump takes its target. */
static bool find_table_read(const struct builder *builder, uint32_t jump,
                            ZydisDecodedOperandMem *read)
{
    enum {
        FARTHEST = 8
    };
    const struct flow_instruction *instructions = builder->graph->instructions.items;
    for (uint32_t back = 0; back <= min(jump, FARTHEST); back++) {
        struct instruction instruction;
        if ((back && instructions[jump - back].kind > FLOW_PADDING) ||
            !decode_operands(builder->binary, instructions[jump - back].address, &instruction))
            return false;
        const ZydisDecodedOperand *operand = &instruction.operands[back > 0];
        if (instruction.decoded.operand_count_visible > (back > 0) &&
            operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.index != ZYDIS_REGISTER_NONE && operand->mem.scale >= 4) {
            *read = operand->mem;
            return true;
        }
    }
    return false;
}

/* The table's address may have been loaded long before, outside a loop. */
static bool add_relative_table(struct builder *builder, uint32_t jump, ZydisRegister base)
{
    for (uint32_t i = jump; i-- > 0;) {
        const struct flow_instruction *earlier = &builder->graph->instructions.items[i];
        struct instruction load;
        if (earlier->kind == FLOW_NEXT && earlier->target &&
            decode_operands(builder->binary, earlier->address, &load) &&
            (base == ZYDIS_REGISTER_NONE || load.operands[0].reg.value == base) &&
            add_table(builder, jump, earlier->target, 4))
            return true;
    }
    return false;
}

static bool is_absolute_table(const ZydisDecodedOperandMem *read)
{
    return read->scale == 8 && read->base == ZYDIS_REGISTER_NONE;
}

static void note_references(struct builder *builder)
{
    vector_for_each (instruction, &builder->graph->instructions) {
        ZydisDecodedOperandMem read;
        if (instruction->kind == FLOW_NEXT && instruction->target)
            index_map_put(&builder->referenced, instruction->target, 0);
        else if (instruction->kind == FLOW_INDIRECT_JUMP &&
                 find_table_read(builder, instruction - builder->graph->instructions.items,
                                 &read) &&
                 is_absolute_table(&read))
            index_map_intern(&builder->referenced, read.disp.value, 0);
    }
}

static void add_switch(struct builder *builder, uint32_t jump)
{
    ZydisDecodedOperandMem read;
    if (builder->referenced.count == 0)
        note_references(builder);
    if (!find_table_read(builder, jump, &read))
        return;
    if (read.scale == 4) {
        add_relative_table(builder, jump, read.base);
    } else if (is_absolute_table(&read) &&
               index_map_get(&builder->referenced, read.disp.value) == 0) {
        /* Later jumps through the same table would repeat its edges: they join the first. */
        add_table(builder, jump, read.disp.value, 8);
        index_map_put(&builder->referenced, read.disp.value, jump);
    } else if (is_absolute_table(&read)) {
        uint32_t first = index_map_get(&builder->referenced, read.disp.value);
        add_jump(builder, jump, builder->graph->instructions.items[first].address);
    }
}

static void find_jumps(struct builder *builder)
{
    for (uint32_t i = 0; i < builder->graph->instructions.count; i++) {
        const struct flow_instruction *instruction = &builder->graph->instructions.items[i];
        if (is_direct_jump(instruction))
            add_jump(builder, i, instruction->target);
        else if (instruction->kind == FLOW_INDIRECT_JUMP)
            add_switch(builder, i);
    }
}

/* Code after a call that never returns is reached from elsewhere: only such calls are examined. */
static void cut_blocks(struct builder *builder)
{
    struct flow_graph *graph = builder->graph;
    struct flow_instruction *previous = NULL;
    vector_for_each (instruction, &graph->instructions) {
        if (previous && previous->kind == FLOW_CALL &&
            (instruction->is_leader || instruction->kind == FLOW_PADDING) &&
            !call_returns(builder->binary, previous->target))
            previous->kind = FLOW_TRAP;
        if (!previous || instruction->is_leader || previous->kind >= FLOW_BRANCH)
            vector_push(&graph->blocks, {.first = instruction - graph->instructions.items});
        instruction->block = graph->blocks.count - 1;
        vector_last(&graph->blocks)->count++;
        previous = instruction;
    }
}

static bool is_padding(const struct flow_graph *graph, const struct flow_block *block)
{
    for (uint32_t i = 0; i < block->count; i++)
        if (graph->instructions.items[block->first + i].kind != FLOW_PADDING)
            return false;
    return true;
}

static void connect_blocks(struct builder *builder)
{
    struct flow_graph *graph = builder->graph;
    const struct flow_instruction *instructions = graph->instructions.items;
    uint32_t dispatch = graph->blocks.count;
    size_t jump = 0;
    vector_for_each (block, &graph->blocks) {
        uint32_t last = block->first + block->count - 1;
        const struct flow_instruction *end = &instructions[last];
        block->first_edge = graph->successors.count;
        if (end->kind <= FLOW_BRANCH && last + 1 < graph->instructions.count &&
            end[1].address == end->address + end->bytes)
            vector_push(&graph->successors, end->block + 1);
        for (; jump < builder->jumps.count && builder->jumps.items[jump].from == last; jump++)
            vector_push(&graph->successors, instructions[builder->jumps.items[jump].to].block);
        if (end->kind == FLOW_INDIRECT_JUMP && graph->successors.count == block->first_edge)
            vector_push(&graph->successors, dispatch);
        block->edge_count = graph->successors.count - block->first_edge;
    }
}

static void add_dispatch_block(struct flow_graph *graph)
{
    AUTO_FREE bool *reached = xcalloc(graph->blocks.count + 1, sizeof(*reached));
    reached[graph->entry] = true;
    vector_for_each (successor, &graph->successors)
        reached[*successor] = true;
    uint32_t first_edge = graph->successors.count;
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (!reached[i] && !is_padding(graph, &graph->blocks.items[i]))
            vector_push(&graph->successors, i);
    vector_push(&graph->blocks,
                {.first_edge = first_edge, .edge_count = graph->successors.count - first_edge});
}

void flow_graph_init(struct flow_graph *graph, struct binary *binary,
                     const struct binary_function *function)
{
    *graph = (struct flow_graph){0};
    struct builder builder = {.binary = binary, .graph = graph};
    decode_parts(&builder, function);
    find_jumps(&builder);
    cut_blocks(&builder);
    connect_blocks(&builder);
    uint32_t first = instruction_index(graph, function->address);
    graph->entry = first == NO_INDEX ? 0 : graph->instructions.items[first].block;
    add_dispatch_block(graph);
    vector_free(&builder.jumps);
    index_map_deinit(&builder.referenced);
}

void flow_graph_deinit(struct flow_graph *graph)
{
    vector_free(&graph->parts);
    vector_free(&graph->instructions);
    vector_free(&graph->blocks);
    vector_free(&graph->successors);
}
