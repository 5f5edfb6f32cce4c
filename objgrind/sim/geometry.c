#include "objgrind/sim/geometry.h"

#include <inttypes.h>
#include <string.h>

#include "objgrind/base/memory.h"
#include "objgrind/base/quantity.h"

const char *cache_name_text(enum cache_name name)
{
    static const char *const names[] = {"I1", "D1", "L2", "LL"};
    return names[name];
}

const char *replacement_name(enum replacement replacement)
{
    static const char *const names[] = {"lru", "plru", "rrip"};
    return names[replacement];
}

static struct error *check_traits(enum cache_name name, const struct cache_geometry *geometry)
{
    if (geometry->replacement != REPLACE_LRU && geometry->ways > MOST_WAYS_WITHOUT_LRU)
        return error_new("%s needs %d ways or fewer", replacement_name(geometry->replacement),
                         MOST_WAYS_WITHOUT_LRU);
    if (name <= CACHE_D1 && (geometry->replacement == REPLACE_RRIP || geometry->page_shift))
        return error_new("only L2 and LL can be rrip or physical");
    if (geometry->is_buffered && name != CACHE_D1)
        return error_new("only D1 can be buffered");
    if (geometry->page_shift && !cache_page_bits(geometry))
        return error_new("a physical cache needs lines that are shorter than a page");
    return NULL;
}

struct error *cache_geometry_check(enum cache_name name, const struct cache_geometry *geometry)
{
    uint32_t line = geometry->line, ways = geometry->ways;
    if (line < CACHE_MIN_LINE || line > CACHE_MAX_LINE || (line & (line - 1)))
        return error_new("the line size must be a power of two from %d to %d", CACHE_MIN_LINE,
                         CACHE_MAX_LINE);
    if (ways < 1 || ways > CACHE_MAX_WAYS)
        return error_new("the number of ways must be from 1 to %d", CACHE_MAX_WAYS);
    if (!geometry->bytes || geometry->bytes % (ways * line))
        return error_new("%" PRIu64 " bytes is not a whole number of sets of %u ways of %u bytes",
                         geometry->bytes, ways, line);
    /* A first level's slots and stamps have 16 bits, and its sets are padded to 8 ways. */
    uint64_t most_lines =
        name > CACHE_D1 ? CACHE_MAX_LINES : FIRST_LEVEL_MAX_SLOTS / round_up(ways, 8) * ways;
    if (geometry->bytes / line > most_lines)
        return error_new("%s can have %" PRIu64 " lines at most, with %u ways",
                         cache_name_text(name), most_lines, ways);
    return check_traits(name, geometry);
}

struct error *cache_traits_parse(const char *text, struct cache_geometry *geometry)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, ",");
        word += strspn(word, " ");
        enum replacement named = REPLACE_LRU;
        while (named <= REPLACE_RRIP && strcasecmp(word, replacement_name(named)) != 0)
            named++;
        bool is_buffered = strcasecmp(word, "buffered") == 0;
        if (named <= REPLACE_RRIP || is_buffered) {
            geometry->replacement = is_buffered ? REPLACE_PLRU : named;
            geometry->is_buffered = is_buffered;
        } else if (strcasecmp(word, "physical") == 0)
            geometry->page_shift = SMALL_PAGE_SHIFT;
        else if (strcasecmp(word, "virtual") == 0)
            geometry->page_shift = 0;
        else
            return error_new(
                "a cache is given as bytes,ways,line, or lru, plru, rrip, buffered, physical or "
                "virtual; '%s' is none of these",
                word);
    }
    return NULL;
}

const char *cache_traits_text(const struct cache_geometry *geometry)
{
    static const char *const physical[] = {"physical", "plru,physical", "rrip,physical"};
    if (geometry->is_buffered)
        return "buffered";
    if (geometry->page_shift)
        return physical[geometry->replacement];
    return geometry->replacement == REPLACE_LRU ? NULL : replacement_name(geometry->replacement);
}

char *cache_geometry_text(const struct cache_geometry *geometry)
{
    const char *traits = cache_traits_text(geometry);
    return xformat("%" PRIu64 ",%u,%u%s%s", geometry->bytes, geometry->ways, geometry->line,
                   traits ? "," : "", traits ?: "");
}

struct error *cache_geometry_parse(enum cache_name name, const char *text,
                                   struct cache_geometry *geometry)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;
    const char *size = strsep(&rest, ","), *ways_text = strsep(&rest, ",");
    const char *line_text = strsep(&rest, ",");
    if (!line_text)
        return error_new("a cache is given as bytes,ways,line, such as 48K,12,64");
    uint64_t ways, line;
    *geometry = (struct cache_geometry){0};
    TRY(parse_size(size, &geometry->bytes));
    TRY(parse_count(ways_text + strspn(ways_text, " "), &ways));
    TRY(parse_size(line_text, &line));
    if (rest)
        TRY(cache_traits_parse(rest, geometry));
    geometry->ways = min(ways, UINT32_MAX);
    geometry->line = min(line, UINT32_MAX);
    return cache_geometry_check(name, geometry);
}
