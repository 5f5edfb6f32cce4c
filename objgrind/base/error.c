#include "objgrind/base/error.h"

#include <errno.h>
#include <string.h>

#include "objgrind/base/memory.h"

static struct error *error_from(const char *cause, const char *format, va_list arguments)
{
    struct error *error = xcalloc(1, sizeof(*error));
    AUTO_FREE char *text = xvformat(format, arguments);
    error->message = cause ? xformat("%s: %s", text, cause) : take(text);
    return error;
}

struct error *error_new(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_from(NULL, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_errno(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_from(strerror(errno), format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    struct error *wrapped = error_from(error->message, format, arguments);
    va_end(arguments);
    error_free(error);
    return wrapped;
}

void error_free(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
