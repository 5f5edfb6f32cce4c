/* Two objects never share a name. */
#pragma once

#include "objgrind/profile/profile.h"

/* The largest keeps a contested name. The others add their site, or else a number. */
void profile_make_names_unique(struct profile *profile);
