/*
 * Measures the instructions that make up nearly all compiled code, several times as fast as Zydis
 * does. Whatever is rare, or might be invalid, is left to Zydis.
 */
#include "objgrind/base/x86.h"
#include "objgrind/binary/flow.h"

/*
 * What follows each opcode. m: a ModRM byte. b, z: that and an immediate, of one byte or of the
 * operand's size. B, Z: only the immediate. Q: an immediate of up to 8 bytes. o: nothing.
 * g: it depends on the ModRM byte. s: as m, after any one prefix. n: as m, in a no-op.
 * j, J: a distance of one byte or four. r: it returns.
 */
static const char one_byte_forms[256] = "mmmmBZ..mmmmBZ.."
                                        "mmmmBZ..mmmmBZ.."
                                        "mmmmBZ..mmmmBZ.."
                                        "mmmmBZ..mmmmBZ.."
                                        "................"
                                        "oooooooooooooooo"
                                        "...m....ZzBb...."
                                        "jjjjjjjjjjjjjjjj"
                                        "bz.bmmmmmmmm.g.."
                                        "........oo......"
                                        "........BZ......"
                                        "BBBBBBBBQQQQQQQQ"
                                        "bb.r..gg.o......"
                                        "mmmm............"
                                        "........JJ.j...."
                                        "......gg.......g";
static const char two_byte_forms[256] = "................"
                                        "ss.............n"
                                        "........mms...mm"
                                        "................"
                                        "mmmmmmmmmmmmmmmm"
                                        "....m..msss.s.s."
                                        "..............mm"
                                        "...............m"
                                        "JJJJJJJJJJJJJJJJ"
                                        "mmmmmmmmmmmmmmmm"
                                        "...m...........m"
                                        "......mm......mm"
                                        "................"
                                        "................"
                                        "...............m"
                                        "................";

enum {
    OPERAND_SIZE_PREFIX = 0x66,
    TWO_BYTE_ESCAPE = 0x0f,
    LEA = 0x8d,
    CALL = 0xe8,
    INDIRECT_GROUP = 0xff,
};

static char group_form(uint8_t opcode, uint8_t modrm)
{
    unsigned member = modrm >> 3 & 7;
    if (opcode == LEA)
        return modrm >> 6 == 3 ? '.' : 'm';
    if (opcode == INDIRECT_GROUP)
        return member < 2 || member == 6 ? 'm' : '.';
    if (member == 0) /* mov or test, with an immediate */
        return opcode & 1 ? 'z' : 'b';
    return opcode >> 4 == 0xf && member > 1 ? 'm' : '.';
}

bool decode_quickly(const uint8_t *code, uint64_t address, struct flow_instruction *result)
{
    const uint8_t *at = code;
    uint8_t prefix = *at == OPERAND_SIZE_PREFIX || (*at & 0xfe) == 0xf2 ? *at++ : 0;
    bool is_wide = *at >> 4 == 4 && *at++ & 8;
    uint8_t opcode = *at++;
    char form = opcode == TWO_BYTE_ESCAPE ? two_byte_forms[*at++] : one_byte_forms[opcode];
    if (form == 'g')
        form = group_form(opcode, *at);
    if (prefix && (prefix == OPERAND_SIZE_PREFIX ? form == 'J' : form != 's'))
        return false;
    unsigned immediate = prefix && !is_wide ? 2 : 4;
    *result = (struct flow_instruction){.address = address, .kind = FLOW_NEXT};
    switch (form) {
    case 'm':
    case 's':
    case 'n':
        if (opcode == LEA && (*at & 0xc7) == 5)
            result->target = address + (at + 5 - code) + int32_at(at + 1);
        result->kind = form == 'n' ? FLOW_PADDING : FLOW_NEXT;
        at += modrm_bytes(at);
        break;
    case 'b':
    case 'z':
        at += modrm_bytes(at) + (form == 'b' ? 1 : immediate);
        break;
    case 'B':
    case 'Z':
    case 'Q':
        at += form == 'B' ? 1 : form == 'Q' && is_wide ? 8 : immediate;
        break;
    case 'j':
    case 'J':
        result->target = form == 'j' ? (int8_t)*at : int32_at(at);
        at += form == 'j' ? 1 : 4;
        result->target += address + (at - code);
        result->kind = opcode == CALL ? FLOW_CALL : opcode > CALL ? FLOW_JUMP : FLOW_BRANCH;
        break;
    case 'r':
        result->kind = FLOW_RETURN;
        break;
    case 'o':
        break;
    default:
        return false;
    }
    result->bytes = at - code;
    return true;
}
