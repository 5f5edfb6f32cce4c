/* What a run with --values=yes found: values that hardly vary, wasted accesses, and what to try. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/rollup.h"

MUST_CHECK struct error *values_report(const struct profile *profile, struct document *document);

/* The rest is for this folder. */

struct ranked_site {
    const struct profile_value_site *site;
    const struct profile_value *values; /* Commonest first */
    size_t value_count;
};

typedef VECTOR(struct ranked_site) ranked_sites;

/* As a signed number of the site's size. */
static inline int64_t signed_value(const struct ranked_site *ranked, size_t rank)
{
    unsigned spare_bits = 64 - 8 * min(max(ranked->site->bytes, 1), 8);
    return (int64_t)(ranked->values[rank].value << spare_bits) >> spare_bits;
}

static inline struct site_text instruction_site(const struct profile *profile, uint32_t instruction)
{
    const struct profile_instruction *at = &profile->instructions.items[instruction];
    return place_site(profile, at->function, at->address, at->source);
}

static inline const char *instruction_function(const struct profile *profile, uint32_t instruction)
{
    return profile->functions.items[profile->instructions.items[instruction].function].name;
}

void add_hints(const struct profile *profile, const ranked_sites *sites, struct document *document);
void add_waste(const struct profile *profile, struct document *document);
