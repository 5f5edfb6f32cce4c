#pragma once

#include "objgrind/profile/profile.h"

/* About a dozen lines, each with its newline: the totals and the worst objects. Free it. */
char *summary_brief(const struct profile *profile);
