/* Finds the entry points of allocators among the symbols of what is loaded. */
#pragma once

#include "objgrind/tool/valgrind.h"

/* Each is named after a function whose arguments it shares. */
enum allocator_form {
    FORM_NONE,
    FORM_MALLOC,
    FORM_CALLOC,
    FORM_MEMALIGN,
    FORM_POSIX_MEMALIGN,
    FORM_REALLOC,
    FORM_REALLOCARRAY,
    FORM_FREE,
};

enum allocator_form allocator_form_at(Addr address);

/* Call when a file has been mapped. */
void allocator_symbols_refresh(void);
/* Call when a range has been unmapped. */
void allocator_symbols_forget(Addr start, SizeT bytes);
