/* Enters code and objects in a profile, under their names, as they are first asked for. */
#pragma once

#include "objgrind/engine/address_space.h"

/* Zero all but the first two. */
struct catalogue {
    struct address_space *space;
    struct profile *profile;
    struct index_map modules, functions, loops, objects, files;
    /*
     * Neighbouring instructions are asked for together, so they share one entry in the map, which
     * leads to the index of the instruction at each byte of their stretch of code.
     */
    struct index_map stretches;
    VECTOR(uint32_t) instruction_by_byte;
    VECTOR(uint32_t) engine_objects; /* By the profile's index */
};

void catalogue_deinit(struct catalogue *catalogue);

/* Each takes the engine's number, and gives the index in the profile. */
uint32_t catalogue_module(struct catalogue *catalogue, uint32_t module);
uint32_t catalogue_function(struct catalogue *catalogue, uint32_t number);
uint32_t catalogue_instruction(struct catalogue *catalogue, uint32_t function, uint64_t address);
uint32_t catalogue_object(struct catalogue *catalogue, uint32_t number);

/* The index of an instruction that has been entered, or NO_INDEX. */
uint32_t catalogue_find_instruction(const struct catalogue *catalogue, uint32_t module,
                                    uint64_t address);

/* Adds the heap objects that nothing touched, which still take room, and makes names unique. */
void catalogue_finish(struct catalogue *catalogue);

struct source_position catalogue_position(struct catalogue *catalogue,
                                          struct binary_position position);

/* catalogue_blocks.c */
void catalogue_describe_blocks(struct catalogue *catalogue, const struct object *object,
                               struct profile_object *entry);
void catalogue_finish_blocks(struct catalogue *catalogue);
