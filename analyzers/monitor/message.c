#include "analyzers/monitor/message.h"

void buffer_append(byte_buffer *buffer, const void *bytes, size_t count)
{
    vector_reserve(buffer, buffer->count + count + 1); /* So that even an empty one has items */
    vector_append(buffer, bytes, count);
}

void buffer_printf(byte_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvformat(format, arguments);
    va_end(arguments);
    buffer_append(buffer, text, strlen(text));
}

void buffer_consume(byte_buffer *buffer, size_t count)
{
    buffer->count -= count;
    if (count)
        memmove(buffer->items, buffer->items + count, buffer->count);
}

void buffer_add_number(byte_buffer *buffer, __int128 number)
{
    char text[48], *start = text + sizeof(text);
    unsigned __int128 size = number < 0 ? -(unsigned __int128)number : (unsigned __int128)number;
    do
        *--start = '0' + size % 10;
    while (size /= 10);
    if (number < 0)
        *--start = '-';
    *--start = '\t';
    buffer_append(buffer, start, text + sizeof(text) - start);
}

const char *field_text(struct fields *fields)
{
    if (!fields->error && !fields->rest)
        fields->error = error_new("field %u is missing", fields->taken + 1);
    fields->taken++;
    return fields->error ? "" : strsep(&fields->rest, "\t");
}

__int128 field_number(struct fields *fields, __int128 low, __int128 high)
{
    const char *text = field_text(fields);
    int sign = *text == '-' ? -1 : 1;
    const char *digit = text + (sign < 0);
    __int128 number = 0;
    bool is_valid = *digit;
    for (; is_valid && *digit; digit++)
        is_valid = *digit >= '0' && *digit <= '9' && !__builtin_mul_overflow(number, 10, &number) &&
                   !__builtin_add_overflow(number, sign * (*digit - '0'), &number);
    if (is_valid && number >= low && number <= high)
        return number;
    fields->error = fields->error ?: error_new("field %u is not a number in range", fields->taken);
    return low;
}

unsigned field_choice(struct fields *fields, const char *const *choices)
{
    const char *text = field_text(fields);
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0)
            return i;
    }
    fields->error =
        fields->error ?: error_new("field %u is not a word such as %s", fields->taken, choices[0]);
    return 0;
}

struct error *check_greeting(char *line)
{
    struct fields fields = {.rest = line};
    if (strcmp(field_text(&fields), PROTOCOL_NAME) != 0)
        return error_new("it does not begin with " PROTOCOL_NAME);
    int version = field_number(&fields, 0, INT32_MAX);
    if (!fields.error && version != PROTOCOL_VERSION)
        return error_new("it has version %d, and this objgrind reads %d", version,
                         PROTOCOL_VERSION);
    return fields.error;
}
