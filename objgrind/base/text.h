/* Small things to do with strings, none of which allocates. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* As a build id is written. `text` has room for two digits a byte, and the NUL. */
static inline char *spell_hexadecimal(char *text, const void *bytes, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++)
        text[i] = "0123456789abcdef"[((const uint8_t *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text[2 * count] = '\0';
    return text;
}
