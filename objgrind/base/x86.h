/* What the recorder and the reader of binaries both decode without Zydis. Needs no libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Of a ModRM byte, with its index byte and its displacement. */
static inline unsigned modrm_bytes(const uint8_t *modrm)
{
    unsigned mode = *modrm >> 6, has_index = mode != 3 && (*modrm & 7) == 4;
    bool has_no_base = mode == 0 && (modrm[has_index] & 7) == 5;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

/* A displacement or an immediate of four bytes. */
static inline int32_t int32_at(const uint8_t *code)
{
    int32_t number;
    __builtin_memcpy(&number, code, sizeof(number));
    return number;
}
