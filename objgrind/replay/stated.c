#include "objgrind/replay/stated.h"

#include "objgrind/base/quantity.h"

/* Moved blocks must stay within their part of the address space. */
#define MOST_GROWTH (4ULL << 30)

static struct error *parse_bytes(const char *text, size_t length, uint64_t *bytes)
{
    AUTO_FREE char *copy = xformat("%.*s", (int)length, text);
    TRY(parse_size(copy, bytes));
    return *bytes <= MOST_GROWTH ? NULL : error_new("%s is over the limit of 4 GiB", copy);
}

static struct error *split_name(const char *text, struct stated_change *stated, const char **amount)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text)
        return error_new("give OBJECT:BYTES, such as u:64");
    *stated = (struct stated_change){.text = text, .name_length = colon - text};
    *amount = colon + 1;
    return NULL;
}

struct error *parse_padding(const char *text, struct stated_change *stated)
{
    const char *amount = "";
    TRY(split_name(text, stated, &amount));
    const char *slash = strchrnul(amount, '/');
    TRY(parse_bytes(amount, slash - amount, &stated->change.pad_bytes));
    if (!*slash)
        return NULL;
    TRY(parse_bytes(slash + 1, strlen(slash + 1), &stated->change.row_bytes));
    return stated->change.row_bytes > 1 ? NULL : error_new("a row has at least 2 bytes");
}

struct error *parse_shift(const char *text, struct stated_change *stated)
{
    const char *amount = "";
    TRY(split_name(text, stated, &amount));
    return parse_bytes(amount, strlen(amount), &stated->change.shift_bytes);
}

static struct error *find_object(const struct profile *profile, const char *name, uint32_t *found)
{
    size_t at_site = 0;
    for (uint32_t i = 0; i < profile->objects.count; i++) {
        const struct profile_object *object = &profile->objects.items[i];
        if (strcmp(object->name, name) == 0) {
            *found = i;
            return NULL;
        }
        if (strcmp(source_site(object->site).text, name) == 0 && !at_site++)
            *found = i;
    }
    if (at_site > 1)
        return error_new("%zu objects come from %s; give the name of one", at_site, name);
    return at_site ? NULL : error_new("no object is called %s; `objgrind report` lists them", name);
}

struct error *resolve_change(const struct survey *survey, const struct stated_change *stated,
                             layout_changes *changes)
{
    AUTO_FREE char *name = xformat("%.*s", stated->name_length, stated->text);
    struct layout_change change = stated->change;
    TRY(find_object(&survey->profile, name, &change.object));
    const struct survey_object *object = &survey->objects[change.object];
    if (!object->block_count || object->has_more_blocks)
        return error_new("%s cannot be moved: that takes from 1 to %d blocks of %d bytes or more",
                         name, SURVEY_MOST_BLOCKS, SURVEY_SMALLEST_BLOCK);
    change.row_bytes = change.row_bytes ?: object->row_bytes;
    if (change.pad_bytes && change.row_bytes < 2)
        return error_new("debug information gives %s no rows; give their size, as in %s/4096", name,
                         stated->text);
    if (change.pad_bytes && change.row_bytes > survey->profile.objects.items[change.object].bytes)
        return error_new("%s is smaller than one such row", name);
    vector_for_each (other, changes) {
        if (other->object == change.object && other->pad_bytes && change.pad_bytes)
            return error_new("%s is padded twice", name);
    }
    vector_push(changes, change);
    return layout_extra_bytes(survey, changes) <= MOST_GROWTH
               ? NULL
               : error_new("the changes add over 4 GiB, which is the limit");
}
