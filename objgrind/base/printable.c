#include "objgrind/base/printable.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* The length of the character at `text`, or 0 if it is not UTF-8. */
static unsigned decode(const char *text, uint32_t *code)
{
    static const uint32_t least_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned char lead = *code = (unsigned char)*text;
    if (lead < 0xc0 || lead >= 0xf8)
        return lead < 0x80;
    unsigned length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    *code = lead & 0x7f >> length;
    for (unsigned i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least_of_length[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

static bool any_character(uint32_t code)
{
    (void)code;
    return true;
}

static bool is_printable(uint32_t code)
{
    bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool is_barred_from_xml = code == 0xfffe || code == 0xffff;
    return !is_control && !moves_text && !is_barred_from_xml;
}

static bool is_printable_or_layout(uint32_t code)
{
    return is_printable(code) || code == '\n' || code == '\t';
}

/* The length of the longest start of `text` that needs no change. */
static size_t clean_length(const char *text, bool (*keeps)(uint32_t code))
{
    size_t at = 0;
    while (text[at] >= ' ' && text[at] <= '~')
        at++;
    uint32_t code;
    for (unsigned length; text[at] && (length = decode(text + at, &code)) && keeps(code);)
        at += length;
    return at;
}

static const char *spell_out(struct arena *arena, const char *text, bool (*keeps)(uint32_t code))
{
    if (!text[clean_length(text, keeps)])
        return text;
    char *result = arena_alloc(arena, strlen("\\xNN") * strlen(text) + 1), *end = result;
    while (*text) {
        size_t clean = clean_length(text, keeps);
        end = mempcpy(end, text, clean);
        text += clean;
        if (*text)
            end += sprintf(end, "\\x%02x", (unsigned char)*text++);
    }
    return result;
}

const char *valid_utf8(struct arena *arena, const char *text)
{
    return spell_out(arena, text, any_character);
}

const char *printable(struct arena *arena, const char *text)
{
    return spell_out(arena, text, is_printable);
}

const char *printable_lines(struct arena *arena, const char *text)
{
    return spell_out(arena, text, is_printable_or_layout);
}

size_t utf8_width(const char *text, size_t bytes)
{
    size_t width = 0;
    for (size_t at = 0; at < bytes; at++)
        width += !is_continuation(text[at]);
    return width;
}

const char *utf8_skip(const char *text, size_t characters)
{
    for (; *text && (characters || is_continuation(*text)); text++)
        characters -= !is_continuation(*text);
    return text;
}
