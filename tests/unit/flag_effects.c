#include "objgrind/tool/flag_effects.h"

#include <Zydis/Zydis.h>

#include "tests/unit/unit.h"

enum {
    STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                   ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF
};

static void make_instruction(uint64_t *seed, uint8_t *code)
{
    static const uint8_t prefixes[] = {0x66, 0xf2, 0xf3, 0x2e, 0x64, 0x67, 0xf0};
    for (unsigned i = 0; i < LONGEST_INSTRUCTION; i++)
        code[i] = random_below(seed, 256);
    for (unsigned count = random_below(seed, 3); count; count--)
        *code++ = prefixes[random_below(seed, sizeof(prefixes))];
    if (random_below(seed, 2))
        *code++ = 0x40 + random_below(seed, 16);
    if (!random_below(seed, 3))
        *code = random_below(seed, 3) ? 0x0f : 0xc5;
}

TEST(effects_and_lengths_agree_with_zydis)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t seed = 1;
    unsigned known = 0;
    for (unsigned round = 0; round < 300000; round++) {
        uint8_t code[LONGEST_INSTRUCTION];
        make_instruction(&seed, code);
        const uint8_t *next = code;
        enum effect effect = flag_effect_step(&next);
        ZydisDecodedInstruction decoded;
        if (effect == MAY_READ || ZYAN_FAILED(ZydisDecoderDecodeInstruction(
                                      &decoder, NULL, code, sizeof(code), &decoded)))
            continue;
        known++;
        const ZydisAccessedFlags *flags = decoded.cpu_flags;
        unsigned written = (flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
        int64_t jump = decoded.raw.imm[0].is_relative ? decoded.raw.imm[0].value.s : 0;
        bool agrees = effect == SETS_ALL ? (written & STATUS_FLAGS) == STATUS_FLAGS
                                         : (intptr_t)next - (intptr_t)code == decoded.length + jump;
        if (!agrees || flags->tested & STATUS_FLAGS)
            ck_abort_msg("round %u: %s", round, ZydisMnemonicGetString(decoded.mnemonic));
    }
    ck_assert_uint_gt(known, 50000);
}
