#include "objgrind/binary/prologue.h"

#include "objgrind/base/x86.h"
#include "objgrind/binary/flow.h"

enum {
    RED_ZONE_BYTES = 128,
    PROBE_BYTES = 4096,
    /* A prologue may come after early exits, but not after the work. */
    FARTHEST_INSTRUCTION = 400,
};

/* Looks for `sub $bytes, %rsp` or `lea -bytes(%rsp), %rsp` without decoding. */
static bool may_have_large_frame(const uint8_t *code, size_t bytes)
{
    for (const uint8_t *at = code, *end = code + bytes; end - at > 8; at++) {
        bool subtracts = memcmp(at, "\x48\x81\xec", 3) == 0;
        if (!subtracts && memcmp(at, "\x48\x8d\xa4\x24", 4) != 0)
            continue;
        int32_t operand = int32_at(at + (subtracts ? 3 : 4));
        if ((subtracts ? operand : -(int64_t)operand) >= LARGE_LOCAL_BYTES - RED_ZONE_BYTES)
            return true;
    }
    return false;
}

static int operand_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? general_number(operand->reg.value)
                                                        : NO_REGISTER;
}

static struct frame_place value_of(const struct frame_registers *registers, int number,
                                   int64_t plus)
{
    struct frame_place place =
        number == NO_REGISTER ? (struct frame_place){0} : registers->of[number];
    place.offset += plus;
    return place;
}

static struct frame_place aligned(struct frame_place place, uint64_t mask)
{
    return (struct frame_place){.bias = place.offset, .mask = place.mask == UINT64_MAX ? mask : 0};
}

/* What an instruction leaves in the register that is its first operand. */
static struct frame_place result_of(const struct frame_registers *registers,
                                    const struct instruction *instruction)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    int target = operand_register(&instruction->operands[0]);
    struct frame_place old = registers->of[target];
    unsigned bits = instruction->operands[0].size;
    /* gcc aligns to 256 or 65536 bytes by clearing the low part of the register. */
    if (target == RSP && bits <= 16)
        return aligned(old, UINT64_MAX << bits);
    if (mnemonic == ZYDIS_MNEMONIC_MOV)
        return value_of(registers, operand_register(source), 0);
    if (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index == ZYDIS_REGISTER_NONE)
        return value_of(registers, general_number(source->mem.base), source->mem.disp.value);
    if (source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct frame_place){0};
    int64_t number = source->imm.value.s;
    if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)
        return value_of(registers, target, mnemonic == ZYDIS_MNEMONIC_ADD ? number : -number);
    return mnemonic == ZYDIS_MNEMONIC_AND ? aligned(old, number) : (struct frame_place){0};
}

/* A loop that probes each page of the frame ends when the stack pointer meets its limit. */
static bool ends_probing(const struct instruction *instruction)
{
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CMP &&
           operand_register(&instruction->operands[0]) == RSP &&
           operand_register(&instruction->operands[1]) != NO_REGISTER;
}

static void execute(struct frame_registers *registers, const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    int target = operand_register(&operands[0]);
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH)
        registers->of[RSP].offset -= 8;
    else if (ends_probing(instruction))
        registers->of[RSP] = registers->of[operand_register(&operands[1])];
    else if (target != NO_REGISTER && operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        registers->of[target] = result_of(registers, instruction);
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_POP)
        registers->of[RSP].offset += 8;
}

static bool is_large(struct frame_place stack)
{
    return stack.mask && -(stack.bias + stack.offset) >= LARGE_LOCAL_BYTES - RED_ZONE_BYTES;
}

/* Once the frame is large, only probing and aligning still build it. The rest is for calls. */
static bool is_past_prologue(const struct instruction *instruction, bool is_probing)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_JNZ)
        return !is_probing;
    if (operand_register(&instruction->operands[0]) == RSP)
        return mnemonic != ZYDIS_MNEMONIC_AND &&
               !(is_probing && (ends_probing(instruction) ||
                                (mnemonic == ZYDIS_MNEMONIC_SUB &&
                                 instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)));
    return mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP ||
           instruction->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
}

bool follow_large_prologue(const struct binary *binary, const struct binary_function *function,
                           struct frame_registers *registers)
{
    const uint8_t *code = binary_bytes_at(binary, function->address, function->bytes);
    if (!code || !may_have_large_frame(code, min(function->bytes, 4 * FARTHEST_INSTRUCTION)))
        return false;
    *registers = (struct frame_registers){.of[RSP].mask = UINT64_MAX};
    struct frame_place *stack = &registers->of[RSP];
    uint64_t address = function->address;
    bool is_probing = false;
    struct instruction instruction;
    for (int i = 0; i < FARTHEST_INSTRUCTION && function_covers(function, address) &&
                    decode_operands(binary, address, &instruction);
         i++, address += instruction.decoded.length) {
        if (is_large(*stack) && is_past_prologue(&instruction, is_probing))
            break;
        int64_t before = stack->offset;
        execute(registers, &instruction);
        if (stack->offset != before)
            is_probing = before - stack->offset == PROBE_BYTES || ends_probing(&instruction);
    }
    return is_large(*stack);
}
