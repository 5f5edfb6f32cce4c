#pragma once

#include "objgrind/tool/valgrind.h"

/* Whether a symbol, less any @version, stands between two spaces in `names`. */
static inline Bool name_list_has(const HChar *names, const HChar *symbol)
{
    HChar word[64] = " ";
    SizeT length = min(VG_(strcspn)(symbol, "@"), sizeof(word) - 3);
    VG_(memcpy)(word + 1, symbol, length);
    word[length + 1] = ' ';
    return VG_(strstr)(names, word) != NULL;
}
