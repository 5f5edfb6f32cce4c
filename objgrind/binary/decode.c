/* What single instructions do to the flow of control. */
#include "objgrind/binary/flow.h"

ZydisDecoder new_decoder(bool minimal)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, minimal);
    return decoder;
}

bool decode_operands(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
    size_t bytes = ZYDIS_MAX_INSTRUCTION_LENGTH;
    const uint8_t *code = NULL;
    while (bytes > 0 && !(code = binary_bytes_at(binary, address, bytes)))
        bytes--;
    ZydisDecoder decoder = new_decoder(false);
    return code && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, bytes, &instruction->decoded,
                                                       instruction->operands));
}

static bool is_rip_relative(const ZydisDecodedInstruction *decoded)
{
    return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod == 0 &&
           decoded->raw.modrm.rm == 5;
}

static enum flow_kind classify(const ZydisDecodedInstruction *decoded)
{
    bool is_relative = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return is_relative || is_rip_relative(decoded) ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_TRAP;
    default:
        return is_relative ? FLOW_BRANCH : FLOW_NEXT;
    }
}

struct flow_instruction decode_with_zydis(const uint8_t *code, size_t bytes, uint64_t address)
{
    struct flow_instruction result = {.address = address, .bytes = 1, .kind = FLOW_TRAP};
    ZydisDecoder decoder = new_decoder(true);
    ZydisDecodedInstruction decoded;
    if (!code || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, bytes, &decoded)))
        return result;
    result.bytes = decoded.length;
    result.kind = classify(&decoded);
    if (decoded.raw.imm[0].is_relative)
        result.target = address + decoded.length + decoded.raw.imm[0].value.s;
    else if (is_rip_relative(&decoded) &&
             (result.kind > FLOW_PADDING || decoded.mnemonic == ZYDIS_MNEMONIC_LEA))
        result.target = address + decoded.length + decoded.raw.disp.value;
    return result;
}

struct flow_instruction decode_flow(const struct binary *binary, uint64_t address, uint64_t limit)
{
    struct flow_instruction result;
    const uint8_t *code = binary_bytes_at(binary, address, ZYDIS_MAX_INSTRUCTION_LENGTH);
    if (code && decode_quickly(code, address, &result) && result.bytes <= limit - address)
        return result;
    size_t bytes = min(limit - address, ZYDIS_MAX_INSTRUCTION_LENGTH);
    return decode_with_zydis(binary_bytes_at(binary, address, bytes), bytes, address);
}

const char *target_symbol(struct binary *binary, uint64_t target)
{
    const struct binary_function *function = binary_function_at(binary, target);
    return function ? function->symbol : import_at(binary, target);
}

/* Library functions, whose code is out of sight. */
static bool is_known_not_to_return(const char *symbol)
{
    static const char *const names[] = {
        "abort",
        "exit",
        "_exit",
        "_Exit",
        "quick_exit",
        "err",
        "errx",
        "longjmp",
        "_longjmp",
        "siglongjmp",
        "pthread_exit",
        "__longjmp_chk",
        "__stack_chk_fail",
        "__assert_fail",
        "__cxa_throw",
        "__cxa_rethrow",
        "__cxa_bad_cast",
        "__cxa_throw_bad_array_new_length",
        "_Unwind_Resume",
        "_ZSt9terminatev",
        "_gfortran_runtime_error",
        "_gfortran_runtime_error_at",
        "_gfortran_os_error",
        "_gfortran_os_error_at",
        "_gfortran_stop_string",
        "_gfortran_stop_numeric",
        "_gfortran_error_stop_string",
        "_gfortran_error_stop_numeric",
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(symbol, names[i]) == 0)
            return true;
    return starts_with(symbol, "_ZSt") && strstr(symbol, "__throw_");
}

static bool has_way_out(const struct binary *binary, const struct binary_function *function)
{
    enum {
        LARGEST_EXAMINED = 1024
    };
    if (function->bytes > LARGEST_EXAMINED)
        return true;
    uint64_t end = function->address + function->bytes;
    struct flow_instruction step = {.kind = FLOW_NEXT};
    for (uint64_t address = function->address; address < end; address += step.bytes) {
        step = decode_flow(binary, address, end);
        bool jumps =
            step.kind == FLOW_JUMP || step.kind == FLOW_BRANCH || step.kind == FLOW_INDIRECT_JUMP;
        if (step.kind == FLOW_RETURN || (jumps && !function_covers(function, step.target)))
            return true;
    }
    return step.kind == FLOW_NEXT; /* Assembly may run on into the next symbol */
}

bool call_returns(struct binary *binary, uint64_t target)
{
    const char *symbol = target_symbol(binary, target);
    struct function *callee = function_state(binary_function_at(binary, target));
    if (!callee)
        return !symbol || !is_known_not_to_return(symbol);
    if (callee->ending == RETURN_UNKNOWN) {
        bool returns =
            !(symbol && is_known_not_to_return(symbol)) && has_way_out(binary, &callee->public);
        callee->ending = returns ? RETURNS : NEVER_RETURNS;
    }
    return callee->ending == RETURNS;
}
