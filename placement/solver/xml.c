#include "placement/solver/xml.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libxml/parser.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "objgrind/base/memory.h"
#include "objgrind/base/quantity.h"

enum {
    MAX_FILE_MIB = 512
};

struct first_error {
    const char *path;
    struct error *error;
};

/* The first error is the cause; the rest follow from it. */
static void on_error(void *context, xmlError *report)
{
    struct first_error *first = context;
    if (!first->error && report->level >= XML_ERR_ERROR)
        first->error = error_new("%s:%d: %.*s", first->path, max(report->line, 1),
                                 (int)strcspn(report->message, "\n"), report->message);
}

struct error *xml_read(const char *path, xmlDoc **document)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > MAX_FILE_MIB << 20)
        return error_new("%s is larger than the limit of %d MiB", path, MAX_FILE_MIB);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno("cannot open %s", path);
    struct first_error first = {path, NULL};
    xmlSetStructuredErrorFunc(&first, (xmlStructuredErrorFunc)on_error);
    *document = xmlReadFd(descriptor, NULL, NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    close(descriptor);
    if (first.error || !*document)
        return first.error ?: error_new("%s is not XML", path);
    (*document)->name = (char *)xmlCharStrdup(path);
    if ((*document)->intSubset && (*document)->intSubset->children)
        return error_new("%s: entities and other declarations are not allowed", path);
    return NULL;
}

void xml_free(xmlDoc **document)
{
    xmlFreeDoc(take(*document));
}

bool xml_is(const xmlNode *element, const char *name)
{
    return strcmp((const char *)element->name, name) == 0;
}

struct error *xml_blame(const xmlNode *element, struct error *error)
{
    return error_wrap(error, "%s:%ld", element->doc->name, xmlGetLineNo(element));
}

static struct error *store(const struct xml_attribute *attribute, const char *text,
                           struct arena *arena)
{
    char extra;
    if (!*text)
        return error_new("it is empty");
    if (attribute->count)
        return parse_count(text, attribute->count);
    if (attribute->size)
        return parse_size(text, attribute->size);
    if (attribute->address && sscanf(text, "0x%16" SCNx64 "%c", attribute->address, &extra) != 1)
        return error_new("'%s' is not an address such as 0x11a9", text);
    if (attribute->flag && !(*attribute->flag = !strcmp(text, "true")) &&
        strcmp(text, "false") != 0)
        return error_new("'%s' is neither true nor false", text);
    if (attribute->text)
        *attribute->text = arena_strdup(arena, text);
    return NULL;
}

static struct error *read_attributes(const xmlNode *element, const struct xml_attribute *attributes,
                                     struct arena *arena)
{
    for (const xmlAttr *given = element->properties; given; given = given->next) {
        const struct xml_attribute *known = attributes;
        while (known->name && strcmp(known->name, (const char *)given->name) != 0)
            known++;
        if (given->ns) /* Such as xsi:noNamespaceSchemaLocation */
            continue;
        if (!known->name)
            return error_new("<%s> has no attribute '%s'", element->name, given->name);
        const xmlChar *text = given->children ? given->children->content : NULL;
        TRY(error_wrap(store(known, text ? (const char *)text : "", arena), "%s", known->name));
    }
    for (; attributes->name; attributes++) {
        if (attributes->required && !xmlHasNsProp(element, BAD_CAST attributes->name, NULL))
            return error_new("<%s> needs the attribute '%s'", element->name, attributes->name);
    }
    return NULL;
}

struct error *xml_read_element(const xmlNode *element, const char *name,
                               const struct xml_attribute *attributes, struct arena *arena)
{
    if (!xml_is(element, name))
        return xml_blame(element, error_new("expected <%s>, not <%s>", name, element->name));
    return xml_blame(element, read_attributes(element, attributes, arena));
}
