/* The parts of the code that reports list, and what they call places in it. */
#pragma once

#include "objgrind/profile/profile.h"

/*
 * A region is a loop less its inner loops, or what a function does outside its loops, so that
 * each instruction is in exactly one. A loop's region has the loop's own index.
 */
static inline size_t profile_region_count(const struct profile *profile)
{
    return profile->loops.count + profile->functions.count;
}

static inline uint32_t profile_region_of(const struct profile *profile, uint32_t instruction)
{
    const struct profile_instruction *row = &profile->instructions.items[instruction];
    return row->loop != NO_INDEX ? row->loop : profile->loops.count + row->function;
}

/* NULL for a region outside loops. */
static inline const struct profile_loop *region_loop(const struct profile *profile, uint32_t region)
{
    return region < profile->loops.count ? &profile->loops.items[region] : NULL;
}

/* The function whose code holds the region. */
uint32_t region_function(const struct profile *profile, uint32_t region);

/* Returned by value, so that `source_site(position).text` can stand in an argument list. */
struct site_text {
    char text[288];
};

/* "adi.c:102", or "" if the file is unknown. */
struct site_text source_site(struct source_position position);
/* "libc.so.6+0x11a0", for code without debug information. */
struct site_text code_site(const struct profile *profile, uint32_t function, uint64_t address);
/* The first of those two that is known. */
struct site_text place_site(const struct profile *profile, uint32_t function, uint64_t address,
                            struct source_position position);
/* "12-14, 20", from ascending line numbers. Free it. */
char *format_lines(const uint32_t *lines, size_t count);
/* "adi.c:102"; without debug information "adi+0x11a0"; outside loops "(no loop)". */
struct site_text region_site(const struct profile *profile, uint32_t region);
/* The function in whose source the region stands. Never NULL. */
const char *region_owner(const struct profile *profile, uint32_t region);

/* "adi.c:102 in kernel", or "memset (no loop)". */
const char *region_title(struct arena *arena, const struct profile *profile, uint32_t region);
