/* Errors are returned objects that carry their cause. NULL is success; the receiver owns one. */
#pragma once

#include "objgrind/base/attributes.h"

struct error {
    char *message; /* One line, with no final stop */
};

MUST_CHECK struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);
/* Appends ": " and the text of errno. */
MUST_CHECK struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2);
/* Puts "context: " before the message. Passes NULL through. */
MUST_CHECK struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_free(struct error *error);

/* Returns the error of `expression`, if any, from the calling function. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        struct error *failure_ = (expression);                                                     \
        if (failure_)                                                                              \
            return failure_;                                                                       \
    } while (0)
