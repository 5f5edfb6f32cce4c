#include "objgrind/binary/instructions.h"

#include "objgrind/binary/flow.h"

/* The mnemonic without the "v" of its AVX form. */
static const char *stem_of(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    return name + (name[0] == 'v');
}

/* In pminsd and its like, "sd" means signed doublewords and not a scalar double. */
static bool is_scalar(const char *stem)
{
    if (stem[0] == 'p' || starts_with(stem, "broadcast"))
        return false;
    const char *suffix = stem + strlen(stem) - 2;
    return strcmp(suffix, "ss") == 0 || strcmp(suffix, "sd") == 0 || strstr(stem, "ss2") ||
           strstr(stem, "sd2") || strcmp(stem, "movd") == 0 || strcmp(stem, "movq") == 0 ||
           starts_with(stem, "zero") || strstr(stem, "mxcsr");
}

/* Scalar code too copies and clears its registers whole. */
static bool only_copies_or_clears(const struct binary *binary, uint64_t address, const char *stem)
{
    bool copies =
        starts_with(stem, "movap") || starts_with(stem, "movup") || starts_with(stem, "movdq");
    struct instruction instruction;
    if (!(copies || strstr(stem, "xor")) || !decode_operands(binary, address, &instruction))
        return false;
    const ZydisDecodedOperand *last =
        &instruction.operands[instruction.decoded.operand_count_visible - 1];
    if (last[0].type != ZYDIS_OPERAND_TYPE_REGISTER || last[-1].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    return last->size <= 128 && (copies || last[0].reg.value == last[-1].reg.value);
}

/* Integer moves and arithmetic are most of any program, and their opcode spares decoding them. */
static bool has_plain_opcode(const uint8_t *code, unsigned bytes)
{
    uint8_t opcode = code[bytes > 1 && (code[0] & 0xf0) == 0x40]; /* After a REX prefix */
    bool is_prefix = opcode == 0x0f || (opcode & 0xe7) == 0x26;
    return (opcode < 0x60 && !is_prefix) || (opcode >= 0x80 && opcode <= 0x8d) ||
           (opcode >= 0xb0 && opcode <= 0xc3) || opcode == 0xc7 || opcode == 0xe8;
}

enum instruction_kind binary_instruction_kind(const struct binary *binary, uint64_t address,
                                              unsigned bytes)
{
    const uint8_t *code = binary ? binary_bytes_at(binary, address, bytes) : NULL;
    if (!code || has_plain_opcode(code, bytes))
        return INSTRUCTION_PLAIN;
    if (code[0] >> 4 == 7 || (bytes > 1 && code[0] == 0x0f && code[1] >> 4 == 8))
        return INSTRUCTION_CONDITIONAL;
    ZydisDecoder decoder = new_decoder(false);
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, bytes, &decoded)))
        return INSTRUCTION_PLAIN;
    bool is_direct = decoded.raw.imm[0].is_relative;
    switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return INSTRUCTION_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? INSTRUCTION_JUMP : INSTRUCTION_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? INSTRUCTION_PLAIN : INSTRUCTION_INDIRECT_CALL;
    default:
        break;
    }
    if (decoded.attributes &
        (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        return INSTRUCTION_CONDITIONAL;
    /* Only SSE and AVX instructions have a class of exceptions. */
    if (decoded.meta.exception_class == ZYDIS_EXCEPTION_CLASS_NONE)
        return INSTRUCTION_PLAIN;
    const char *stem = stem_of(decoded.mnemonic);
    return is_scalar(stem) || only_copies_or_clears(binary, address, stem) ? INSTRUCTION_PLAIN
                                                                           : INSTRUCTION_VECTOR;
}

void binary_list_instructions(struct binary *binary, const struct binary_function *function,
                              instruction_list *list)
{
    struct flow_graph graph;
    flow_graph_init(&graph, binary, function);
    vector_for_each (instruction, &graph.instructions) {
        if (!function_covers(function, instruction->address))
            continue;
        const struct flow_instruction *first =
            &graph.instructions.items[graph.blocks.items[instruction->block].first];
        vector_push(list, {instruction->address, instruction->bytes, instruction == first,
                           instruction->kind == FLOW_PADDING});
    }
    flow_graph_deinit(&graph);
}

const struct binary_function *binary_nth_function(const struct binary *binary, size_t index)
{
    return index < binary->functions.count ? &binary->functions.items[index].public : NULL;
}

bool binary_is_installed(const struct binary *binary)
{
    return binary->file.is_installed;
}
