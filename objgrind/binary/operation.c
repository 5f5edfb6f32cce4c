#include "objgrind/binary/operation.h"

#include "objgrind/binary/flow.h"

uint8_t general_number(ZydisRegister name)
{
    static const uint8_t numbers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    unsigned index =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
    return index < ARRAY_SIZE(numbers) ? numbers[index] : min(index, GENERAL_REGISTERS);
}

static void read_register(struct operand *operand, ZydisRegister name)
{
    unsigned vector =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_ZMM0;
    operand->number = vector < 16 ? vector : general_number(name);
    if (operand->number < GENERAL_REGISTERS)
        operand->kind = vector < 16 ? OPERAND_VECTOR : OPERAND_GENERAL;
}

static struct operand operand_of(const ZydisDecodedOperand *decoded, uint64_t next_address)
{
    struct operand operand = {.bits = decoded->size,
                              .is_written = decoded->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                              .is_read = decoded->actions & ZYDIS_OPERAND_ACTION_MASK_READ};
    if (decoded->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        read_register(&operand, decoded->reg.value);
    } else if (decoded->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        operand.kind = OPERAND_IMMEDIATE;
        operand.value = decoded->imm.value.s;
    } else if (decoded->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const ZydisDecodedOperandMem *memory = &decoded->mem;
        operand.is_relative = memory->base == ZYDIS_REGISTER_RIP;
        operand.has_vector_index = memory->type == ZYDIS_MEMOP_TYPE_VSIB;
        operand.kind = memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS
                           ? OPERAND_THREAD_LOCAL
                           : OPERAND_MEMORY;
        operand.number = general_number(memory->base);
        operand.index = general_number(memory->index);
        operand.scale = memory->scale;
        operand.value =
            (int64_t)((uint64_t)memory->disp.value + (operand.is_relative ? next_address : 0));
    }
    return operand;
}

const struct operation *operation_decode(struct arena *arena, const struct binary *binary,
                                         uint64_t address)
{
    static const struct operation invalid = {.mnemonic = ZYDIS_MNEMONIC_INVALID};
    struct instruction instruction;
    if (!decode_operands(binary, address, &instruction))
        return &invalid;
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    struct operation *operation =
        arena_alloc(arena, sizeof(*operation) + decoded->operand_count * sizeof(struct operand));
    *operation = (struct operation){
        decoded->mnemonic, decoded->operand_count_visible, decoded->operand_count,
        .sets_zero_flag = decoded->cpu_flags && decoded->cpu_flags->modified & ZYDIS_CPUFLAG_ZF,
        .is_conditional_move = decoded->meta.category == ZYDIS_CATEGORY_CMOV};
    for (unsigned i = 0; i < operation->count; i++)
        operation->operands[i] = operand_of(&instruction.operands[i], address + decoded->length);
    return operation;
}
