#pragma once

#include "objgrind/profile/profile.h"

/* Two callgrind files for each thread in `thread_costs`, beside the profile. */
MUST_CHECK struct error *thread_files_write(const char *profile_path,
                                            const struct profile *profile);
