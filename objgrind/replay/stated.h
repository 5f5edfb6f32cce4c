/* Changes of layout as a user states them. Their form is checked before any trace is read. */
#pragma once

#include "objgrind/replay/layout.h"

struct stated_change {
    const char *text; /* "u:64", and the object's name is its start */
    int name_length;
    struct layout_change change;
};

/* "OBJECT:BYTES", with "/ROW_BYTES" if debug information gives no rows. */
MUST_CHECK struct error *parse_padding(const char *text, struct stated_change *stated);
/* "OBJECT:BYTES". */
MUST_CHECK struct error *parse_shift(const char *text, struct stated_change *stated);

/* Finds the object, by its name or its site, and appends the change. */
MUST_CHECK struct error *resolve_change(const struct survey *survey,
                                        const struct stated_change *stated,
                                        layout_changes *changes);
