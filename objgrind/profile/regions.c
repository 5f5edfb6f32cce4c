#include "objgrind/profile/regions.h"

#include <inttypes.h>

uint32_t region_function(const struct profile *profile, uint32_t region)
{
    const struct profile_loop *loop = region_loop(profile, region);
    return loop ? loop->function : region - profile->loops.count;
}

struct site_text source_site(struct source_position position)
{
    struct site_text site = {""};
    if (position.file)
        snprintf(site.text, sizeof(site.text), position.line ? "%.255s:%u" : "%.255s",
                 basename(position.file), position.line);
    return site;
}

struct site_text code_site(const struct profile *profile, uint32_t function, uint64_t address)
{
    uint32_t module = profile->functions.items[function].module;
    const char *path = module == NO_INDEX ? NULL : profile->modules.items[module].path;
    struct site_text site;
    snprintf(site.text, sizeof(site.text), "%.255s%s0x%" PRIx64, path ? basename(path) : "",
             path ? "+" : "", address);
    return site;
}

struct site_text place_site(const struct profile *profile, uint32_t function, uint64_t address,
                            struct source_position position)
{
    return position.file ? source_site(position) : code_site(profile, function, address);
}

char *format_lines(const uint32_t *lines, size_t count)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && lines[last + 1] <= lines[last] + 1)
            last++;
        fprintf(out, "%s%u", first ? ", " : "", lines[first]);
        if (lines[last] > lines[first])
            fprintf(out, "-%u", lines[last]);
    }
    fclose(out);
    return text;
}

struct site_text region_site(const struct profile *profile, uint32_t region)
{
    const struct profile_loop *loop = region_loop(profile, region);
    if (!loop)
        return (struct site_text){"(no loop)"};
    if (loop->source.file && loop->source.line)
        return source_site(loop->source);
    return code_site(profile, loop->function, loop->address);
}

const char *region_owner(const struct profile *profile, uint32_t region)
{
    const struct profile_loop *loop = region_loop(profile, region);
    if (loop && loop->owner)
        return loop->owner;
    return profile->functions.items[region_function(profile, region)].name ?: "???";
}

const char *region_title(struct arena *arena, const struct profile *profile, uint32_t region)
{
    struct site_text site = region_site(profile, region);
    const char *owner = region_owner(profile, region);
    return region_loop(profile, region) ? arena_format(arena, "%s in %s", site.text, owner)
                                        : arena_format(arena, "%s %s", owner, site.text);
}
