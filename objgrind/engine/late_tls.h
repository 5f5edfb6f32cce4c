/*
 * The thread-local variables of libraries that are opened during the run. The loader takes each
 * thread's copy from malloc, as that thread first uses it.
 */
#pragma once

#include "objgrind/engine/object_map.h"

struct late_tls {
    struct index_map modules; /* By the address that malloc gave */
};

/* For a block that the loader took for code of the module `user`. False if it is no such copy. */
bool late_tls_add(struct late_tls *tls, struct object_map *map, uint32_t user, uint64_t address,
                  uint64_t bytes);
/* Ignores any other address. */
void late_tls_remove(struct late_tls *tls, struct object_map *map, uint64_t address);
void late_tls_deinit(struct late_tls *tls);
