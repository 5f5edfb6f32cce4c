/* Strict reading of small XML vocabularies. Nothing but the file itself is ever opened. */
#pragma once

#include <libxml/tree.h>
#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/arena.h"
#include "objgrind/base/error.h"

/* An attribute, and the one place that takes its value. A list of them ends with {0}. */
struct xml_attribute {
    const char *name;
    const char **text;
    uint64_t *count, *size, *address;
    bool *flag;
    bool required;
};

MUST_CHECK struct error *xml_read(const char *path, xmlDoc **document);
void xml_free(xmlDoc **document);

bool xml_is(const xmlNode *element, const char *name);
/* Puts the element's file and line before the message. Passes NULL through. */
MUST_CHECK struct error *xml_blame(const xmlNode *element, struct error *error);
/* Refuses another element, and attributes that are not listed. Text is copied into `arena`. */
MUST_CHECK struct error *xml_read_element(const xmlNode *element, const char *name,
                                          const struct xml_attribute *attributes,
                                          struct arena *arena);

/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is a declarator */
#define xml_for_each(child, parent)                                                                \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))
/* NOLINTEND(bugprone-macro-parentheses) */
