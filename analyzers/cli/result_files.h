/* Names and writes a run's three files: the profile, and the two for KCachegrind. */
#pragma once

#include "objgrind/profile/profile.h"

struct result_files {
    const char *pattern; /* With %p and %q{VAR}; NULL for objgrind.out.%p */
    uint64_t pid;
    bool is_child; /* A forked child never takes its parent's name */
    char *path;    /* Of the profile, once it has been written; writing again replaces it */
};

/* The profile's path, but for any "-2". Free it. */
MUST_CHECK struct error *result_files_wanted_path(const struct result_files *files, char **path);
/* Finds out now whether they can be written. */
MUST_CHECK struct error *result_files_check(const struct result_files *files);

/*
 * All three appear whole, or none does. A name that holds the pid replaces no earlier file:
 * pids recur after exec and on other hosts, and then it gains "-2", "-3" and so on.
 */
MUST_CHECK struct error *result_files_write(struct result_files *files,
                                            const struct profile *profile);

/* A file that goes with a profile: `prefix` stands in for "objgrind.out". Free it. */
char *result_sibling(const char *profile_path, const char *prefix, const char *suffix);

void result_files_deinit(struct result_files *files);
