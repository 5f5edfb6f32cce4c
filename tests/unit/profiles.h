/* Profiles for tests: from text, to text, and seeded random ones. */
#pragma once

#include "objgrind/profile/profile.h"

MUST_CHECK struct error *profile_from_text(struct profile *profile, const char *text);
/* What `write` makes of the profile. Free it. */
char *profile_to_text(const struct profile *profile, void (*write)(const struct profile *, FILE *));
/* Any two share some of their functions, loops, instructions and objects, at other indices. */
void random_profile(struct profile *profile, uint64_t seed);
