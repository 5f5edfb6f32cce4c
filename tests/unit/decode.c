/* The quick decoder, against Zydis. */
#include "objgrind/binary/flow.h"
#include "tests/unit/unit.h"

static bool check_if_quick(const uint8_t *code)
{
    struct flow_instruction quick;
    if (!decode_quickly(code, 0x1000, &quick))
        return false;
    struct flow_instruction full = decode_with_zydis(code, ZYDIS_MAX_INSTRUCTION_LENGTH, 0x1000);
    if (quick.bytes != full.bytes || quick.kind != full.kind || quick.target != full.target)
        ck_abort_msg("%02x %02x %02x %02x %02x: %u bytes of kind %u, where Zydis has %u of kind %u",
                     code[0], code[1], code[2], code[3], code[4], quick.bytes, quick.kind,
                     full.bytes, full.kind);
    return true;
}

TEST(agrees_with_zydis_on_every_opcode_and_modrm_byte)
{
    static const char *const prefixes[] = {"",     "\x66",     "\xf2",     "\xf3",    "\x41",
                                           "\x4c", "\x66\x48", "\x66\x45", "\xf3\x48"};
    unsigned decoded = 0;
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        for (unsigned bits = 0; bits < 1 << 18; bits++) {
            uint8_t code[32], *at = mempcpy(code, prefixes[i], strlen(prefixes[i]));
            if (bits >> 17)
                *at++ = 0x0f;
            *at++ = bits >> 8;
            *at++ = bits;
            /* An index byte with a base, or with none; and distances both ways. */
            memset(at, bits >> 16 & 1 ? 0xe5 : 0x24, ZYDIS_MAX_INSTRUCTION_LENGTH);
            decoded += check_if_quick(code);
        }
    }
    ck_assert_uint_gt(decoded, 500000);
}
