/* A profile as KCachegrind and callgrind_annotate read it. A failed write sets the error flag. */
#pragma once

#include "objgrind/profile/profile.h"

/* The call graph, as Callgrind would write it. */
void callgrind_write_code(const struct profile *profile, FILE *stream);
/* Functions call their loops, and loops call objects. All self cost sits on the objects. */
void callgrind_write_data(const struct profile *profile, FILE *stream);
